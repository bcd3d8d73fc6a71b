"""Training without lemmas, on an invented language."""

import json
import lzma
import random
import unicodedata
from itertools import islice, product

import pytest
from helpers import build_conllu, get_imported_modules, run_cli, run_cli_expecting_error, write_file

from lexlem_cli import Lemmatizer, LexlemError, train
from lexlem_cli.architectures import rawtext
from lexlem_cli.architectures.registry import load_model
from lexlem_cli.model_file.archive import read_model_file

ARCHS = ["frequency", "unsupervised"]
STEMS = ["".join(letters) for letters in product("bdklm", "aiu", "nrs")]
# `sil` is a verb stem and a noun stem, so `silas` is a verb after `tu` and a noun after `de`.
VERBS, NOUNS = [*STEMS[::2], "sil"], [*STEMS[1::2], "sil"]
PARTICLE = "bane"  # It looks like a form of the verb `bano`, but is far too frequent to be one.
DICTIONARY = "".join(
    [f"{stem}{ending}\t{stem}o\n" for stem in VERBS for ending in ("o", "as", "at", "e")]
    + [f"{stem}{ending}\t{stem}a\n" for stem in NOUNS for ending in ("a", "as", "am")]
    + [f"{word}\t{word}\n" for word in ("tu", "de", "ho", PARTICLE)]
    + ["Dana\tDana\n", "kirunt\tkirumo\n", "kirunt\tkiro\n"]
)


def build_raw_text(sentence_count=1500):
    """Return `sentence_count` random sentences of the test language, one per line."""
    choose = random.Random(1).choice
    lines = []
    for _ in range(sentence_count):
        verb = choose(["tu {}as", "ho {}at", "ho {}o", "ho {}e"]).format(choose(VERBS))
        noun = choose(["de {}as", "{}a", "{}am", PARTICLE + " {}am"]).format(choose(NOUNS))
        lines.append(f"{verb} {noun} .\n".capitalize())
    return "".join(lines)


def run_training(directory, arch, *options, text=None, table=DICTIONARY, run=run_cli):
    """Train `directory / arch` on `text` with the candidate `table`, and return the result of `run`."""
    source = write_file(directory / "forms.tsv", table)
    command = ["train", "--arch", arch, "--input", "words", "--candidates", source, "-o", directory / arch]
    return run(*command, *options, stdin=build_raw_text() if text is None else text)


@pytest.fixture(scope="module")
def model_paths(tmp_path_factory):
    directory = tmp_path_factory.mktemp("unlabelled")
    for arch in ARCHS:
        run_training(directory, arch)
    return {arch: directory / arch for arch in ARCHS}


def predict_lemmas(model, *sentences):
    """Return the lemmas of the space-separated `sentences` as one flat list."""
    lemmas = Lemmatizer.load(model).lemmatize_sentences(map(str.split, sentences))
    return [lemma for sentence in lemmas for lemma in sentence]


def test_frequency_model_counts_each_candidate_once_per_word(tmp_path):
    table = "ka\tko\nka\tku\nkas\tko\nkum\tku\n"
    run_training(tmp_path, "frequency", text="ka kas kas\nkas ka kum kas\n", table=table)
    [word] = Lemmatizer.load(tmp_path / "frequency").analyze(["ka"])
    assert (word.lemma, word.confidence, word.source) == ("ko", pytest.approx(6 / 9), "forms.tsv")
    assert [option[:2] for option in word.alternatives] == [("ku", pytest.approx(3 / 9))]


def test_frequent_uninflected_word_is_its_own_lemma(model_paths):
    assert predict_lemmas(model_paths["frequency"], "bane danam")[0] == "bano"
    assert predict_lemmas(model_paths["unsupervised"], "bane danam")[0] == "bane"


def test_context_disambiguates_homographs(model_paths):
    assert predict_lemmas(model_paths["unsupervised"], "Tu silas de silas .") == [
        "tu",
        "silo",
        "de",
        "sila",
        ".",
    ]


def test_capitalization_indicates_name_only_in_mid_sentence(model_paths):
    lemmas = predict_lemmas(model_paths["unsupervised"], "Dana ho banat", "Ho banat Dana", "Ho banat : Dana")
    assert (lemmas[0], lemmas[5], lemmas[9]) == ("dana", "Dana", "dana")


@pytest.mark.parametrize("arch", ARCHS)
def test_unseen_form_prefers_lemma_attested_in_training_text(model_paths, arch):
    model = Lemmatizer.load(model_paths[arch]).model
    assert model.has_seen_form("silas") and not model.has_seen_form("kirunt")
    assert model.get_candidate_lemmas("kirunt") == ["kirumo", "kiro"]
    assert predict_lemmas(model_paths[arch], "kirunt") == ["kiro"]


@pytest.mark.parametrize("arch", ARCHS)
def test_form_without_candidates_is_its_own_lemma(model_paths, arch):
    forms = ["Zork", "C++", "_", "https://example.org/a_b", "x" * 20_000, "o\u0303un"]
    words = Lemmatizer.load(model_paths[arch]).analyze(forms)
    assert [word.lemma for word in words] == [unicodedata.normalize("NFC", form) for form in forms]
    assert {word.source for word in words} == {"form"}
    assert words[0].confidence < 0.5 and words[3].confidence == 1


@pytest.mark.parametrize("arch", ARCHS)
def test_prediction_is_independent_of_sentence_order(model_paths, arch):
    sentences = ["silas de", "silas tu", "silas", "Bane silas"]
    command = ["predict", "-m", model_paths[arch], "--confidence", "--alternatives", 2]
    forward_output = run_cli(*command, stdin=build_conllu(*sentences)).stdout
    reversed_output = run_cli(*command, stdin=build_conllu(*reversed(sentences))).stdout
    assert forward_output.split("\n\n")[:-1] == reversed_output.split("\n\n")[-2::-1]
    assert "LemmaSource=forms.tsv|LemmaAlt=sil" in forward_output


@pytest.mark.parametrize("arch", ARCHS)
def test_prediction_imports_no_neural_network_library(model_paths, arch):
    modules = get_imported_modules("predict", "-m", model_paths[arch], stdin=build_conllu("tu silas"))
    assert "lexlem_cli" in modules and not modules & {"torch", "onnxruntime", "estnltk"}


@pytest.mark.parametrize("arch", ARCHS)
def test_model_file_is_independent_of_gold_lemmas_hash_seed_and_chunk_size(
    tmp_path, model_paths, monkeypatch, arch
):
    sentences = [[(form, "wrong", "X") for form in line.split()] for line in build_raw_text().splitlines()]
    # The file name matches the data record of the models that were trained from stdin.
    treebank = write_file(tmp_path / "standard input", build_conllu(*sentences))
    monkeypatch.setattr(rawtext, "_CHUNK_WORDS", 100)
    train(treebank, tmp_path / "again", arch=arch, candidates=write_file(tmp_path / "forms.tsv", DICTIONARY))
    assert (tmp_path / "again").read_bytes() == model_paths[arch].read_bytes()


def test_training_reports_and_records_its_data_and_dev_score(tmp_path):
    dev = write_file(tmp_path / "dev.conllu", build_conllu("ka/ko kas/ko kum/ku ka/ku"))
    table = "ka\tko\nka\tku\nkas\tko\nkum\tku\n"
    report = run_training(tmp_path, "frequency", "--dev", dev, text="ka kas kas\nzu\n", table=table).stderr
    assert "2 sentences, 4 words, 3 forms" in report
    assert "several for 25.0% of the words, one for 50.0%, none for 25.0%" in report
    info = json.loads(run_cli("info", tmp_path / "frequency", "--json").stdout)
    assert info["scores"] == {"dev accuracy": 75.0}
    assert [(file["role"], file["words"]) for file in info["data"]] == [("raw", 4), ("dev", 4)]


@pytest.mark.parametrize("arch", ARCHS)
def test_training_accepts_single_word(tmp_path, arch):
    run_training(tmp_path, arch, text="danam")
    assert predict_lemmas(tmp_path / arch, "Danam tu") == ["dana", "tu"]


@pytest.mark.parametrize("arch", ARCHS)
def test_only_table_source_may_change_digits(tmp_path, arch):
    def drop_last_character(form):
        return [form[:-1]]

    raw, table = (
        write_file(tmp_path / "raw.txt", "1200 15ks 2ht\n"),
        write_file(tmp_path / "forms.tsv", "2ht\taht\n"),
    )
    train(raw, tmp_path / "model", arch=arch, candidates=[table, drop_last_character], input_format="words")
    lemmatizer = Lemmatizer.load(tmp_path / "model", candidates=drop_last_character)
    assert lemmatizer.lemmatize(["1200", "95 207", "15ks"]) == ["1200", "95 207", "15k"]
    assert "aht" in lemmatizer.model.get_candidate_lemmas("2ht")


def test_prediction_uses_stored_evidence_weights(model_paths):
    file = read_model_file(model_paths["unsupervised"])
    file.write_json("evidence-weights.json", file.read_json("evidence-weights.json") | {"name": -20})
    assert Lemmatizer(load_model(file)).lemmatize(["Ho", "banat", "Dana"])[2] == "dana"
    assert Lemmatizer.load(model_paths["unsupervised"]).lemmatize(["Ho", "banat", "Dana"])[2] == "Dana"


def test_sources_are_merged_and_callable_failures_are_counted(tmp_path):
    def analyse_form(form):
        return {"silas": [("silu", "ADJ")], "zum": ["zu"]}[form]

    raw = write_file(tmp_path / "raw.txt", build_raw_text(50))
    sources = [write_file(tmp_path / "forms.tsv", DICTIONARY), analyse_form]
    train(raw, tmp_path / "model", arch="unsupervised", candidates=sources, input_format="text")
    lemmatizer = Lemmatizer.load(tmp_path / "model", candidates=analyse_form)
    assert lemmatizer.model.get_candidate_lemmas("silas") == ["silo", "sila", "silu"]
    assert lemmatizer.lemmatize(["zum", "danam"]) == ["zu", "dana"]
    assert lemmatizer.analyser_failure_count == 1


@pytest.mark.parametrize("arch", ARCHS)
def test_training_with_vabamorf_candidates(tmp_path, arch):
    text = "Lapsed mängisid lastekodus .\nMe ujusime jõgedes ja jões .\n"
    options = ["--arch", arch, "--input", "words", "--candidates", "vabamorf", "-o", tmp_path / "model"]
    run_cli("train", *options, stdin=text)
    assert predict_lemmas(tmp_path / "model", "Lapsed ujusid lastekodus") == ["laps", "ujuma", "laste_kodu"]


@pytest.mark.parametrize(
    ("options", "text", "expected_message"),
    [
        ([], "", "no words to learn from in standard input"),
        ([], "zork blip\n", "no lemma for any word"),
        ([], b"tu \xff\n", "--encoding"),
        (["--input", "csv"], "text\ntu\n", "not one of 'conllu', 'text', 'words'"),
        (["--candidates", "lexicon"], "tu\n", "has no lexicon"),
        (["--candidates", "vabamorf-hmm"], "tu\n", "chooses among them in context"),
    ],
)
def test_training_rejects_unusable_input(tmp_path, options, text, expected_message):
    assert expected_message in run_training(
        tmp_path, "unsupervised", *options, text=text, run=run_cli_expecting_error
    )
    assert [path.name for path in tmp_path.iterdir()] == ["forms.tsv"]


def test_training_requires_candidate_source(tmp_path):
    assert "needs --candidates" in run_cli_expecting_error(
        "train", "--arch", "frequency", stdin=build_conllu("tu"), cwd=tmp_path
    )


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({}, "arch='frequency' needs candidates:"),
        ({"candidates": "lexicon"}, "leave out candidates='lexicon'"),
        ({"candidates": lambda form: []}, "^candidates offers no lemma"),
        ({"candidates": "vabamorf", "raw": __file__}, "not as raw$"),
    ],
)
def test_python_errors_name_parameters_instead_of_flags(tmp_path, options, expected_message):
    treebank = write_file(tmp_path / "raw.conllu", build_conllu("tu"))
    with pytest.raises(LexlemError, match=expected_message):
        train(treebank, tmp_path / "model", arch="frequency", **options)


def test_dev_file_requires_lemmas(tmp_path):
    dev = write_file(tmp_path / "dev.conllu", build_conllu("tu"))
    assert "dev.conllu has no lemmas" in run_training(
        tmp_path, "frequency", "--dev", dev, run=run_cli_expecting_error
    )


def test_unsupervised_model_outperforms_frequency_model_on_latin_dev_set(tmp_path, data):
    """A tenth of the text is enough to show the difference."""
    directory = data / "la_unsupervised"
    with lzma.open(directory / "raw.txt.xz", "rt", encoding="utf-8") as lines:
        raw = write_file(tmp_path / "raw.txt", "".join(islice(lines, 0, None, 10)))
    options = {"candidates": directory / "candidates.tsv.xz", "dev": directory / "dev.conllu.xz"}
    frequency, unsupervised = (
        train(raw, tmp_path / arch, arch=arch, input_format="text", **options).scores["dev accuracy"]
        for arch in ARCHS
    )
    assert 87 < frequency < unsupervised - 2
