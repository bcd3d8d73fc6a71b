"""Caches of a source's analyses: in memory during training, and in the model file for frequent forms."""

import zlib
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate, batched

from lexlem_cli.candidates.source import Candidate, Source, remove_guesses
from lexlem_cli.model_file.archive import ModelFile, wrap_load_errors

# The model file's parts for a source, by its name. The index is [first form of each page, page offsets].
_INDEX_PART = "answers/{}.json"
_PAGES_PART = "answers/{}.pages"
_FORMS_PER_PAGE = 256
_LINES_PER_GROUP = 8
_MAX_PAGE_BYTES = 1 << 22


class _SourceWrapper(Source):
    def __init__(self, source: Source) -> None:
        super().__init__(source.name)
        self._source = source
        self.is_exhaustive = source.is_exhaustive
        self.dictionary = source.dictionary


class MemoizedSource(_SourceWrapper):
    """Memoizes the analyses of `source`. The cache is unbounded, so it suits a treebank but not a stream."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._get_candidates = cache(source.get_candidates_safely)
        self._get_entries = cache(source.get_entries)

    def for_form(self, form: str) -> Sequence[Candidate]:
        return self._get_candidates(form)

    def get_entries(self, form: str) -> Sequence[Candidate]:
        return self._get_entries(form)


class PrecomputedSource(_SourceWrapper):
    """Reads the analyses that `file` stores for `source`, and calls `source` for all other forms.

    The analyses are sorted lines in compressed pages. A page is decompressed on first use, so that a short
    run starts quickly.
    """

    def __init__(self, source: Source, file: ModelFile) -> None:
        super().__init__(source)
        self._file = file
        self._first_forms, self._page_offsets = file.read_json(_INDEX_PART.format(source.name))
        self._pages: dict[int, list[bytes]] = {}

    def for_form(self, form: str) -> Sequence[Candidate]:
        stored = self._find_stored_analyses(form)
        return self._source.get_candidates_safely(form) if stored is None else stored

    def get_entries(self, form: str) -> Sequence[Candidate]:
        stored = self._find_stored_analyses(form)
        return self._source.get_entries(form) if stored is None else remove_guesses(stored)

    def _find_stored_analyses(self, form: str) -> list[Candidate] | None:
        page_index = max(bisect_right(self._first_forms, form) - 1, 0)
        groups = self._pages.get(page_index) or self._load_page(page_index)
        prefix = f"\n{form}\t".encode()
        group = groups[bisect_right(groups, prefix + b"\xff") - 1]
        if not (line := group.partition(prefix)[2]):
            return None
        fields = iter(line.partition(b"\n")[0].decode().split("\t"))
        # A form without analyses has one empty field.
        return list(map(Candidate, fields, fields, strict=False))

    def _load_page(self, page_index: int) -> list[bytes]:
        """Return the page in groups of lines. An object for each line would double its memory."""
        with wrap_load_errors(self._file.name):
            start, end = self._page_offsets[page_index : page_index + 2]
            compressed = self._file.parts[_PAGES_PART.format(self.name)][start:end]
            lines = zlib.decompressobj().decompress(compressed, _MAX_PAGE_BYTES).split(b"\n")
        groups = [b"\n%b\n" % b"\n".join(group) for group in batched(lines, _LINES_PER_GROUP, strict=False)]
        self._pages[page_index] = groups
        return groups


def store_analyses(source: Source, forms: Iterable[str], file: ModelFile) -> None:
    """Store the analyses that `source` gives for `forms` in `file`, for `PrecomputedSource`.

    The forms must be normalized, and the source must give the same analyses on every machine.
    """
    lines = [
        form
        + "\t"
        + "\t".join(field for candidate in source.get_candidates_safely(form) for field in candidate)
        for form in sorted(set(forms))
    ]
    starts = range(0, len(lines), _FORMS_PER_PAGE)
    pages = [zlib.compress("\n".join(lines[start : start + _FORMS_PER_PAGE]).encode(), 9) for start in starts]
    first_forms = [lines[start].partition("\t")[0] for start in starts]
    page_offsets = list(accumulate(map(len, pages), initial=0))
    file.write_json(_INDEX_PART.format(source.name), [first_forms, page_offsets])
    file.parts[_PAGES_PART.format(source.name)] = b"".join(pages)


def wrap_with_stored_analyses(source: Source, file: ModelFile) -> Source:
    """Return `source`, wrapped in a `PrecomputedSource` if `file` stores analyses for it."""
    return PrecomputedSource(source, file) if _INDEX_PART.format(source.name) in file.parts else source
