"""Renders an audit as one self-contained HTML page, on which its findings are reviewed."""

import json
import unicodedata
from html import escape
from importlib.resources import files
from itertools import chain
from string import Template

from lexlem_cli.core.records import BLANK
from lexlem_cli.tasks.audit.report import CONTEXT_WINDOW_SIZE, Audit, ErrorType, Finding, Occurrence

# They are concatenated in this order into one module.
_SCRIPT_NAMES = ("rows", "matching", "decisions", "transfer", "drawing", "view", "controls")
_MAX_TITLE_FILE_COUNT = 3


def render_page(audit: Audit, model_name: str) -> str:
    """Return the HTML page for `audit`. `model_name` is shown as the model or checker that was used."""
    title = ", ".join(audit.files[:_MAX_TITLE_FILE_COUNT])
    if (omitted_count := len(audit.files) - _MAX_TITLE_FILE_COUNT) > 0:
        title += f" and {omitted_count:,} more"
    marks = " ".join(audit.ignored_marks)
    data = json.dumps(_build_page_data(audit), ensure_ascii=False, separators=(",", ":"))
    return Template(_read_resource("page.html")).substitute(
        files=escape(title),
        words=f"{audit.word_count:,}",
        model=escape(model_name),
        threshold=audit.threshold,
        marks=marks
        and f"The input does not use the marks <code>{escape(marks)}</code>, so they were ignored.",
        classes="".join(f"<option>{error_type.label}</option>" for error_type in ErrorType),
        style=_read_resource("page.css"),
        # With `<` escaped, no input text can close the script element.
        data=data.replace("<", "\\u003c"),
        script="\n".join(_read_resource(f"{name}.js") for name in _SCRIPT_NAMES),
    )


def _read_resource(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _build_page_data(audit: Audit) -> dict[str, object]:
    """Return the data for rows.js. Each string is stored once, and referred to by its index."""
    index_by_file = {file: index for index, file in enumerate(audit.files)}

    def get_key(occurrence: Occurrence) -> tuple[int, int]:
        return index_by_file[occurrence.place.file], occurrence.place.line

    inconsistent_groups = [
        [occurrence for variant in reversed(inconsistency.variants) for occurrence in variant.occurrences]
        for inconsistency in audit.inconsistencies
    ]
    # A word that is in both lists is one occurrence, with one decision.
    occurrence_by_key = {
        get_key(occurrence): occurrence for occurrence in chain(*inconsistent_groups, audit.findings)
    }
    index_by_key = {key: index for index, key in enumerate(sorted(occurrence_by_key))}
    strings = {string for occurrence in occurrence_by_key.values() for string in _get_strings(occurrence)}
    for inconsistency in audit.inconsistencies:
        strings.update((inconsistency.word, inconsistency.criterion))
    id_by_string = {string: index for index, string in enumerate(sorted(strings, key=_get_sort_key))}

    def get_indices(group: list[Occurrence] | list[Finding]) -> list[int]:
        return [index_by_key[get_key(occurrence)] for occurrence in group]

    sentences: list[tuple[int, str | None, str]] = []
    occurrences = []
    previous_sentence = None
    for file_index, line in index_by_key:
        occurrence = occurrence_by_key[file_index, line]
        location = occurrence.place
        if location.sentence is not previous_sentence:
            previous_sentence = location.sentence
            sentences.append((file_index, location.sent_id, "\t".join(location.sentence)))
        confidence = occurrence.confidence if isinstance(occurrence, Finding) else None
        string_ids = map(id_by_string.__getitem__, _get_strings(occurrence))
        occurrences.append([len(sentences) - 1, location.word_index, line, confidence, *string_ids])
    return {
        "fingerprint": audit.fingerprint,
        "language": audit.language,
        "contextWindowSize": CONTEXT_WINDOW_SIZE,
        "files": [
            {
                "name": name,
                "fingerprint": audit.checksums[name].fingerprint,
                "formChecksums": audit.checksums[name].forms.decode(),
                "wordChecksums": audit.checksums[name].words.decode(),
            }
            for name in audit.files
        ],
        "strings": list(id_by_string),
        "sentences": sentences,
        "occurrences": occurrences,
        "suspects": list(map(get_indices, audit.group_findings())),
        "inconsistencies": [
            (id_by_string[inconsistency.word], id_by_string[inconsistency.criterion], get_indices(group))
            for inconsistency, group in zip(audit.inconsistencies, inconsistent_groups, strict=True)
        ],
    }


def _get_strings(occurrence: Occurrence) -> tuple[str, ...]:
    """Return the form, lemma, suggestion, UPOS and error type. A missing value is an empty string."""
    error_type = occurrence.fault.label if isinstance(occurrence, Finding) else ""
    upos = "" if occurrence.upos == BLANK else occurrence.upos
    return occurrence.form, occurrence.lemma, occurrence.suggestion or "", upos, error_type


def _get_sort_key(string: str) -> tuple[str, str]:
    """Return a key for an approximately alphabetical order, which speeds up the page's own collation."""
    return unicodedata.normalize("NFD", string.casefold()), string
