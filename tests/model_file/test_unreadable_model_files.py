import json
import zipfile

from helpers import build_conllu, run_cli_expecting_error, write_file


def test_error_names_truncated_foreign_or_newer_model_file(toy_model, tmp_path):
    with zipfile.ZipFile(tmp_path / "newer", "w") as archive:
        archive.writestr("lexlem.json", json.dumps({"format_version": 99}))
    write_file(tmp_path / "cut", toy_model.read_bytes()[:-500])
    write_file(tmp_path / "foreign", "not a model")
    for name, expected_message in [
        ("newer", "upgrade lexlem"),
        ("cut", "cut short"),
        ("foreign", "not a lexlem model"),
    ]:
        for command in (["info"], ["predict", "-m"]):
            message = run_cli_expecting_error(*command, tmp_path / name, stdin=build_conllu("mi"))
            assert name in message
            assert expected_message in message
