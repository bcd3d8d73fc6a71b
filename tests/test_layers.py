"""The subpackages are layers, and imports run downwards only."""

import re

from helpers import ROOT

# From the bottom up. Those that share an entry do not import each other.
LAYERS = [
    "core",
    "streams",
    "formats model_file",
    "candidates",
    "networks languages tokenizer",
    "architectures",
    "lemmatizer",
    "pipeline",
    "tasks",
    "commands",
]
LAYER_INDICES = {
    package_name: layer_index for layer_index, layer in enumerate(LAYERS) for package_name in layer.split()
}


def test_imports_run_downwards():
    package = ROOT / "lexlem_cli"
    assert {path.parent.name for path in package.glob("*/__init__.py")} == set(LAYER_INDICES)
    upward_imports = [
        f"{path.relative_to(package)} imports {imported}"
        for package_name, layer_index in LAYER_INDICES.items()
        for path in (package / package_name).rglob("*.py")
        for imported in re.findall(r"(?:from|import) lexlem_cli(?:\.| import )(\w+)", path.read_text("utf-8"))
        if imported not in (package_name, "__version__")
        and LAYER_INDICES.get(imported, layer_index) >= layer_index
    ]
    assert upward_imports == []


def test_the_supervised_architectures_do_not_import_the_registry_that_imports_them():
    for path in (ROOT / "lexlem_cli/architectures/supervised").glob("*.py"):
        assert not re.search(r"architectures(\.| import )registry", path.read_text("utf-8")), path
