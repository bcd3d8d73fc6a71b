"""`lexlem train-checker`, and `audit --checker`, on the invented language of toy.py."""

import json
import subprocess
import sys
import zipfile
from random import Random

import pytest
import toy
from helpers import (
    GOLDEN_RANKER,
    build_conllu,
    get_column,
    get_imported_modules,
    run_cli,
    run_cli_expecting_error,
    write_file,
)

from lexlem_cli import Checker, LexlemError, check_lemmas, train_checker
from lexlem_cli.architectures.checker.examples import (
    ExampleSets,
    count_tagged_words,
    derive_examples,
    label_attested_pairs,
)
from lexlem_cli.architectures.checker.records import Label, compute_accuracy
from lexlem_cli.formats.treebank import read_treebank

NOUN, VERB = toy.generate_stems(2, "common")
PAIRS = [(NOUN, "NOUN"), (f"{NOUN}kan", "NOUN"), (f"{VERB}re", "VERB"), (NOUN, "VERB")]
LEMMA_LIST = "".join(f"{lemma}\t{upos}\n" for lemma, upos in PAIRS)


@pytest.fixture(scope="module")
def data_directory(tmp_path_factory):
    """A directory with a treebank, a second one with unseen words, and raw text with the words of both."""
    data_directory = tmp_path_factory.mktemp("checker")
    train, other = toy.generate_treebank(1000), toy.generate_treebank(100, seed=1)
    write_file(data_directory / "train.conllu", train)
    write_file(data_directory / "other.conllu", other)
    write_file(data_directory / "raw.txt", " ".join(get_column(train + other, 1)).replace(" . ", " .\n") * 5)
    return data_directory


@pytest.fixture(scope="module")
def checker_path(data_directory):
    result = run_cli("train-checker", "train.conllu", "--raw", "raw.txt", cwd=data_directory)
    assert "lexlem audit --checker checker.lexlem" in result.stdout
    return data_directory / "checker.lexlem"


@pytest.fixture(scope="module")
def example_sets(data_directory):
    return ExampleSets(read_treebank(data_directory / "train.conllu", "utf-8"), seed=1)


@pytest.fixture(scope="module")
def unseen_examples(data_directory, example_sets):
    return derive_unseen_examples(data_directory / "other.conllu", example_sets)


def derive_unseen_examples(path, example_sets):
    """Return the examples from the treebank at `path` that are unseen in `example_sets`."""
    words = count_tagged_words(read_treebank(path, "utf-8"))
    examples = derive_examples(words, example_sets.words, label_attested_pairs(words), 0, Random(1))
    return [example for example in examples if example.is_unseen]


def score_checker(checker_path, examples):
    """Return the three-class accuracy of the checker on `examples`, in per cent."""
    probabilities = Checker.load(checker_path).probabilities([example.pair for example in examples])
    return compute_accuracy(probabilities, [example.label for example in examples]).three_class


def get_findings(checker_path, *args, **options):
    """Run `audit --checker`, and return the sorted (line, lemma, class) of its findings."""
    lines = run_cli("audit", "--checker", checker_path, "--jsonl", *args, **options).stdout.splitlines()
    return sorted((finding["line"], finding["lemma"], finding["class"]) for finding in map(json.loads, lines))


def test_examples_have_correct_labels(example_sets):
    for (lemma, upos), label, *_ in example_sets.train:
        if upos == "VERB" and label != Label.BAD:
            assert label == (Label.CORRECT if lemma.endswith("re") else Label.INFLECTED)
    attested_pairs = {(text, word.upos) for word in example_sets.words for text in (word.form, word.lemma)}
    bad = [example for example in example_sets.train if example.label == Label.BAD]
    assert len(bad) > 500 and not attested_pairs & {example.pair for example in bad}


def test_an_irregular_word_gives_the_weak_lemmatizers_error(example_sets, tmp_path):
    path = write_file(tmp_path / "irregular.conllu", build_conllu("Zuzokan/zuza/NOUN"))
    examples = derive_unseen_examples(path, example_sets)
    assert {example.pair.lemma: example.label for example in examples} == {
        "zuza": Label.CORRECT,
        "zuzokan": Label.INFLECTED,
        "zuzo": Label.BAD,
    }


def test_held_out_strings_are_not_in_training(example_sets, unseen_examples):
    assert not {example.pair.lemma for example in example_sets.dev} & {
        example.pair.lemma for example in example_sets.train
    }
    in_treebank = {text for word in example_sets.words for text in (word.form, word.lemma)}
    assert len(unseen_examples) > 300 and not in_treebank & {
        example.pair.lemma for example in unseen_examples
    }


def test_default_method_classifies_unseen_words(checker_path, unseen_examples):
    assert score_checker(checker_path, unseen_examples) > 85


def test_rnn_classifies_unseen_words_and_is_deterministic(data_directory, unseen_examples, tmp_path):
    for name in "ab":
        train_checker(data_directory / "train.conllu", tmp_path / name, method="rnn")
    assert score_checker(tmp_path / "a", unseen_examples) > 75
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize("with_model", [False, True])
def test_svm_beats_chance_and_inference_needs_no_training_library(
    data_directory, unseen_examples, tmp_path, with_model
):
    path = tmp_path / "svm.lexlem"
    options = ["--method", "svm", "--raw", "raw.txt", "-o", path, *["-m", GOLDEN_RANKER] * with_model]
    run_cli("train-checker", "train.conllu", *options, cwd=data_directory)
    assert score_checker(path, unseen_examples) > 55
    assert not {"sklearn", "torch"} & get_imported_modules("audit", "--checker", path, stdin=LEMMA_LIST)
    assert all(name.endswith((".json", ".safetensors")) for name in zipfile.ZipFile(path).namelist())


def test_svm_rejects_raw_text_without_frequent_words(data_directory, tmp_path):
    raw_path = write_file(tmp_path / "raw.txt", "a b c 1 1 1 1 1")
    with pytest.raises(LexlemError, match="no word occurs 5 times"):
        train_checker(data_directory / "train.conllu", tmp_path / "svm.lexlem", method="svm", raw=raw_path)


def test_python_error_names_the_parameters(tmp_path):
    with pytest.raises(LexlemError, match=r"^method='svm' .* requires raw$"):
        train_checker("train.conllu", tmp_path / "svm.lexlem", method="svm")


def test_list_and_conllu_formats_are_detected(checker_path):
    expected = [(2, f"{NOUN}kan", "left_inflected"), (4, NOUN, "bad_analysis")]
    assert get_findings(checker_path, stdin=LEMMA_LIST) == expected
    assert get_findings(checker_path, stdin=build_conllu([("x", *pair) for pair in PAIRS])) == expected


def test_a_tag_may_be_in_lower_case(checker_path):
    upper, lower = Checker.load(checker_path).probabilities([(NOUN, "NOUN"), (NOUN, "noun")])
    assert upper == pytest.approx(lower)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_list_exported_from_a_spreadsheet_is_read(checker_path, tmp_path, encoding):
    rows = "".join(f'{upos.lower()}\t"{lemma}"\tseen\r\n' for lemma, upos in [*PAIRS, ("12", "NUM")])
    content = f"\ufeffPOS\tLemma\tNotes\r\n\r\n{rows}".encode(encoding)
    audit = check_lemmas(write_file(tmp_path / "list.txt", content), Checker.load(checker_path))
    assert sorted((finding.place.line, finding.lemma, finding.upos) for finding in audit.findings) == [
        (4, *PAIRS[1]),
        (6, *PAIRS[3]),
    ]
    assert audit.word_count == 4


def test_info_shows_a_checker(checker_path):
    info = json.loads(run_cli("info", checker_path, "--json").stdout)
    assert (info["kind"], info["settings"]["method"]) == ("checker", "combined")
    assert [(file["role"], file["words"]) for file in info["data"]] == [("train", 5000), ("raw", 27500)]


def test_invalid_audit_input_is_rejected(checker_path):
    assert "line 1: 'N' is not a UPOS tag" in run_cli_expecting_error(
        "audit", "--checker", checker_path, stdin="a\tN\n"
    )
    assert "commas" in run_cli_expecting_error("audit", "--checker", checker_path, stdin="a,NOUN\n")
    assert "no UPOS" in run_cli_expecting_error("audit", "--checker", checker_path, stdin=build_conllu("a/a"))
    assert "not one from train-checker" in run_cli_expecting_error(
        "audit", "--checker", GOLDEN_RANKER, stdin=LEMMA_LIST
    )
    assert "does not lemmatize" in run_cli_expecting_error(
        "audit", "-m", checker_path, stdin=build_conllu("a/a")
    )


def test_invalid_training_arguments_are_rejected(checker_path, data_directory, tmp_path):
    original_bytes = checker_path.read_bytes()
    assert "--force" in run_cli_expecting_error("train-checker", "train.conllu", cwd=data_directory)
    assert "also an input" in run_cli_expecting_error(
        "train-checker", "train.conllu", "-o", "train.conllu", "--force", cwd=data_directory
    )
    assert checker_path.read_bytes() == original_bytes
    assert "--raw" in run_cli_expecting_error("train-checker", "--method", "svm", cwd=tmp_path)
    assert "too little" in run_cli_expecting_error(
        "train-checker", stdin=toy.generate_treebank(3), cwd=tmp_path
    )
    assert not list(tmp_path.iterdir())


def test_error_names_the_missing_extra(data_directory, tmp_path):
    script_without_sklearn = (
        "import sys; sys.modules['sklearn'] = None; from lexlem_cli.commands import main; main()"
    )
    arguments = ["train-checker", "train.conllu", "--method", "svm", "--raw", "raw.txt", "-o", tmp_path / "c"]
    result = subprocess.run(
        [sys.executable, "-c", script_without_sklearn, *arguments], capture_output=True, cwd=data_directory
    )
    assert result.returncode == 1 and b"[checker]" in result.stderr and b"Traceback" not in result.stderr
