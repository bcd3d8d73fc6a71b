"""CoNLL-U input of `predict`: what is preserved, what is tolerated and what is an error."""

import bz2
import gzip
import lzma
import os
import pty
import subprocess
from compression import zstd

import pytest
from helpers import (
    LEXLEM,
    build_conllu,
    format_row,
    get_column,
    get_imported_modules,
    run_cli,
    run_cli_expecting_error,
    write_file,
)

FIRST = "# sent_id = 1\n" + build_conllu("Lapsed mängisid jõgedes .")
SECOND = "# sent_id = 2\n" + build_conllu("Koerad magasid .")
CLEAN = FIRST + SECOND
LEMMATIZED = (
    "# sent_id = 1\n"
    + build_conllu("Lapsed/laps mängisid/mängima jõgedes/jõgi ./.")
    + "# sent_id = 2\n"
    + build_conllu("Koerad/koer magasid/magama ./.")
)
ENGLISH = """when the small boats came back from their long night out on cold water, every family walked down
with baskets and ropes; older women sorted silver fish while children carried salt or bread between narrow
houses, shouting about weather which nobody could really predict until morning light finally showed each
distant island behind slow_modules grey clouds"""


def predict(text, *options, **run_options):
    """Run `predict` on `text`, and return its stdout."""
    return run_cli("predict", *options, stdin=text, **run_options).stdout


def test_only_the_lemmas_of_words_change():
    template = (
        "# no equals sign\n#k=v\n# k = 1\n# k = 2\n#\ta tab \n"
        + format_row("0.1", "koerad", "stays")
        + format_row("1-2", "Lapsedmängisid")
        + format_row(1, "Lapsed", "{}", misc="Lipp|A=1|A=2|B=")
        + format_row(2, "mängisid", "{}")
        + format_row("2.10", "koerad")
        + format_row(3, "o\u0303unad", "{}")
        + "\n"
    )
    assert predict(template.format("_", "wrong", "")) == template.format("laps", "mängima", "õun")


def test_a_goeswith_part_has_no_lemma():
    text = (
        format_row(1, "jõge") + format_row(2, "des", "old", deprel="goeswith") + format_row(3, "ujuti") + "\n"
    )
    assert get_column(predict(text)) == ["jõgi", "_", "ujuma"]
    assert predict(text, "--to", "lemmas") == "jõgi ujuma\n"


def test_fill_tags_follows_ud_for_goeswith_parts():
    text = format_row(1, "jõge") + format_row(2, "des", deprel="goeswith") + format_row(3, "ujuti") + "\n"
    stdout = predict(text, "--fill-tags")
    assert get_column(stdout, 3) == ["NOUN", "X", "VERB"]
    assert get_column(stdout, 5)[:2] == ["Case=Ine|Number=Plur|Typo=Yes", "_"]


def test_conllu_plus_columns_are_found_by_name_in_each_file(tmp_path):
    template = "# global.columns = ID LEMMA FORM MY:TAG\n" + "1\t{0}\tjõgedes\tx\n\n" * 20_000
    plus = write_file(tmp_path / "plus.conllup", template.format("_"))
    assert predict("", plus, plus) == template.format("jõgi") * 2
    assert predict(CLEAN, plus, "-", "--to", "lemmas").endswith("jõgi\nlaps mängima jõgi .\nkoer magama .\n")
    for files in ([plus, "-"], ["-", plus]):
        assert "other columns" in run_cli_expecting_error(
            "predict", *files, "-o", tmp_path / "out", stdin=CLEAN
        )
    assert not (tmp_path / "out").exists()


def test_partial_tags_are_used_and_unknown_tags_are_ignored():
    text = build_conllu("teed/_/VERB", "teed/_/NOUN", "Koerad/_/NOUN magasid", "jõgedes/_/WHAT/No=Such")
    assert get_column(predict(text)) == ["tegema", "tee", "koer", "magama", "jõgi"]
    assert len(set(get_column(predict(text, "--ignore-tags"))[:2])) == 1


def test_keep_existing_fills_only_blanks():
    assert get_column(predict(build_conllu("Koerad/mine magasid"), "--keep-existing")) == ["mine", "magama"]


def test_file_variants_give_the_same_output(tmp_path):
    variants = {
        "bom": "\ufeff" + CLEAN,
        "crlf": CLEAN.replace("\n", "\r\n"),
        "no-blank-line": CLEAN[:-1],
        "no-newline": CLEAN[:-2],
        "blank-lines": "\n \n" + CLEAN.replace("\n\n", "\n\n\n\n"),
        "white-lines": CLEAN.replace("\n\n", "\n \t\n"),
        "joined": "\ufeff" + FIRST[:-1] + "\ufeff" + SECOND,
        "a.gz": gzip.compress(FIRST.encode()) + gzip.compress(SECOND.encode()),
        "a.xz": lzma.compress(CLEAN.encode()),
        "a.bz2": bz2.compress(CLEAN.encode()),
        "a.zst": zstd.compress(FIRST.encode()) + zstd.compress(SECOND.encode()),
    }
    files = [write_file(tmp_path / name, text) for name, text in variants.items()]
    locale = {"LC_ALL": "C", "PYTHONIOENCODING": "ascii", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert predict("", *files, env=locale) == LEMMATIZED * len(variants)


@pytest.mark.parametrize("encoding", ["cp1257", "utf-16"])
def test_other_encodings_require_the_encoding_option(encoding):
    assert "--encoding" in run_cli_expecting_error("predict", stdin=CLEAN.encode(encoding))
    assert predict(CLEAN.encode(encoding), "--encoding", encoding) == LEMMATIZED


def test_empty_input_gives_empty_output():
    assert run_cli("predict") == (0, "", "")


def test_a_closed_pipe_is_not_an_error(tmp_path):
    large_path = write_file(tmp_path / "big.conllu", CLEAN * 5000)
    command = [*LEXLEM, "predict", large_path, "--jobs", "2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"# sent_id = 1\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize(
    ("malformed", "message"),
    [
        (b"1\tkoer\t_\n", "3 columns"),
        (b"1 koer _ _ _ _ _ _ _ _\n", "spaces"),
        (b"Koerad magasid.\n", "--input text"),
        (format_row(1, "k\xf5rv").encode("latin-1"), "--encoding"),
        (format_row("one", "koer").encode(), "ID"),
        (format_row(1, "").encode(), "FORM"),
        ((format_row(1, "koer")[:-1] + SECOND).encode(), "final newline"),
        (format_row(1, "a" * 10_000_001).encode(), "limit of 10,000,000"),
        (build_conllu("a " * 100_001).encode(), "limit of 100,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_malformed_input_is_reported_after_the_preceding_sentences(tmp_path, malformed, message):
    path = write_file(tmp_path / "bad.conllu", CLEAN.encode() + malformed)
    returncode, stdout, stderr = run_cli("predict", path, check=False)
    assert (returncode, stdout) == (1, LEMMATIZED)
    assert stderr.startswith(f"Error: {path}, line 12: ") and message in stderr and stderr.count("\n") == 1


def test_on_error_pass_copies_malformed_sentences_and_counts_them():
    malformed = b"# note\n1\tkoerad\n\n" + format_row(1, "k\xf5rv").encode("latin-1") + b"\n"
    _, stdout, stderr = run_cli(
        "predict", "--on-error", "pass", stdin=CLEAN.encode() + malformed + CLEAN.encode()
    )
    assert stdout.encode(errors="surrogateescape") == LEMMATIZED.encode() + malformed + LEMMATIZED.encode()
    assert "2 malformed" in stderr and "standard input, line 13" in stderr and stderr.count("\n") == 1


def test_unreadable_files_are_named(tmp_path):
    truncated = write_file(tmp_path / "cut.gz", gzip.compress(CLEAN.encode())[:-12])
    assert f"{truncated}: damaged" in run_cli_expecting_error("predict", truncated)
    assert "nowhere.conllu: No such file" in run_cli_expecting_error("predict", "nowhere.conllu")
    assert "--output-dir" in run_cli_expecting_error("predict", tmp_path)
    assert "unknown encoding" in run_cli_expecting_error("predict", "--encoding", "klingon")
    assert "not a lexlem model" in run_cli_expecting_error("predict", "-m", truncated, stdin=CLEAN)


def test_output_is_atomic(tmp_path):
    output = tmp_path / "out.conllu.gz"
    assert predict(CLEAN, "-o", output) == ""
    run_cli_expecting_error("predict", "-o", output, stdin=CLEAN + "bad\n")
    assert gzip.decompress(output.read_bytes()).decode() == LEMMATIZED
    assert list(tmp_path.iterdir()) == [output]


def test_an_interrupted_run_leaves_the_old_output(tmp_path):
    output = write_file(tmp_path / "out.conllu", "old")
    with subprocess.Popen([*LEXLEM, "predict", "-o", output], stdin=subprocess.PIPE) as process:
        process.stdin.write(CLEAN.encode() * 5000)  # This returns when most has been read.
        process.terminate()
        assert process.wait() != 0
    assert output.read_text() == "old" and list(tmp_path.iterdir()) == [output]


def test_writing_over_an_input_needs_force(tmp_path):
    path = write_file(tmp_path / "a.conllu", CLEAN)
    (tmp_path / "link").symlink_to(path)
    assert "--force" in run_cli_expecting_error("predict", path, "-o", tmp_path / "link")
    assert "another format" in run_cli_expecting_error(
        "predict", path, "-o", path, "--force", "--to", "lemmas"
    )
    with path.open("rb") as source, path.open("ab") as appended:
        for arguments, streams in ((["-o", path], {"stdin": source}), ([path], {"stdout": appended})):
            process = subprocess.run([*LEXLEM, "predict", *arguments], stderr=subprocess.PIPE, **streams)
            assert b"also an input" in process.stderr
    assert path.read_bytes() == CLEAN.encode()
    predict("", path, "-o", path, "--force")
    assert path.read_bytes() == LEMMATIZED.encode()


def test_force_does_not_overwrite_the_dictionary(tmp_path):
    words = write_file(tmp_path / "words.tsv", "a\tb\n")
    assert "also an input" in run_cli_expecting_error(
        "predict", "--dictionary", words, "-o", words, "--force"
    )


def test_a_terminal_gets_an_example_and_progress():
    controller_fd, terminal_fd = pty.openpty()
    process = subprocess.run([*LEXLEM, "predict"], stdin=terminal_fd, capture_output=True, timeout=100)
    assert process.returncode != 0 and b"| lexlem predict" in process.stderr
    streams = {"input": CLEAN.encode(), "stdout": subprocess.PIPE, "stderr": terminal_fd}
    process = subprocess.run([*LEXLEM, "predict"], env=os.environ | {"TERM": "xterm"}, **streams)
    assert process.stdout.decode() == LEMMATIZED and b"words" in os.read(controller_fd, 1 << 16)
    os.close(controller_fd)
    os.close(terminal_fd)


def test_one_sentence_imports_no_slow_modules():
    slow_modules = {"torch", "estnltk", "rich", "multiprocessing", "regex", "conllu"}
    assert not slow_modules & get_imported_modules("predict", "--device", "cpu", stdin=CLEAN)


def test_another_language_is_rejected_before_anything_is_written():
    text = build_conllu(*[ENGLISH] * 5)
    returncode, stdout, stderr = run_cli("predict", stdin=text, check=False)
    assert (returncode, stdout) == (1, "") and "lexlem train" in stderr and "-m" in stderr
    assert len(get_column(predict(text, "-m", "et"))) == len(get_column(text))


def test_language_is_checked_in_each_file(tmp_path):
    estonian, english = (
        write_file(tmp_path / "et", CLEAN * 2000),
        write_file(tmp_path / "en", build_conllu(*[ENGLISH] * 5)),
    )
    returncode, stdout, stderr = run_cli("predict", estonian, english, "--jobs", 2, check=False)
    assert (returncode, stdout) == (1, LEMMATIZED * 2000) and f"{english} does not look Estonian" in stderr


def test_language_mismatch_after_a_response_is_a_warning():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*LEXLEM, "predict", "--input", "lines", "--to", "lemmas"], **pipes) as process:
        for query in ENGLISH.splitlines() * 12:
            process.stdin.write(query.encode() + b"\n")
            process.stdin.flush()
            assert process.stdout.readline().strip()
        stderr = process.communicate()[1].decode()
    assert process.returncode == 0 and stderr.count("\n") == 1
    assert stderr.startswith("Warning: standard input does not look Estonian")


@pytest.mark.parametrize(
    "words",
    [ENGLISH, (ENGLISH.title() + " ") * 8, " ".join(f"{number},5 kg" for number in range(300))],
    ids=["short", "names", "numbers"],
)
def test_input_without_language_evidence_is_accepted(words):
    assert len(get_column(predict(build_conllu(words)))) == len(words.split())


def test_coprocess_responds_to_a_first_line_in_another_language(tmp_path):
    query = " ".join(ENGLISH.split() * 6)
    command = ["predict", "--input", "lines", "--to", "lemmas", "--on-error", "pass"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*LEXLEM, *command], encoding="utf-8", **pipes) as process:
        for line in (query, query, "koerad"):
            print(line, file=process.stdin, flush=True)
            assert len(process.stdout.readline().split()) >= len(line.split())
        stderr = process.communicate()[1]
    assert process.returncode == 0 and stderr.count("\n") == 1 and stderr.startswith("Warning: ")
    assert "does not look Estonian" in run_cli_expecting_error(
        *command, write_file(tmp_path / "en.txt", query)
    )
