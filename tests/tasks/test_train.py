"""`lexlem train` and `train()`, with the default architecture."""

import inspect
import re
import signal
import subprocess
import sys

import pytest
import toy
from helpers import (
    LEXLEM,
    build_conllu,
    get_column,
    get_imported_modules,
    run_cli,
    run_cli_expecting_error,
    write_file,
)

from lexlem_cli import Lemmatizer, LexlemError, evaluate, train
from lexlem_cli.core.progress import ProgressReporter

TREEBANK = toy.generate_treebank()


def test_a_new_language_is_learned_with_its_context(toy_model, tmp_path):
    gold_path = write_file(tmp_path / "gold.conllu", toy.generate_treebank(seed=1))
    output = run_cli("predict", "-m", toy_model, "--ignore-tags", gold_path).stdout
    assert evaluate(write_file(tmp_path / "system.conllu", output), gold_path).accuracy > 99
    output = run_cli("predict", "-m", toy_model, stdin=build_conllu("la zotimaka mi zotimaka .")).stdout
    assert get_column(output) == ["la", "zotima", "mi", "zotimare", "."]


def test_context_is_learned_from_a_file_with_tags_only(tmp_path):
    """That file has `so` and `tu` where the treebank has `la` and `mi`."""
    text = toy.generate_treebank(400, seed=5).replace("\tla\t", "\tso\t").replace("\tmi\t", "\ttu\t")
    tagged_path = write_file(tmp_path / "tagged.conllu", re.sub(r"(?m)^(\d+\t\S+\t)\S+", r"\1_", text))
    options = ["--epochs", 5, "--set", "generator.hidden_size=8"]
    run_cli("train", "-", tagged_path, *options, stdin=TREEBANK, cwd=tmp_path)
    lemmatizer, stems = Lemmatizer.load(tmp_path / "model.lexlem"), toy.generate_stems(20, "common")
    for word, suffix in ("so", ""), ("tu", "re"):
        assert sum(lemmatizer.lemmatize([word, f"{stem}ka", "."])[1] == stem + suffix for stem in stems) >= 18
    assert [record.role for record in lemmatizer.info.data] == ["train", "tags", "dev"]
    assert not lemmatizer.model.has_seen_form("so")
    options = [tagged_path, "-o", tmp_path / "other.lexlem"]
    assert "tagged.conllu has no lemmas" in run_cli_expecting_error("train", *options)
    write_file(tagged_path, build_conllu("so/_/X tu/_/X"))
    assert "has no lemmas" in run_cli_expecting_error("train", "-", *options, stdin=TREEBANK)


def test_a_run_reports_the_data_and_the_generator_plan_and_prints_the_predict_command(tmp_path):
    result = run_cli("train", "--epochs", 1, stdin=TREEBANK, cwd=tmp_path)
    assert result.stderr.startswith("train: standard input, 200 sentences, 1,000 words\ndev: held out")
    assert "ranker epoch 1: dev " in result.stderr
    assert re.search(r"Generator plan: auxiliary, because .* Hidden size: 128\.", result.stderr)
    assert result.stdout.split("\n")[-2].strip() == "lexlem predict -m model.lexlem FILE.conllu"
    assert [path.name for path in tmp_path.iterdir()] == ["model.lexlem"]


def test_without_candidates_estnltk_is_never_imported(tmp_path):
    modules = get_imported_modules("train", "--epochs", 1, stdin=TREEBANK, cwd=tmp_path)
    assert "torch" in modules
    assert not modules & {"estnltk", "_vabamorf"}


def test_an_interrupted_run_resumes_and_gives_the_same_model(toy_model, tmp_path):
    model_path = write_file(tmp_path / "toy.lexlem", "an older model")
    arguments = ["train", "-o", str(model_path), "--epochs", "4", "--force"]
    with subprocess.Popen(
        [*LEXLEM, *arguments],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
    ) as process:
        process.stdin.write(TREEBANK)
        process.stdin.close()
        next(line for line in process.stderr if line.startswith("ranker epoch 2"))
        process.send_signal(signal.SIGINT)
        assert "same command again" in process.stderr.read()
    assert model_path.read_text() == "an older model"
    result = run_cli(*arguments, stdin=TREEBANK, env={"PYTHONHASHSEED": "7"})
    assert "Resuming the ranker after epoch" in result.stderr
    assert model_path.read_bytes() == toy_model.read_bytes()


def test_an_existing_model_or_an_input_is_not_overwritten(tmp_path):
    model_path = write_file(tmp_path / "m.lexlem", "existing model")
    treebank_path = write_file(tmp_path / "t.conllu", TREEBANK)
    arguments = ["train", treebank_path, "-o"]
    assert "--force" in run_cli_expecting_error(*arguments, model_path)
    assert "also an input" in run_cli_expecting_error(*arguments, treebank_path, "--force")
    assert "directory is missing" in run_cli_expecting_error(*arguments, tmp_path / "no" / "m.lexlem")
    with pytest.raises(LexlemError, match="pass force=True"):
        train(treebank_path, model_path)
    assert (model_path.read_text(), treebank_path.read_text()) == ("existing model", TREEBANK)


@pytest.mark.parametrize(
    ("text", "options", "expected_message"),
    [
        (build_conllu("a b", "c d"), [], "no lemmas"),
        ("", [], "no sentences"),
        (build_conllu("a/b"), [], "at least two sentences"),
        (TREEBANK + "1\tbroken\n", [], "standard input, line 1201: 2 columns"),
        (TREEBANK, ["--candidates", "vabamorph"], "is not a file"),
        (TREEBANK, ["--candidates", "vabamorf-hmm"], "--arch lexenlem"),
        (TREEBANK, ["-o", "model.lexlem.gz"], "one zip file"),
        (build_conllu(*[[("www.example.org", "www.example.org")]] * 5), [], "no ordinary word"),
        ("some text", ["--input", "text"], "--arch unsupervised"),
    ],
    ids=range(9),
)
def test_invalid_input_is_rejected_and_leaves_no_file(tmp_path, text, options, expected_message):
    assert expected_message in run_cli_expecting_error("train", *options, stdin=text, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_the_signature_of_train_can_be_inspected():
    assert inspect.signature(train).parameters["arch"].default == "ranker"


def test_a_tiny_untagged_treebank_with_spaces_in_forms_gives_a_working_model(tmp_path):
    text = build_conllu(*[[("hà nội", "Hà Nội"), ("10 000", "10 000")]] * 30)
    train(write_file(tmp_path / "t.conllu", text), tmp_path / "m.lexlem", epochs=8)
    lemmatizer = Lemmatizer.load(tmp_path / "m.lexlem")
    assert lemmatizer.lemmatize(["hà nội", "10 000"]) == ["Hà Nội", "10 000"]
    unusual_forms = ["ჭიქა", "😀", "C++", "x" * 20_000, "https://example.org/a_b"]
    assert lemmatizer.lemmatize(unusual_forms) == unusual_forms


def test_capital_i_lowercases_to_dotless_i_in_a_language_that_has_it(tmp_path):
    text = build_conllu(*["ırmağı/ırmak kızı/kız Aliye/Ali"] * 30)
    train(write_file(tmp_path / "t.conllu", text), tmp_path / "m.lexlem", epochs=5)
    lemmatize = Lemmatizer.load(tmp_path / "m.lexlem").lemmatize
    assert lemmatize(["Irmağı", "KIZI"]) == ["ırmak", "kız"]
    lemmas = lemmatize("Kızı Kızı Kızı Kızı Irmağı Ilık Alinin".split())
    assert lemmas[4] == "ırmak" and lemmas[5][0] == "ı" and lemmas[6][0] == "A"


class InterruptingReporter(ProgressReporter):
    def log_message(self, message):
        if message.startswith("ranker epoch 1"):
            raise KeyboardInterrupt


class RecordingReporter(ProgressReporter):
    def __init__(self):
        self.log = ""

    def log_message(self, message):
        self.log += f"{message}\n"


def test_a_checkpoint_is_not_resumed_after_a_candidate_table_changes(tmp_path):
    treebank_path, model_path = (
        write_file(tmp_path / "t.conllu", toy.generate_treebank(30)),
        tmp_path / "model",
    )
    table_path = write_file(tmp_path / "forms.tsv", "la\tla\n")
    with pytest.raises(KeyboardInterrupt):
        train(treebank_path, model_path, candidates=table_path, epochs=2, reporter=InterruptingReporter())
    write_file(table_path, "la\tla\nmi\tmi\nmi\tma\n")
    reporter = RecordingReporter()
    train(treebank_path, model_path, candidates=table_path, epochs=2, reporter=reporter)
    assert "Restarting" in reporter.log and "Resuming" not in reporter.log


def test_a_reliable_analyser_selects_the_minimal_generator(tmp_path):
    text, reporter = toy.generate_treebank(30), RecordingReporter()
    rows = map("{}\t{}\n".format, get_column(text, 1), get_column(text), strict=True)
    table_path = write_file(tmp_path / "forms.tsv", "".join(rows))
    treebank_path = write_file(tmp_path / "t.conllu", text)
    info = train(treebank_path, tmp_path / "model", candidates=table_path, epochs=3, reporter=reporter)
    assert "Generator plan: minimal, because the analyser is reliable. Hidden size: 96." in reporter.log
    assert (info.settings["generator.hidden_size"], info.settings["generator.epochs"]) == (96, 2)


@pytest.mark.skipif(sys.platform == "win32", reason="limits the file size with ulimit")
@pytest.mark.parametrize(
    ("options", "expected_pattern"),
    [
        ([], r"model\.lexlem\.checkpoint: File too large"),
        (["--arch", "frequency", "--candidates", "forms.tsv"], r"model\.lexlem: File too large"),
        (["--raw", "raw.txt"], r"temporary file in .+: File too large"),
    ],
    ids=["checkpoint", "model", "temporary file"],
)
def test_a_write_error_names_the_file_and_leaves_no_partial_file(tmp_path, options, expected_pattern):
    input_paths = {
        write_file(tmp_path / "t.conllu", toy.generate_treebank(10)),
        write_file(
            tmp_path / "forms.tsv",
            "".join(f"{stem}\t{stem}\n" for stem in ["la", *toy.generate_stems(500, "table")]),
        ),
        write_file(tmp_path / "raw.txt", "la mi.\n" * 100),
    }
    command = [
        "sh",
        "-c",
        'ulimit -f 1 && PYTHONDONTWRITEBYTECODE=1 exec "$@"',
        "sh",
        *LEXLEM,
        "train",
        "t.conllu",
        *options,
    ]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == 1 and "Traceback" not in process.stderr
    assert re.fullmatch(f"Error: .*{expected_pattern}", process.stderr.splitlines()[-1])
    assert set(tmp_path.iterdir()) == input_paths


@pytest.mark.skipif(sys.platform != "linux", reason="reads the report of GNU OpenMP")
def test_training_threads_do_not_busy_wait(tmp_path, monkeypatch):
    monkeypatch.delenv("OMP_WAIT_POLICY", raising=False)
    result = run_cli("train", stdin="", check=False, cwd=tmp_path, env={"OMP_DISPLAY_ENV": "VERBOSE"})
    assert "GOMP_SPINCOUNT = '0'" in result.stderr
