"""`--output-dir`, with local processes."""

import gzip
import json
import lzma
import os
import signal
import subprocess
from contextlib import contextmanager, nullcontext

import pytest
import unreliable
from corpus_directory import TEXT, read_outputs
from helpers import GOLDEN_RANKER, LEXLEM, build_conllu, run_cli, run_cli_expecting_error, write_file
from unreliable import wait_until

from lexlem_cli import LexlemError, PredictOptions, predict_corpus

LEMMATIZED = build_conllu("cats/cat see/see dogs/dog")


@pytest.fixture
def predict_options(unreliable_options):
    return PredictOptions(model=unreliable_options[1], candidates=[unreliable.analyse])


def build_expected_outputs(corpus):
    """Return `LEMMATIZED` as the expected content of each file of `corpus`."""
    return dict.fromkeys(read_outputs(corpus), LEMMATIZED.encode())


def test_tree_is_mirrored_with_its_compression(run_corpus, corpus, tmp_path):
    expected = build_expected_outputs(corpus)
    write_file(corpus / "deep/z.conllu.gz", gzip.compress(TEXT.encode()))
    write_file(corpus / "big.conllu.xz", lzma.compress(TEXT.encode() * 20_000))
    write_file(corpus / "README.md", "Not a treebank")
    _, stdout, stderr = run_corpus("--jobs", 2)
    outputs = read_outputs(tmp_path / "out")
    assert gzip.decompress(outputs.pop("deep/z.conllu.gz")).decode() == LEMMATIZED
    assert lzma.decompress(outputs.pop("big.conllu.xz")).decode() == LEMMATIZED * 20_000
    assert outputs == expected
    assert stdout == "" and "README.md" in stderr and "8 written (60,021 words)" in stderr


def test_equal_names_stay_separate_and_nested_output_is_not_read(unreliable_options, corpus, tmp_path):
    run_cli("predict", *unreliable_options, "in/a.conllu", "in/deep/a.conllu", "--output-dir", "in/out")
    assert set(read_outputs(corpus / "out")) == {"a.conllu", "deep/a.conllu"}
    assert (
        "4 written (12 words), 2 skipped"
        in run_cli("predict", *unreliable_options, "in", "--output-dir", "in/out").stderr
    )


def test_rerun_skips_only_up_to_date_outputs(run_corpus, corpus, tmp_path):
    run_corpus()
    skipped_stat = (tmp_path / "out/c.conllu").stat()
    before = (corpus / "a.conllu").stat()
    write_file(corpus / "a.conllu", TEXT.replace("cat", "rat"))
    os.utime(corpus / "a.conllu", ns=(before.st_atime_ns, before.st_mtime_ns))
    (tmp_path / "out/b.conllu").unlink()
    assert "2 written (6 words), 4 skipped" in run_corpus("--jobs", 2).stderr
    assert (tmp_path / "out/a.conllu").read_text() == LEMMATIZED.replace("cat", "rat")
    assert os.path.samestat(skipped_stat, (tmp_path / "out/c.conllu").stat())


def test_changed_options_dictionary_or_model_rewrite_all_outputs(run_corpus, tmp_path):
    run_corpus()
    dictionary_path = write_file(tmp_path / "words.tsv", "cats\tpuss\n")
    assert "6 written" in run_corpus("--confidence").stderr
    assert "6 written" in run_corpus("--dictionary", dictionary_path).stderr
    write_file(dictionary_path, "cats\tkitty\n")
    assert "6 written" in run_corpus("--dictionary", dictionary_path).stderr
    assert (
        "6 written"
        in run_cli(
            "predict", "-m", GOLDEN_RANKER, "in", "--output-dir", "out", "--dictionary", dictionary_path
        ).stderr
    )


def test_failed_files_are_reported_and_do_not_stop_the_run(run_corpus, corpus, tmp_path):
    expected = build_expected_outputs(corpus)
    write_file(corpus / "bad.conllu", TEXT + "bad\n")
    write_file(corpus / "fatal.conllu", build_conllu("die"))
    (corpus / "gone.conllu").symlink_to("nowhere")
    returncode, _, stderr = run_corpus("--jobs", 2, check=False)
    bad, fatal, gone, summary = stderr.splitlines()
    assert (
        "bad.conllu, line 5" in bad
        and "fatal.conllu: every worker" in fatal
        and "gone.conllu: No such" in gone
    )
    assert returncode == 1 and "6 written" in summary and "3 failed" in summary
    assert read_outputs(tmp_path / "out") == expected


def test_file_of_a_killed_worker_is_retried(run_corpus, corpus, tmp_path):
    expected = build_expected_outputs(corpus) | {"b.conllu": build_conllu("dieonce/dieonce").encode()}
    write_file(corpus / "b.conllu", build_conllu("dieonce"))
    run_corpus("--jobs", 2)
    assert (tmp_path / "died").exists() and read_outputs(tmp_path / "out") == expected


def test_outputs_replace_their_inputs_only_with_force(unreliable_options, corpus):
    before = read_outputs(corpus)
    assert "--force" in run_cli_expecting_error("predict", *unreliable_options, "in", "--output-dir", "in")
    assert "is an input" in run_cli_expecting_error(
        "predict",
        *unreliable_options,
        "in/a.conllu",
        "in/deep/a.conllu",
        "--output-dir",
        "in/deep",
        "--force",
    )
    assert read_outputs(corpus) == before
    run_cli("predict", *unreliable_options, "in", "--output-dir", "in", "--force")
    assert read_outputs(corpus) == build_expected_outputs(corpus)


def test_output_in_another_format_gets_its_extension_and_replaces_no_input(
    unreliable_options, corpus, tmp_path
):
    texts = tmp_path / "texts"
    (texts / "old news").mkdir(parents=True)
    input_files = {"a.txt": b"cats", "old news/a.txt.gz": gzip.compress(b"dogs"), "b.md": b"see"}
    for name, data in input_files.items():
        write_file(texts / name, data)
    command = ["predict", *unreliable_options, "texts", "--input", "text", "--output-dir", "texts", "--force"]
    assert "3 written" in run_cli(*command).stderr and "3 skipped" in run_cli(*command).stderr
    outputs = read_outputs(texts)
    assert outputs.keys() - input_files.keys() == {"a.conllu", "old news/a.conllu.gz", "b.md.conllu"}
    assert input_files.items() < outputs.items()
    assert b"# newdoc id = a.txt\n# newpar\n# sent_id = a.txt:1-1\n" in outputs["a.conllu"]
    assert b"# sent_id = old%20news:a.txt.gz:1-1\n" in gzip.decompress(outputs["old news/a.conllu.gz"])

    treebank = write_file(texts / "gold.conllu", LEMMATIZED)
    write_file(texts / "gold.txt", "cats")
    assert "not written by lexlem" in run_cli_expecting_error(*command) and treebank.read_text() == LEMMATIZED
    write_file(texts / "a", "cats")
    assert "both be written" in run_cli_expecting_error(*command[:-2], "out")

    before = read_outputs(corpus)
    run_cli("predict", *unreliable_options, "in", "--output-dir", "in", "--force", "--to", "lemmas")
    assert (
        before.items() < read_outputs(corpus).items() and (corpus / "a.lemmas").read_text() == "cat see dog\n"
    )


def test_table_written_in_place_is_skipped_on_rerun(unreliable_options, corpus):
    table = write_file(corpus / "posts.csv", "id,text\n1,cats\n")
    command = ["predict", *unreliable_options, "in", "--input", "csv", "--output-dir", "in", "--force"]
    assert "1 written" in run_cli(*command).stderr and "1 skipped" in run_cli(*command).stderr
    assert table.read_text() == "id,text,lemmas\n1,cats,cat\n"


def test_earlier_output_is_read_only_without_its_source(corpus, predict_options):
    for output_dir in ("out", "out2", "out3"):
        assert len(predict_corpus(".", output_dir, predict_options).written) == 6
    assert len(predict_corpus("out", "again", predict_options).written) == 6


def test_symlink_loop_fails_one_file(run_corpus, corpus):
    (corpus / "loop.conllu").symlink_to("loop.conllu")
    assert "6 written (18 words), 0 skipped as finished, 1 failed" in run_corpus(check=False).stderr
    assert "loop.conllu" in run_corpus("--output-dir", "in/loop.conllu", check=False).stderr


def test_invalid_option_combinations_are_rejected(tmp_path):
    assert "--output-dir" in run_cli_expecting_error("predict", "--output-dir", tmp_path / "out", stdin=TEXT)
    assert "--output-dir" in run_cli_expecting_error("predict", "--scheduler", "127.0.0.1:1", stdin=TEXT)
    write_file(tmp_path / "story.txt", "Once upon a time")
    assert "--input text" in run_cli_expecting_error("predict", tmp_path, "--output-dir", tmp_path / "out")


def test_api_returns_a_summary(corpus, predict_options):
    bad = write_file(corpus / "bad.conllu", "bad\n")
    summary = predict_corpus(corpus, "out", predict_options)
    assert (len(summary.written), summary.counts.words, list(summary.failed)) == (6, 18, [bad])


def test_foreign_file_is_replaced_only_with_force(run_corpus, corpus, tmp_path, predict_options):
    (tmp_path / "out/deep").mkdir(parents=True)
    gold_path = write_file(tmp_path / "out/deep/c.conllu", "gold")
    returncode, _, stderr = run_corpus(check=False)
    assert returncode == 1 and f"{gold_path} is not a recorded output" in stderr and "--force" in stderr
    with pytest.raises(LexlemError, match="force=True"):
        predict_corpus(corpus, "out", predict_options)
    assert read_outputs(tmp_path / "out") == {"deep/c.conllu": b"gold"}
    run_corpus("--force")
    assert read_outputs(tmp_path / "out") == build_expected_outputs(corpus)


def test_edited_output_is_replaced_only_with_force(run_corpus, tmp_path):
    run_corpus()
    output_path = tmp_path / "out/c.conllu"
    finding = {"line": 1, "form": "cats", "lemma": "cat", "suggestion": "puss"}
    run_cli("apply", "-", output_path, "--force", stdin=json.dumps(finding))
    before = read_outputs(tmp_path / "out")
    returncode, _, stderr = run_corpus("--confidence", check=False)
    assert returncode == 1 and f"{output_path} has changed since lexlem wrote it" in stderr
    stderr = run_corpus().stderr
    assert f"were kept: 1, such as {output_path}" in stderr and "6 skipped" in stderr
    assert read_outputs(tmp_path / "out") == before and "puss" in output_path.read_text()
    assert "1 written" in run_corpus("--force").stderr and output_path.read_text() == LEMMATIZED


def test_emptied_output_is_written_again(corpus, tmp_path, predict_options):
    write_file(corpus / "empty.conllu", "")
    predict_corpus(corpus, "out", predict_options)
    output_path = write_file(tmp_path / "out/a.conllu", "")
    assert predict_corpus(corpus, "out", predict_options).written == [corpus / "a.conllu"]
    assert output_path.read_text() == LEMMATIZED


def test_output_for_another_input_is_replaced_only_with_force(corpus, tmp_path, predict_options):
    predict_corpus(corpus, "out", predict_options)
    moved_corpus = corpus.rename(tmp_path / "moved")
    assert len(predict_corpus(moved_corpus, "out", predict_options).skipped) == 6
    write_file(moved_corpus / "a.conllu", build_conllu("rats"))
    with pytest.raises(LexlemError, match=r"a\.conllu is the output for another input"):
        predict_corpus(moved_corpus, "out", predict_options)
    assert len(predict_corpus(moved_corpus, "out", predict_options, force=True).written) == 1


def test_output_with_an_old_marker_is_replaced_only_with_force(corpus, tmp_path, predict_options):
    (tmp_path / "out").mkdir()
    output_path = write_file(tmp_path / "out/a.conllu", build_conllu("cats/puss"))
    write_file(tmp_path / "out/.a.conllu.done", f"{'0' * 64} {'1' * 64} 'a.conllu'\n../in/a.conllu")
    assert predict_corpus(".", "other", predict_options).ignored == [output_path]
    with pytest.raises(LexlemError, match=r"lexlem 0\.2\.0.*force=True"):
        predict_corpus(corpus, "out", predict_options)
    assert "puss" in output_path.read_text()
    predict_corpus(corpus, "out", predict_options, force=True)
    assert len(predict_corpus(corpus, "out", predict_options).skipped) == 6


def test_file_created_during_the_run_is_not_replaced(corpus, tmp_path, predict_options):
    def create_file(file_count):
        write_file(tmp_path / "out/c.conllu", "gold")
        return nullcontext()

    summary = predict_corpus(corpus, "out", predict_options, progress=create_file)
    assert list(summary.failed) == [corpus / "c.conllu"] and len(summary.written) == 5
    assert (tmp_path / "out/c.conllu").read_text() == "gold"


def test_interruption_between_marker_and_output_is_resumed(corpus, tmp_path, predict_options):
    predict_corpus(corpus, "out", predict_options)
    write_file(corpus / "a.conllu", build_conllu("rats"))
    predict_corpus(corpus, "out", predict_options)
    output_path = write_file(tmp_path / "out/a.conllu", LEMMATIZED)  # as if its rename had not happened
    assert predict_corpus(corpus, "out", predict_options).written == [corpus / "a.conllu"]
    assert output_path.read_text() == build_conllu("rats/rat")


@contextmanager
def start_stalled_run(unreliable_options, corpus):
    """Yield a process that has written one file into `out`, and is blocked in `c.conllu`."""
    write_file(corpus / "a.conllu", TEXT * 2)
    write_file(corpus / "c.conllu", build_conllu("stall cats see dogs"))
    command = [*LEXLEM, "predict", *unreliable_options, "in", "--output-dir", "out", "--jobs", "1"]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as process:
        try:
            wait_until(lambda: unreliable.get_logged_process_ids(corpus.parent))
            write_file(corpus / "c.conllu", TEXT)
            yield process
        finally:
            process.kill()


def test_temporary_files_are_removed_only_after_their_run_has_died(
    run_corpus, unreliable_options, corpus, tmp_path
):
    with start_stalled_run(unreliable_options, corpus):
        [temporary_path] = (tmp_path / "out").glob("*.part")
        assert "5 written" in run_corpus().stderr and temporary_path.exists()
    assert "6 skipped" in run_corpus().stderr
    assert read_outputs(tmp_path / "out").keys() == read_outputs(corpus).keys()


def test_sighup_reports_progress_and_removes_temporary_files(unreliable_options, corpus, tmp_path):
    with start_stalled_run(unreliable_options, corpus) as process:
        process.send_signal(signal.SIGHUP)
        assert "1 of 6 files are finished" in process.communicate()[1]
    assert process.returncode == 128 + signal.SIGHUP and list(read_outputs(tmp_path / "out")) == ["a.conllu"]
