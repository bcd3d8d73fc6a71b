import pytest
import toy
from helpers import GOLDEN_RANKER, build_conllu, get_column, run_cli, run_cli_expecting_error, write_file

from lexlem_cli import Lemmatizer, LexlemError, train
from lexlem_cli.candidates.source import Candidate, Source

# Suppletive verbs: no suffix rule gives their lemmas, so they must come from a source.
FORMS, LEMMAS = toy.generate_stems(150, "forms"), toy.generate_stems(150, "lemmas")
TREEBANK = build_conllu(
    *(f"mi/mi/PRON {form}/{lemma}/VERB" for form, lemma in zip(FORMS[1:], LEMMAS[1:], strict=True))
)
OOV_SENTENCE = build_conllu(f"mi {FORMS[0]}")

ANALYSER = f"""
import pathlib
pathlib.Path(__file__).with_name("imported").touch()
TABLE = {dict(zip(FORMS, LEMMAS, strict=True))}

def lemmas(form):
    if form == "boom":
        raise RuntimeError(form)
    return [(TABLE[form], "verb")] if form in TABLE else []
"""


def test_tables_are_stored_in_model_file(tmp_path):
    pairs = [f"{form}\t{lemma}\r\n" for form, lemma in zip(FORMS, LEMMAS, strict=True)]
    tables = [
        write_file(tmp_path / f"{index}.tsv", "\ufeffForm\tLemma\r\n" + "".join(pairs[index::2]))
        for index in (0, 1)
    ]
    options = [word for table in tables for word in ("--candidates", table)]
    run_cli("train", *options, "--epochs", 5, stdin=TREEBANK, cwd=tmp_path)
    for table in tables:
        table.unlink()
    output = run_cli("predict", "-m", tmp_path / "model.lexlem", "--confidence", stdin=OOV_SENTENCE).stdout
    assert get_column(output) == ["mi", LEMMAS[0]]
    assert "LemmaSource=0.tsv" in output


@pytest.mark.parametrize("name", ["analyser:lemmas", "by-entry-point"])
def test_callable_is_imported_only_when_user_names_it(tmp_path, name):
    write_file(tmp_path / "analyser.py", ANALYSER)
    package = tmp_path / "analyser-1.dist-info"
    package.mkdir()
    write_file(package / "METADATA", "Name: analyser\nVersion: 1\n")
    write_file(package / "entry_points.txt", "[lexlem.candidates]\nby-entry-point = analyser:lemmas\n")
    process_options = {"cwd": tmp_path, "env": {"PYTHONPATH": str(tmp_path)}}
    training_result = run_cli("train", "--candidates", name, "--epochs", 5, stdin=TREEBANK, **process_options)
    assert f"predict -m model.lexlem --candidates {name}" in training_result.stdout

    (tmp_path / "imported").unlink()
    assert f"pass --candidates {name}" in run_cli_expecting_error(
        "predict", "-m", "model.lexlem", stdin=OOV_SENTENCE, **process_options
    )
    assert not (tmp_path / "imported").exists()

    text = OOV_SENTENCE + build_conllu("mi boom")
    result = run_cli("predict", "-m", "model.lexlem", "--candidates", name, stdin=text, **process_options)
    assert get_column(result.stdout)[:3] == ["mi", LEMMAS[0], "mi"]
    assert result.stderr.count("Warning: the analyser raised an error on 1 ") == 1


def test_training_rejects_callable_that_always_raises(tmp_path):
    message = run_cli_expecting_error("train", "--candidates", "math:sqrt", stdin=TREEBANK, cwd=tmp_path)
    assert "only raises errors, such as TypeError" in message


def test_prediction_rejects_table_not_used_in_training(toy_model, tmp_path):
    table = write_file(tmp_path / "new.tsv", "a\tb\n")
    assert "--dictionary" in run_cli_expecting_error(
        "predict", "-m", toy_model, "--candidates", table, stdin=OOV_SENTENCE
    )


class ContextualSource(Source):
    reads_context = True

    def for_form(self, form):
        return [Candidate(form.removesuffix("ka"))]


def test_lexenlem_tagger_uses_only_named_sources(tmp_path):
    treebank, source = write_file(tmp_path / "t.conllu", toy.generate_treebank(10)), ContextualSource("mine")
    train(treebank, tmp_path / "model", arch="lexenlem", candidates=source, epochs=1)
    assert Lemmatizer.load(
        tmp_path / "model", candidates=source
    ).model.ranker.candidate_generator.sources == [source]


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"candidates": "vabamorph"}, "^candidates='vabamorph' is not a file"),
        ({"candidates": "math:missing"}, "^cannot load candidates='math:missing'"),
        ({"candidates": "math:pi"}, "^candidates='math:pi' is not callable"),
        ({"candidates": "vabamorf", "language": "hu"}, "^candidates names an analyser of 'et'"),
        ({"language": "Estonian"}, "^language takes a code"),
    ],
)
def test_python_training_errors_name_parameters_instead_of_flags(tmp_path, options, expected_message):
    with pytest.raises(LexlemError, match=expected_message):
        train(write_file(tmp_path / "t.conllu", TREEBANK), tmp_path / "model", **options)


def test_python_loading_error_names_parameters_instead_of_flags():
    with pytest.raises(
        LexlemError, match=r"with candidates='math:sqrt'; to override lemmas, use dictionary$"
    ):
        Lemmatizer.load(GOLDEN_RANKER, candidates="math:sqrt")
