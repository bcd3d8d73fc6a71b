"""Loading model files: migration, unsupported content, and the limits on what a file can cause."""

import json
import pickle
import shutil
import tracemalloc
import zipfile

import onnx
import pytest
from helpers import GOLDEN_RANKER, build_conllu, run_cli, run_cli_expecting_error, write_file

from lexlem_cli import Lemmatizer, LexlemError
from lexlem_cli.core.records import Batch
from lexlem_cli.model_file.archive import read_model_file

TEXT = build_conllu("la zotimaka mi zotimaka .")


def test_format_1_is_migrated_and_can_be_saved_as_format_2(tmp_path):
    estonian_file = read_model_file(GOLDEN_RANKER.with_stem("ranker-vabamorf"))
    assert (estonian_file.info.language, estonian_file.info.format_version) == ("et", 1)
    read_model_file(GOLDEN_RANKER).save(tmp_path / "new")
    manifest = read_model_file(tmp_path / "new").info
    assert (manifest.language, manifest.format_version) == ("", 2)
    old_result, new_result = (
        run_cli("predict", "-m", path, "--confidence", stdin=TEXT)
        for path in (GOLDEN_RANKER, tmp_path / "new")
    )
    assert old_result == new_result


@pytest.mark.parametrize(
    ("network_name", "overrides", "expected_text"),
    [
        ("ranker", {"heads": 4}, "setting 'heads'"),
        ("ranker", {"network": "transformer"}, "network 'transformer'"),
        ("ranker", {"form_features": ["identity", "rhyme"]}, "feature 'rhyme'"),
        ("generator", {"beam": 5}, "setting 'beam'"),
    ],
)
def test_unsupported_content_is_named_and_not_reported_as_corruption(
    tmp_path, network_name, overrides, expected_text
):
    file = read_model_file(GOLDEN_RANKER)
    tables = file.read_json(f"{network_name}/tables.json")
    file.write_json(f"{network_name}/tables.json", tables | {"settings": tables["settings"] | overrides})
    file.save(tmp_path / "newer")
    with pytest.raises(LexlemError, match=f"uses the {expected_text}, .* upgrade lexlem"):
        Lemmatizer.load(tmp_path / "newer").lemmatize(["zotimaka"])


def test_a_graph_cannot_read_weights_from_an_external_file(tmp_path):
    file = read_model_file(GOLDEN_RANKER)
    graphs = file.read_json("ranker/graphs.json")
    graph = onnx.load_from_string(file.parts["ranker/forms.onnx"])
    (weight,) = [tensor for tensor in graph.graph.initializer if tensor.name == "network.prior.bias"]
    weight.external_data[0].value = write_file(tmp_path / "private", bytes(4)).name
    graphs["forms"].remove("prior.bias")
    file.parts["ranker/forms.onnx"] = graph.SerializeToString()
    file.write_json("ranker/graphs.json", graphs)
    file.save(tmp_path / "model")
    assert "not a lexlem model" in run_cli_expecting_error("predict", "-m", "model", stdin=TEXT, cwd=tmp_path)


@pytest.mark.parametrize("compression", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA, zipfile.ZIP_DEFLATED])
def test_a_part_larger_than_its_header_says_is_not_unpacked(tmp_path, compression):
    path = shutil.copy(GOLDEN_RANKER, tmp_path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("extra", bytes(20_000_000), compression)
        archive.getinfo("extra").file_size = 10
    tracemalloc.start()
    try:
        with pytest.raises(LexlemError, match="damaged"):
            read_model_file(path)
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_a_run_leaves_an_empty_home_directory_empty(tmp_path, monkeypatch):
    for name in ("ORT_DISABLE_TELEMETRY", "XDG_CACHE_HOME", "CI"):
        monkeypatch.delenv(name, raising=False)
    run_cli("predict", stdin=build_conllu("Ta sai kirja"), env={"HOME": str(tmp_path)})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", ["ranker-vabamorf", "lexenlem", "unsupervised"])
def test_a_model_can_be_pickled_after_use(kind):
    model, batch = Lemmatizer.load(GOLDEN_RANKER.with_stem(kind)).model, Batch()
    batch.append_sentence(["la", "zotimaka", "koerad"])
    expected_prediction = model.predict(batch, include_n_best=True)
    assert pickle.loads(pickle.dumps(model)).predict(batch, include_n_best=True) == expected_prediction


def test_the_language_is_recorded_and_vabamorf_implies_it(tmp_path):
    arguments = ["train", "--arch", "frequency", "--input", "words", "--force", "--candidates"]
    cli_options = {"stdin": "koerad\n", "cwd": tmp_path}
    table_path = write_file(tmp_path / "forms.tsv", "koerad\tkoer\n")
    for options, code in ((["vabamorf"], "et"), ([table_path, "--language", "VRO"], "vro")):
        run_cli(*arguments, *options, **cli_options)
        assert json.loads(run_cli("info", tmp_path / "model.lexlem", "--json").stdout)["language"] == code
    assert "analyser of 'et'" in run_cli_expecting_error(
        *arguments, "vabamorf", "--language", "hu", **cli_options
    )
    assert "a code such as" in run_cli_expecting_error(
        *arguments, table_path, "--language", "Hungarian", **cli_options
    )
