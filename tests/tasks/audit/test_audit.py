"""`lexlem audit` with a lemmatizer. The sentences are invented and model-labelled."""

import gzip
import inspect
import json
import unicodedata

import pytest
import toy
from helpers import (
    GOLDEN_RANKER,
    build_conllu,
    format_row,
    get_imported_modules,
    run_cli,
    run_cli_expecting_error,
    write_file,
)

from lexlem_cli import audit_lemmas, check_lemmas

TEXT_WITH_ERRORS = "# sent_id = s1\n" + build_conllu(
    "Kalad/kala ujuvad/ujuma jõgedes/jõgedes ./.",
    "Ta/tema sai/sai eile/eile kirja/kiri ./.",
    "Lapsed/laps mängivad/mängima metsas/metsa ./.",
    "Me/mina elame/elama Tartus/tartu ./.",
    "Haugid/haug elavad/elama jõgedes/jõgedes ./.",
)


def run_audit_jsonl(*args, **options):
    """Run `audit --jsonl`, and return the parsed records."""
    return [json.loads(line) for line in run_cli("audit", "--jsonl", *args, **options).stdout.splitlines()]


@pytest.fixture
def audit_text(lemmatizer, tmp_path):
    return lambda text, **options: audit_lemmas(
        write_file(tmp_path / "in.conllu", text), lemmatizer, **options
    )


def test_each_error_type_is_reported_with_line_and_suggestion(tmp_path):
    path = write_file(tmp_path / "in.conllu", TEXT_WITH_ERRORS)
    findings = run_audit_jsonl(path)
    keys = ("line", "form", "lemma", "suggestion", "class")
    assert sorted(tuple(finding[key] for key in keys) for finding in findings) == [
        (4, "jõgedes", "jõgedes", "jõgi", "left_inflected"),
        (8, "sai", "sai", "saama", "wrong_in_context"),
        (15, "metsas", "metsa", "mets", "bad_analysis"),
        (20, "Tartus", "tartu", "Tartu", "marks_or_case"),
        (25, "jõgedes", "jõgedes", "jõgi", "left_inflected"),
    ]
    confidences = [finding["confidence"] for finding in findings]
    assert confidences == sorted(confidences, reverse=True) and 0.5 <= confidences[-1] <= confidences[0] <= 1
    first = min(findings, key=lambda finding: finding["line"])
    assert (first["sent_id"], first["sentence"]) == ("s1", "Kalad ujuvad jõgedes .")
    assert path.read_text(encoding="utf-8") == TEXT_WITH_ERRORS


def test_table_groups_repeated_findings_and_reports_truncation():
    table = run_cli("audit", stdin=TEXT_WITH_ERRORS).stdout
    (line,) = [line for line in table.splitlines() if "jõgi" in line]
    assert line.split()[2:8] == ["2", "jõgedes", "jõgedes", "jõgi", "left", "inflected"]
    assert "Words checked: 21. Suspect lemmas: 5." in table
    assert "1 of 4 rows" in run_cli("audit", "--top", 1, stdin=TEXT_WITH_ERRORS).stdout


def test_audit_does_not_import_torch():
    assert "torch" not in get_imported_modules("audit", stdin=TEXT_WITH_ERRORS)


def test_threshold_keeps_findings_with_higher_confidence(audit_text):
    all_findings = audit_text(TEXT_WITH_ERRORS).findings
    expected = [finding for finding in all_findings if finding.confidence > all_findings[-1].confidence]
    assert (
        expected
        and audit_text(TEXT_WITH_ERRORS, threshold=all_findings[-1].confidence + 1e-9).findings == expected
    )


def test_predicted_lemma_is_listed_only_at_low_probability(audit_text, lemmatizer):
    words = ["Kalad", "ujuvad", "Brzkowyde", "qwxitesse", "zzabtuga", "nende", "teed", "."]
    analyses = lemmatizer.analyze(words)
    findings = audit_text(build_conllu([(word.form, word.lemma) for word in analyses]), threshold=0).findings
    expected = {(word.lemma, "doubtful") for word in analyses if word.confidence <= 0.9}
    assert {(finding.suggestion, finding.fault) for finding in findings} == expected and 0 < len(
        expected
    ) < len(words)


def test_marks_are_ignored_if_input_has_none(audit_text):
    audit = audit_text(
        build_conllu("Ta/tema elab/elama lastekodus/lastekodu", "Rong/rong on/olema raudteel/raudteel")
    )
    assert [(finding.lemma, finding.suggestion) for finding in audit.findings] == [("raudteel", "raudtee")]
    assert audit.ignored_marks == "_"


def test_missing_mark_is_reported_if_input_has_marks(audit_text):
    audit = audit_text(
        build_conllu(*["Maailm/maa_ilm on/olema suur/suur"] * 2, "Terves/terve maailmas/maailm")
    )
    assert [(finding.lemma, finding.suggestion, finding.fault) for finding in audit.findings] == [
        ("maailm", "maa_ilm", "marks_or_case")
    ]
    (inconsistency,) = audit.inconsistencies
    assert [
        (variant.lemma, [occurrence.place.line for occurrence in variant.occurrences])
        for variant in inconsistency.variants
    ] == [
        ("maa_ilm", [1, 5]),
        ("maailm", [10]),
    ]


def test_two_lemmas_of_one_form_are_inconsistent_only_under_the_same_tag(audit_text):
    assert not audit_text(
        build_conllu("Ta/tema/PRON sai/saama/VERB", "Värske/värske/ADJ sai/sai/NOUN")
    ).inconsistencies
    (inconsistency,) = audit_text(build_conllu("metsas/mets/NOUN", "metsas/metsa/NOUN")).inconsistencies
    assert (inconsistency.word, [variant.lemma for variant in inconsistency.variants]) == (
        "metsas",
        ["mets", "metsa"],
    )


def test_ignore_tags_reveals_wrong_lemma_with_wrong_tag(audit_text):
    text = build_conllu("Ta/tema/PRON sai/sai/NOUN/Case=Nom|Number=Sing eile/eile/ADV kirja/kiri/NOUN")
    assert [finding.suggestion for finding in audit_text(text, ignore_tags=True).findings] == ["saama"]


@pytest.mark.parametrize("ignore_tags", [False, True])
def test_only_annotated_words_are_checked_and_line_numbers_count_all_rows(audit_text, ignore_tags):
    text = (
        format_row("1-2", "Tasee")
        + format_row(1, "Ta", "tema")
        + format_row(2, "käis")
        + format_row("2.1", "metsas", "vale")
        + format_row(3, "metssas", "mets", feats="Typo=Yes")
        + format_row(4, "koo", "kool")
        + format_row(5, "lis", deprel="goeswith")
        + format_row(6, "õunadega", unicodedata.normalize("NFD", "õun"))
        + format_row(7, "jõgedes", "jõgedes")
    )
    audit = audit_text(text, ignore_tags=ignore_tags)
    assert [(finding.place.line, finding.form) for finding in audit.findings] == [(9, "jõgedes")]
    assert audit.word_count == 4


def test_bom_and_crlf_give_the_same_findings(audit_text):
    assert audit_text("\ufeff" + TEXT_WITH_ERRORS.replace("\n", "\r\n").rstrip()) == audit_text(
        TEXT_WITH_ERRORS
    )


def test_custom_model_audits_several_files(tmp_path):
    noun, _, verb = toy.generate_stems(3, "common")
    correct_path = write_file(tmp_path / "right.conllu.gz", gzip.compress(toy.generate_treebank(20).encode()))
    incorrect_path = write_file(
        tmp_path / "wrong.conllu", build_conllu(f"la/la {noun}ka/{noun} mi/mi {verb}sim/{verb}sim ./.")
    )
    (finding,) = run_audit_jsonl("-m", GOLDEN_RANKER, correct_path, incorrect_path)
    assert (finding["file"], finding["line"], finding["suggestion"]) == (str(incorrect_path), 4, f"{verb}re")


def test_invalid_input_is_rejected(tmp_path):
    assert "no lemmas to audit" in run_cli_expecting_error("audit", stdin=build_conllu("Kalad ujuvad"))
    assert "does not look Estonian" in run_cli_expecting_error("audit", stdin=toy.generate_treebank())
    assert "choose one" in run_cli_expecting_error("audit", "--trust-tags", "--ignore-tags")
    page = tmp_path / "page.html"
    assert "line 28" in run_cli_expecting_error("audit", "--html", page, stdin=TEXT_WITH_ERRORS + "1\tkala\n")
    assert not page.exists()


@pytest.mark.parametrize("function", [audit_lemmas, check_lemmas])
def test_signature_can_be_inspected(function):
    assert "threshold" in inspect.signature(function).parameters


def test_empty_input_gives_empty_output():
    assert run_cli("audit").stdout == ""


def test_page_never_overwrites_an_input(tmp_path):
    path = write_file(tmp_path / "in.conllu", TEXT_WITH_ERRORS)
    assert "also an input" in run_cli_expecting_error("audit", path, "--html", path)
    assert path.read_text(encoding="utf-8") == TEXT_WITH_ERRORS


def test_page_can_be_written_to_stdout(tmp_path):
    result = run_cli("audit", "--html", "-", stdin=TEXT_WITH_ERRORS, cwd=tmp_path)
    assert result.stdout.startswith("<!doctype html>") and result.stdout.endswith("</html>\n")
    assert "Suspect lemmas: 5." in result.stderr and not list(tmp_path.iterdir())
    assert "cannot share" in run_cli_expecting_error(
        "audit", "--html", "-", "--jsonl", stdin=TEXT_WITH_ERRORS
    )


def test_table_escapes_markup_and_control_characters():
    table = run_cli("audit", stdin=build_conllu([("[bold]a[/]", "b\x1b[2J")])).stdout
    assert "[bold]a[/]" in table and "\x1b" not in table
