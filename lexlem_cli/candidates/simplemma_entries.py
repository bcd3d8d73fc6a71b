"""Looks forms up in one of simplemma's dictionaries without loading all of it.

A dictionary is a stream of sorted, front-coded entries, which takes seconds and hundreds of megabytes to
decode. An index of restart points, which the model stores, lets a lookup decode one block instead.
"""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Set
from functools import lru_cache
from itertools import islice

from simplemma.strategies.dictionaries import frontcode

from lexlem_cli.core.spelling import get_common_prefix_length

_BLOCK_SIZE = 32  # entries
_MAX_CACHED_BLOCK_COUNT = 8192
_MAX_CACHED_FORM_COUNT = 16_384
_NEIGHBOR_WINDOW = 5  # entries on each side


def build_block_index(stream: bytes) -> bytes:
    """Return a line for each block of `stream`: its first entry, and the offset of the entry after that."""
    _, _, start = frontcode._read_header(stream)
    records = frontcode._iter_records(stream, start)
    lines = []
    while block := list(islice(records, _BLOCK_SIZE)):
        lines.append(b"%b\t%b\t%d" % (*block[0][1:], block[1][0] if len(block) > 1 else len(stream)))
    return b"\n".join(lines)


class DictionaryEntries(Mapping[str, str]):
    """Maps a form to its one lemma. `block_index` is the result of `build_block_index(stream)`."""

    def __init__(self, stream: bytes, block_index: bytes) -> None:
        is_reversed, self._entry_count, self._start = frontcode._read_header(stream)
        self._step = -1 if is_reversed else 1  # A language that inflects by prefixes is sorted by suffix.
        self._stream = stream
        self.hidden_forms: Set[str] = frozenset()  # `get` does not find these.
        self._lines = block_index.split(b"\n")
        # Candidate generation and feature extraction ask about the same forms in turn.
        self.find_neighbor_lemmas = lru_cache(_MAX_CACHED_FORM_COUNT)(self._find_neighbor_lemmas)
        self._get_block = lru_cache(_MAX_CACHED_BLOCK_COUNT)(self._decode_block)

    def __len__(self) -> int:
        return self._entry_count

    def __iter__(self) -> Iterator[str]:
        return (form for form, _ in self.iter_entries())

    def __getitem__(self, form: str) -> str:
        if (lemma := self.get(form)) is None:
            raise KeyError(form)
        return lemma

    def get(self, form: str, default: None = None) -> str | None:  # type: ignore[override]
        key = form.encode()[:: self._step]
        lemma = self._get_block(self._find_block(key)).get(key)
        return default if lemma is None or form in self.hidden_forms else self._decode(lemma)

    def iter_entries(self) -> Iterator[tuple[str, str]]:
        """Yield every form with its lemma."""
        step = self._step
        for _, form, lemma in frontcode._iter_records(self._stream, self._start):
            yield form[::step].decode(), lemma[::step].decode()

    def _find_neighbor_lemmas(self, form: str) -> dict[str, int]:
        """Return the lemmas of the other entries that sort next to `form`.

        Each maps to the number of letters of `form` that the closest of its entries does not share.
        """
        step, key = self._step, form.encode()[:: self._step]
        block_index = self._find_block(key)
        entries = list(self._get_block(block_index).items())
        index = bisect_right(entries, (key,))
        if index < _NEIGHBOR_WINDOW and block_index:
            entries, index = [*self._get_block(block_index - 1).items(), *entries], index + _BLOCK_SIZE
        elif index + _NEIGHBOR_WINDOW >= len(entries) and block_index + 1 < len(self._lines):
            entries += self._get_block(block_index + 1).items()
        preceding = entries[max(index - _NEIGHBOR_WINDOW, 0) : index]
        following = [entry for entry in entries[index : index + _NEIGHBOR_WINDOW + 1] if entry[0] != key]
        distances: dict[str, int] = {}
        for side in (preceding, reversed(following)):
            for stored_lemma, neighbor in {lemma: neighbor for neighbor, lemma in side}.items():
                shared_length = get_common_prefix_length(form[::step], self._decode(neighbor)[::step])
                lemma = self._decode(stored_lemma)
                distances[lemma] = min(len(form) - shared_length, distances.get(lemma, len(form)))
        return distances

    def _find_block(self, key: bytes) -> int:
        return max(bisect_right(self._lines, key + b"\n") - 1, 0)  # "\n" sorts just after the line's "\t".

    def _decode(self, stored_text: bytes) -> str:
        return stored_text[:: self._step].decode()

    def _decode_block(self, block_index: int) -> dict[bytes, bytes]:
        first_key, first_lemma, offset = self._lines[block_index].split(b"\t")
        records = frontcode._iter_records(self._stream, int(offset), first_key, first_lemma)
        return {first_key: first_lemma} | {key: lemma for _, key, lemma in islice(records, _BLOCK_SIZE - 1)}
