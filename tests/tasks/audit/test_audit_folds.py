"""`lexlem audit --folds`, on the invented language in toy.py."""

import json
import multiprocessing
import os
import re
import signal
import subprocess
from types import SimpleNamespace

import psutil
import pytest
import toy
import unreliable
from helpers import LEXLEM, build_conllu, get_column, run_cli, run_cli_expecting_error, write_file

from lexlem_cli import LexlemError, Option, audit_folds
from lexlem_cli.tasks.audit.concordance import Annotation
from lexlem_cli.tasks.audit.lemma_usage import LemmaUsage
from lexlem_cli.tasks.audit.report import FOLDS_THRESHOLD

TREEBANK = toy.generate_treebank(200)
STEM, OTHER_STEM = toy.generate_stems(2, "common")
SENTENCE_TEMPLATE = "la/la/DET {}/{}/NOUN/Number=Dual ././PUNCT"
# A lemma that is left inflected, a lemma of another word, and a typo.
ERRORS = [
    (f"{STEM}kan", f"{STEM}kan", STEM),
    ("nuvesakan", OTHER_STEM, "nuvesa"),
    ("rolimukan", "roilmu", "rolimu"),
]
# Only the candidate table proposes these lemmas.
IRREGULAR_WORDS = [(f"{stem}kan", f"zu{stem[::-1]}") for stem in toy.generate_stems(30, "irregular")]


def convert_to_conllu_plus(text):
    """Return `text` with only the columns LEMMA, FORM, UPOS and FEATS, in that order."""
    rows = (line.split("\t") for line in text.splitlines())
    lines = ("\t".join(row[index] for index in (2, 1, 3, 5)) if row[0] else "" for row in rows)
    return "# global.columns = LEMMA FORM UPOS FEATS\n" + "\n".join(lines) + "\n"


def build_sentences(words):
    return build_conllu(*(SENTENCE_TEMPLATE.format(form, lemma) for form, lemma, *_ in words))


@pytest.fixture(scope="module")
def audit_run(tmp_path_factory):
    """Run the command on a file with `ERRORS` and on a CoNLL-U Plus file, and return its paths and output."""
    directory, temporary_directory = tmp_path_factory.mktemp("audit"), tmp_path_factory.mktemp("temporary")
    irregular_form, irregular_lemma = IRREGULAR_WORDS[0]
    errors = [*ERRORS, (irregular_form, irregular_form, irregular_lemma)]
    paths = [
        write_file(directory / "a.conllu", build_sentences(errors) + build_conllu("la mi") + TREEBANK),
        write_file(directory / "b.conllup", convert_to_conllu_plus(build_sentences(IRREGULAR_WORDS[1:]))),
    ]
    table = write_file(directory / "table.tsv", "".join("\t".join(word) + "\n" for word in IRREGULAR_WORDS))
    page = directory / "page.html"
    options = ["--candidates", table, "--language", "hu", "--trust-tags", "--jsonl", "--html", page]
    result = run_cli("audit", *paths, "--folds", 2, *options, env={"TMPDIR": str(temporary_directory)})
    assert not list(temporary_directory.glob("lexlem*"))
    findings = [json.loads(line) for line in result.stdout.splitlines()]
    return SimpleNamespace(
        paths=paths, table=table, page=page, errors=errors, findings=findings, stderr=result.stderr
    )


def test_planted_errors_rank_first_and_can_be_applied(audit_run):
    top_findings = audit_run.findings[: len(audit_run.errors)]
    assert {(finding["form"], finding["lemma"], finding["suggestion"]) for finding in top_findings} == set(
        audit_run.errors
    )
    corrected_text = run_cli("apply", "-", stdin="\n".join(map(json.dumps, top_findings))).stdout
    assert get_column(corrected_text)[1:12:3] == [gold_lemma for *_, gold_lemma in audit_run.errors]
    assert corrected_text.endswith(TREEBANK)


def test_progress_is_reported_without_warnings(audit_run):
    assert "Fold 2: ranker epoch 4" in audit_run.stderr and "Audited 2 of 2 folds" in audit_run.stderr
    assert "Warning" not in audit_run.stderr


def test_page_has_the_language_and_the_checksums_of_an_ordinary_audit(audit_run):
    pattern = r'"fingerprint":"\w+"|"files":\[.*?\]'
    page = audit_run.page.read_text(encoding="utf-8")
    ordinary_page = run_cli("audit", "-m", "et", *audit_run.paths, "--html", "-").stdout
    assert len(checksums := re.findall(pattern, page)) == 2 and checksums == re.findall(
        pattern, ordinary_page
    )
    assert '"language":"hu"' in page and "2-fold cross-validation" in page


def test_python_api_with_one_job_gives_the_findings_of_the_command(audit_run):
    audit = audit_folds(
        audit_run.paths, 2, candidates=audit_run.table, language="hu", trust_tags=True, jobs=1
    )
    assert [finding.to_dict() for finding in audit.findings] == audit_run.findings
    assert audit.word_count == 1000 + 3 * (len(ERRORS) + len(IRREGULAR_WORDS))
    assert multiprocessing.active_children() == []


@pytest.mark.parametrize(
    ("other_word", "is_supported"),
    [
        (("tervel", "terv"), True),
        (("tervek", "terv"), True),
        (("házek", "ház"), True),
        (("tervek", "tervez"), False),
        (("tervezi", "tervez"), False),
    ],
)
def test_rest_of_treebank_changes_lemma_probability(other_word, is_supported):
    word, other = Annotation("tervek", "terv", "NOUN", "_"), Annotation(*other_word, "NOUN", "_")
    n_best = [Option("tervez", 0.9, "rule"), Option("terv", 0.05, "rule")]
    alone = LemmaUsage([word]).estimate_lemma_probability(word, n_best)
    combined = LemmaUsage([word, other]).estimate_lemma_probability(word, n_best)
    assert combined > alone if is_supported else combined < alone


def test_lemma_of_an_unrelated_word_gets_no_support():
    word, n_best = Annotation("házak", "terv", "NOUN", "_"), [Option("ház", 0.99, "rule")]
    alone = LemmaUsage([word]).estimate_lemma_probability(word, n_best)
    usage = LemmaUsage([word, *[Annotation("tervek", "terv", "NOUN", "_")] * 9])
    assert usage.estimate_lemma_probability(word, n_best) == alone < 1 - FOLDS_THRESHOLD


@pytest.mark.parametrize(
    ("arguments", "text", "expected_message"),
    [
        (["--folds", 1], TREEBANK, "--folds"),
        (["--folds", 2, "-m", "et"], TREEBANK, "cannot be combined"),
        (["--language", "hu"], TREEBANK, "need --folds"),
        (
            ["--folds", 201],
            TREEBANK,
            "--folds 201 needs at least 201 sentences with lemmas, but the input has 200",
        ),
        (["--folds", 2], toy.generate_treebank(3), "at least 4 sentences"),
        (["--folds", 2], build_conllu("la mi"), "no lemmas to audit"),
        (["--folds", 2], TREEBANK + "1\tla\n", "standard input, line 1201"),
    ],
    ids=lambda value: "text" if "\t" in value else None,
)
def test_invalid_input_is_rejected_before_training(arguments, text, expected_message):
    assert expected_message in run_cli_expecting_error("audit", *arguments, stdin=text)


@pytest.mark.parametrize("arguments", [{"folds": 1}, {"jobs": 0}])
def test_python_api_rejects_counts_below_the_minimum(arguments):
    with pytest.raises(LexlemError, match=f"{min(arguments)} must be at least"):
        audit_folds("unread.conllu", **arguments)


def test_empty_input_gives_empty_output():
    assert run_cli("audit", "--folds", 2).stdout == ""


def test_page_never_overwrites_a_candidate_table(tmp_path):
    table = write_file(tmp_path / "table.tsv", "laka\tla\n")
    arguments = ["--folds", 2, "--candidates", table, "--html", table]
    assert "also an input" in run_cli_expecting_error("audit", *arguments, stdin=TREEBANK)


@pytest.mark.parametrize(
    ("second_form", "expected_message"),
    [("stall", "Aborted!"), ("die", "Error: every worker that trained fold 1 was killed or crashed")],
    ids=["ctrl_c", "failing_fold"],
)
def test_stopped_run_leaves_no_processes_or_files(tmp_path, second_form, expected_message):
    log_directory, output_directory = tmp_path / "log", tmp_path / "output"
    log_directory.mkdir()
    output_directory.mkdir()
    # The first form is in the training data of fold 2, and the second in that of fold 1.
    path = write_file(tmp_path / "in.conllu", build_conllu("stall/x", f"{second_form}/x") + TREEBANK)
    options = ["--folds", "2", "-j", "2", "--candidates", unreliable.ANALYSER_NAME, "--html", "page.html"]
    with subprocess.Popen(
        [*LEXLEM, "audit", path, *options],
        cwd=output_directory,
        env=os.environ | unreliable.build_environment(log_directory) | {"TMPDIR": str(output_directory)},
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
    ) as process:
        if second_form == "stall":
            unreliable.wait_until(lambda: len(unreliable.get_logged_process_ids(log_directory)) == 2)
            assert list(output_directory.glob("lexlem*/*.conllu"))
            os.killpg(process.pid, signal.SIGINT)
        stderr = process.communicate(timeout=60)[1]
    assert process.returncode == 1 and expected_message in stderr and "Traceback" not in stderr
    assert not any(map(psutil.pid_exists, unreliable.get_logged_process_ids(log_directory)))
    assert list(output_directory.iterdir()) == []
