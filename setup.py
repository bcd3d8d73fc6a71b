"""Maps the top-level `models/` directory into the package. All other settings are in pyproject.toml."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["lexlem_cli*"]), "lexlem_cli.bundled"],
    package_dir={"lexlem_cli.bundled": "models"},
    package_data={
        "": ["py.typed", "*.html", "*.css", "*.js", "*.dct"],
        "lexlem_cli.bundled": ["*.lexlem", "*.md"],
    },
)
