"""Candidates from a TSV file of form-lemma pairs. The model file stores the table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from lexlem_cli.candidates.source import Candidate, Source
from lexlem_cli.core.errors import LexlemError
from lexlem_cli.core.spelling import lower, normalize_text
from lexlem_cli.formats.tsv import read_table
from lexlem_cli.streams.paths import StrPath


class TableSource(Source):
    def __init__(self, name: str, entries: dict[str, str]) -> None:
        super().__init__(name)
        # form -> "lemma\ttag\tlemma\ttag...", because strings load from JSON faster than lists.
        self.entries = entries

    @classmethod
    def from_file(cls, path: StrPath) -> Self:
        """Read the table at `path`. Its columns are form, lemma and an optional tag."""
        analyses_by_form: dict[str, dict[str, None]] = {}  # Each value is an ordered set.
        for _, (form, lemma, tag) in read_table(path, ("form", "lemma", "upos")):
            analyses_by_form.setdefault(normalize_text(form), {})[f"{normalize_text(lemma)}\t{tag}"] = None
        if not analyses_by_form:
            raise LexlemError(f"{path} holds no form-lemma pairs")
        return cls(
            Path(path).name, {form: "\t".join(analyses) for form, analyses in analyses_by_form.items()}
        )

    def for_form(self, form: str) -> Sequence[Candidate]:
        # A capital may only mark the start of a sentence, so the lower-case entry applies too.
        spellings = (form, form.capitalize(), lower(form)) if form != lower(form) else (form,)
        entries = filter(None, map(self.entries.get, spellings))
        fields = "\t".join(entries).split("\t")
        return list(dict.fromkeys(map(Candidate, fields[::2], fields[1::2], strict=False)))
