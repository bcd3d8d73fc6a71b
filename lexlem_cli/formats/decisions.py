"""Reads decisions: the findings of an audit, after a reviewer has filtered and edited them."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from lexlem_cli.core.errors import InputError, LexlemError
from lexlem_cli.core.records import BLANK
from lexlem_cli.core.spelling import normalize_text
from lexlem_cli.formats.splicing import read_byte_chunks
from lexlem_cli.streams.paths import StrPath, get_source_name
from lexlem_cli.streams.reading import BYTE_ORDER_MARK

# Skipping these between objects reads JSON lines, indented objects and an array in the same way.
_SEPARATOR_PATTERN = re.compile(rf"[\s\[\],{BYTE_ORDER_MARK}]*")
_LINE_NUMBER_PATTERN = re.compile(r"[1-9][0-9]{0,17}(\.0)?")  # pandas may have converted it to a float.
_DELIMITER_PATTERN = re.compile(r"[\t\n\r]")


class Decision(NamedTuple):
    """An instruction to set the lemma at `line` of `file`, whose word has `form` and `lemma`."""

    file: str  # empty if the finding names none
    line: int
    form: str
    lemma: str
    upos: str
    suggestion: str | None  # the new lemma, or `None` if undecided
    location: str  # of the finding itself, for messages


def read_decisions(path: StrPath) -> Iterator[Decision]:
    """Yield a `Decision` for each JSON object in the file `path`."""
    source = get_source_name(path)
    data = b"".join(read_byte_chunks(path))
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeError:
        raise LexlemError(f"{source}: not UTF-8; save the findings as UTF-8 text") from None
    decoder = json.JSONDecoder()
    line_number, start, end = 1, 0, 0
    while (separator := _SEPARATOR_PATTERN.match(text, end)) and separator.end() < len(text):
        line_number += text.count("\n", start, separator.end())
        start = separator.end()
        if text[start] != "{":
            message = "not a finding; expected a JSON object, as `lexlem audit --jsonl` prints"
            raise InputError(source, line_number, message)
        try:
            finding, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise InputError(source, line_number, f"the finding is not valid JSON ({error})") from None
        yield _parse_decision(finding, f"{source}, line {line_number}")


def parse_decisions(findings: Iterable[Mapping[str, Any]]) -> Iterator[Decision]:
    """Yield a `Decision` for each of `findings`, which have the keys of an audit's JSON objects."""
    return (_parse_decision(finding, f"finding {index + 1}") for index, finding in enumerate(findings))


def _parse_decision(finding: Mapping[str, Any], location: str) -> Decision:
    if missing_keys := [key for key in ("line", "form", "lemma", "suggestion") if key not in finding]:
        raise LexlemError(f"{location}: the finding has no {missing_keys[0]!r}")
    if isinstance(finding["line"], Mapping):
        raise LexlemError(
            f"{location}: field 'line' is an object, expected an integer; "
            'in pandas, export with orient="records"'
        )
    if not _LINE_NUMBER_PATTERN.fullmatch(line := str(finding["line"])):
        raise LexlemError(f"{location}: field 'line' is {line[:20]!r}, which is not a line number")
    file, form, lemma, upos, suggestion = (
        _get_text_field(finding, key, location) for key in ("file", "form", "lemma", "upos", "suggestion")
    )
    if _DELIMITER_PATTERN.search(suggestion.strip()):
        raise LexlemError(
            f"{location}: the suggestion {suggestion[:20]!r} has a tab or a line break, "
            "which a lemma cannot have"
        )
    new_lemma = normalize_text(suggestion) if suggestion.strip() else None
    line_number = int(line.removesuffix(".0"))
    return Decision(
        file, line_number, normalize_text(form), normalize_text(lemma), upos or BLANK, new_lemma, location
    )


def _get_text_field(finding: Mapping[str, Any], key: str, location: str) -> str:
    value = finding.get(key)
    if isinstance(value, str):
        return value
    if value is None or str(value) in ("nan", "<NA>"):  # pandas converts null to these.
        return ""
    # A number is not converted, because 007 would already have lost its zeros.
    raise LexlemError(
        f"{location}: the {key} {str(value)[:20]} is not text; quote it (in pandas, read with dtype=False)"
    )
