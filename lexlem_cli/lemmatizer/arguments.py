"""Validates and converts the arguments of the Python API: lists, generators, NumPy arrays, pandas columns."""

from collections.abc import Iterable, Iterator
from numbers import Real
from typing import Any

from lexlem_cli.core.errors import LexlemError
from lexlem_cli.core.records import BLANK, Batch
from lexlem_cli.formats.blocks import find_length_error

Strings = Iterable[str | None]


def convert_to_string(value: object, parameter: str) -> str:
    """Return `value`, an item of `parameter`, as a string. A missing value gives the empty string."""
    if _is_missing(value):
        return ""
    # pandas reads a cell of digits as a number.
    if isinstance(value, str | Real):
        return str(value)
    raise TypeError(f"each item of {parameter} must be a string, got {type(value).__name__}")


def convert_to_strings(values: Strings | None, parameter: str) -> list[str]:
    """Return `values` as a new list, since a generator may reuse its own. Missing `values` give `[]`."""
    if values is None or _is_missing(values):
        return []
    return [
        value if type(value) is str else convert_to_string(value, parameter)
        for value in iter_items(values, parameter)
    ]


def iter_items(values: Iterable[Any], parameter: str) -> Iterator[Any]:
    """Return `iter(values)`. Reject a string or a table, which would yield its characters or column names."""
    if isinstance(values, str | bytes):
        raise TypeError(f"{parameter} must be a list, got the string {values[:40]!r}")
    if hasattr(values, "columns"):
        raise TypeError(f"{parameter} must be a list, got a {type(values).__name__}; pass one of its columns")
    return iter(values)


def build_sentence_batch(words: Strings | None, upos: Strings | None, feats: Strings | None) -> Batch:
    """Return a batch of one sentence. `upos` and `feats` are each empty or have one tag per word."""
    forms = convert_to_strings(words, "words")
    tag_columns = []
    for parameter, values in (("upos", upos), ("feats", feats)):
        tags = [tag.strip() or BLANK for tag in convert_to_strings(values, parameter)]
        if tags and len(tags) != len(forms):
            raise ValueError(f"len({parameter}) is {len(tags)}, expected len(words) = {len(forms)}")
        tag_columns.append(tags)
    batch = Batch()
    batch.append_sentence(forms, *tag_columns)
    _check_sentence_lengths(batch)
    return batch


def build_untagged_batch(sentences: Iterable[list[str]]) -> Batch:
    """Return a batch of `sentences`, each of which is a list of forms."""
    batch = Batch()
    for forms in sentences:
        batch.append_sentence(forms)
    _check_sentence_lengths(batch)
    return batch


def _check_sentence_lengths(batch: Batch) -> None:
    if message := find_length_error(max(batch.sentence_lengths)):
        raise LexlemError(message)


def _is_missing(value: object) -> bool:
    """Return whether `value` is `None`, NaN or `pandas.NA`. Comparing the last with anything raises."""
    return value is None or type(value).__name__ == "NAType" or (isinstance(value, Real) and value != value)
