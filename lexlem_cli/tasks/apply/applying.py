"""Checks every decision against its file, and then writes the corrected files."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from lexlem_cli.core.errors import InputError, LexlemError, format_option
from lexlem_cli.core.spelling import normalize_text
from lexlem_cli.formats.decisions import Decision, parse_decisions, read_decisions
from lexlem_cli.formats.inputs import read_sentences
from lexlem_cli.formats.splicing import FieldEdit, read_byte_chunks, splice_fields
from lexlem_cli.streams.mirroring import check_output_paths
from lexlem_cli.streams.paths import STDIN, StrPath, get_source_name, to_path_list
from lexlem_cli.streams.temporary_files import remove_stale_files
from lexlem_cli.streams.writing import (
    OutputTransaction,
    check_output_is_not_input,
    is_stream,
    open_named_writer,
)
from lexlem_cli.tasks.apply.paths import FILES_HINT, check_named_files, choose_output_paths, match_file_names
from lexlem_cli.tasks.audit.report import Finding

# A file of JSON lines (`-` is standard input), an audit's `Finding` objects, or dicts like those lines.
Findings = StrPath | Iterable[Finding | Mapping[str, Any]]

_MAX_QUOTED_LENGTH = 40


@dataclass
class ApplySummary:
    """The number of findings with each outcome."""

    changed: int = 0
    unchanged: int = 0  # The lemma already equalled the suggestion.
    undecided: int = 0  # The suggestion was null or empty.
    elsewhere: int = 0  # The finding is for a file that was not given.


class _Correction(NamedTuple):
    input_path: StrPath
    edits: dict[int, FieldEdit]  # by line number
    output_path: StrPath


def apply_findings(
    findings: Findings,
    files: StrPath | Iterable[StrPath] = (),
    output: StrPath | None = None,
    *,
    output_dir: StrPath | None = None,
    force: bool = False,
    encoding: str = "utf-8",
) -> ApplySummary:
    """Write the suggestion of each of `findings` into LEMMA, change no other byte, and return the counts.

    `files` default to those that the findings name. One file goes to `output` or standard output, and any
    number to `output_dir`. `force` lets an output replace its input or a different file in `output_dir`; with
    no output named, it corrects the files in place. If any finding does not match, nothing is written.
    """
    decisions_by_name: dict[str, list[Decision]] = defaultdict(list)
    for decision in load_decisions(findings):
        decisions_by_name[decision.file].append(decision)
    if not (named_paths := to_path_list(files)):
        check_named_files(decisions_by_name)
        named_paths = to_path_list(decisions_by_name)
    input_paths = list({os.path.realpath(path): path for path in named_paths}.values())
    if not input_paths and not (force and output is None and output_dir is None):
        raise LexlemError(f"there are no findings, so they name no input file; {FILES_HINT}")
    if STDIN in get_findings_paths(findings) and STDIN in input_paths:
        raise LexlemError("the findings come from standard input, so name the file that they are for")
    index_by_name = match_file_names(list(decisions_by_name), input_paths)
    output_paths = choose_output_paths(input_paths, output, output_dir, force)
    check_output_paths(input_paths, output_paths, get_findings_paths(findings))
    decisions_by_index: dict[int | None, list[Decision]] = defaultdict(list)
    for name, decisions in decisions_by_name.items():
        decisions_by_index[index_by_name.get(name)] += decisions

    summary = ApplySummary(elsewhere=len(decisions_by_index[None]))
    corrections: list[_Correction] = []
    with ExitStack() as stack, closing(OutputTransaction()) as transaction:
        try:
            for index, (input_path, output_path) in enumerate(zip(input_paths, output_paths, strict=True)):
                if is_stream(output_path) or not force:
                    hint = f"to correct it in place, pass {format_option('force', True)}"
                    check_output_is_not_input(output_path, [input_path], hint=hint)
                readable_path = _spool_if_pipe(input_path, stack)
                try:
                    edits = _compute_edits(readable_path, decisions_by_index[index], encoding, summary)
                except InputError as error:
                    raise InputError(get_source_name(input_path), error.line, error.cause) from None
                if edits or output_path != input_path or is_stream(output_path):
                    corrections.append(_Correction(readable_path, edits, output_path))
                if output_dir is not None and not force:
                    _check_existing_output(corrections[-1], encoding)
            remove_stale_files(path for path in output_paths if not is_stream(path))
            for readable_path, edits, output_path in corrections:
                chunks = splice_fields(readable_path, edits, encoding)
                if output_dir is not None:
                    Path(output_path).parent.mkdir(parents=True, exist_ok=True)
                with transaction.open_output(output_path) as stream:
                    stream.writelines(chunks)
            transaction.commit()
        except (KeyboardInterrupt, SystemExit, OSError) as error:
            if not any(map(is_stream, output_paths)):
                error.add_note(_format_progress(transaction.find_committed_paths(), len(corrections)))
            raise
    return summary


def get_findings_paths(findings: Findings) -> list[StrPath]:
    """Return a list with the path of `findings`, or an empty list if they are not read from a file."""
    return [findings] if isinstance(findings, str | os.PathLike) else []


def load_decisions(findings: Findings) -> Iterable[Decision]:
    """Return one validated `Decision` for each of `findings`."""
    if isinstance(findings, str | os.PathLike):
        return read_decisions(findings)
    return parse_decisions(
        finding.to_dict() if isinstance(finding, Finding) else finding for finding in findings
    )


def _spool_if_pipe(path: StrPath, stack: ExitStack) -> StrPath:
    """Return a path from which the input can be read twice: once to check it and once to copy it."""
    if path != STDIN and (Path(path).is_file() or not Path(path).exists()):
        return path
    spool_path = Path(stack.enter_context(TemporaryDirectory()), "input")
    with open_named_writer(spool_path, spool_path) as stream:
        stream.writelines(read_byte_chunks(path))
    return spool_path


def _index_by_line(decisions: Iterable[Decision], summary: ApplySummary) -> dict[int, Decision]:
    decision_by_line: dict[int, Decision] = {}
    for decision in decisions:
        if decision.suggestion is None:
            summary.undecided += 1
            continue
        earlier = decision_by_line.setdefault(decision.line, decision)
        if (earlier.form, earlier.suggestion) != (decision.form, decision.suggestion):
            raise LexlemError(
                f"{decision.location}: the suggestion for {_quote_text(decision.form)} at line "
                f"{decision.line} is {_quote_text(decision.suggestion)}, but {earlier.location} makes that "
                f"line {_quote_text(earlier.suggestion)}; nothing was written"
            )
    return decision_by_line


def _compute_edits(
    path: StrPath, decisions: Iterable[Decision], encoding: str, summary: ApplySummary
) -> dict[int, FieldEdit]:
    """Return {line number: edit} for the `decisions` that change a lemma, and count all in `summary`."""
    pending = _index_by_line(decisions, summary)
    edits = {}
    for sentence in read_sentences(path, encoding):
        line_numbers = range(sentence.first_line, sentence.first_line + len(sentence.rows))
        if pending.keys().isdisjoint(line_numbers):
            continue
        word_rows, forms = sentence.merge_goeswith_words()  # An audit joins the parts of a `goeswith` word.
        form_by_row_id = dict(zip(map(id, word_rows), forms, strict=True))
        column_index = sentence.get_column_index("LEMMA")
        for line_number, row in zip(line_numbers, sentence.rows, strict=True):
            if line_number not in pending or id(row) not in form_by_row_id:
                continue
            decision = pending.pop(line_number)
            form, lemma = normalize_text(form_by_row_id[id(row)]), normalize_text(row[column_index])
            if form != decision.form or lemma not in (decision.lemma, decision.suggestion):
                raise _build_mismatch_error(
                    decision, f"has {_quote_text(form)} with the lemma {_quote_text(lemma)}"
                )
            if lemma == decision.suggestion:
                summary.unchanged += 1
            else:
                edits[line_number] = FieldEdit(column_index, str(decision.suggestion))
    if pending:
        raise _build_mismatch_error(pending[min(pending)], "is not a word")
    summary.changed += len(edits)
    return edits


def _check_existing_output(correction: _Correction, encoding: str) -> None:
    """Raise `LexlemError` if the output exists, is not empty, and differs from what would be written."""
    input_path, edits, output_path = correction
    if not Path(output_path).is_file() or not Path(output_path).stat().st_size:
        return
    expected_digest = _hash_chunks(splice_fields(input_path, edits, encoding))
    with suppress(LexlemError):  # A file that cannot be decompressed differs too.
        if _hash_chunks(read_byte_chunks(output_path)) == expected_digest:
            return
    raise LexlemError(
        f"{output_path} exists with other content, and would be overwritten; "
        f"move it, or pass {format_option('force', True)} to replace it"
    )


def _hash_chunks(chunks: Iterable[bytes]) -> bytes:
    hasher = hashlib.sha256()
    for chunk in chunks:
        hasher.update(chunk)
    return hasher.digest()


def _format_progress(written_paths: list[StrPath], file_count: int) -> str:
    if not written_paths:
        return "No file was written."
    return (
        f"{len(written_paths):,} of {file_count:,} files were written, up to and including "
        f"{written_paths[-1]}. Run again to write the others."
    )


def _build_mismatch_error(decision: Decision, line_description: str) -> InputError:
    message = (
        f"this line {line_description}, but the finding ({decision.location}) is for "
        f"{_quote_text(decision.form)} with the lemma {_quote_text(decision.lemma)}; nothing was written. "
        "If the file has changed, audit it again"
    )
    return InputError(decision.file, decision.line, message)


def _quote_text(text: str | None) -> str:
    return repr(str(text)[:_MAX_QUOTED_LENGTH])
