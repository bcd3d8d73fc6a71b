"""Converts the generator's inputs and outputs to symbol IDs and back.

The network sees only lower case. A lemma's case is one symbol before its characters, so the decoder cannot
put a capital at a wrong position.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from lexlem_cli.core.records import BLANK, Tag
from lexlem_cli.core.spelling import capitalize, get_case_pattern, lower, transfer_case

PAD, START, END, SEPARATOR, LOWER_CASE, FORM_CASE, CAPITALIZED, FIRST_OOV_ID = range(8)
# An out-of-vocabulary (OOV) character gets a temporary ID within its query, so that the decoder can copy it.
OOV_ID_COUNT = 24
FIRST_CHARACTER_ID = FIRST_OOV_ID + OOV_ID_COUNT

_RESERVED_SYMBOLS = ["", "<s>", "</s>", "|", "<lower>", "<as form>", "<capital>", *["?"] * OOV_ID_COUNT]
_MAX_CANDIDATE_SYMBOL_COUNT = 80
_MAX_CHARACTER_COUNT = 1000
_MIN_CHARACTER_FREQUENCY = 3


class Query(NamedTuple):
    """The generator's input for one word."""

    form: str
    tag: Tag
    candidates: tuple[str, ...]


class EncodedQuery(NamedTuple):
    """The inputs of the two encoders."""

    form_ids: list[int]  # the form's characters, followed by its case and tag labels
    candidate_ids: list[int]
    oov_ids: dict[str, int]  # the temporary ID of each OOV character


class Vocabulary:
    """The symbols of one generator, in ID order: reserved symbols, `characters`, then `labels`."""

    def __init__(self, characters: str, labels: list[str]) -> None:
        self.characters = characters
        self.labels = labels  # UPOS tags, features and case patterns, which occur only in the input
        self.symbols = [*_RESERVED_SYMBOLS, *characters, *labels]
        self.output_size = FIRST_CHARACTER_ID + len(characters)
        self._character_ids = {
            character: symbol_id for symbol_id, character in enumerate(characters, FIRST_CHARACTER_ID)
        }
        self._label_ids = {label: symbol_id for symbol_id, label in enumerate(labels, self.output_size)}

    @classmethod
    def from_examples(cls, examples: Iterable[tuple[Query, str]]) -> Self:
        """Collect the frequent characters and all labels of `examples`, which are (query, lemma) pairs."""
        character_counts: Counter[str] = Counter()
        labels: set[str] = set()
        for query, lemma in examples:
            character_counts.update(lower(query.form + lemma))
            labels.update(_extract_labels(query))
        characters = [
            character
            for character, count in character_counts.most_common(_MAX_CHARACTER_COUNT)
            if count >= _MIN_CHARACTER_FREQUENCY
        ]
        return cls("".join(sorted(characters)), sorted(labels))

    def encode_query(self, query: Query) -> EncodedQuery:
        """Return the symbol IDs of `query`. Unknown labels and excess candidates are dropped."""
        oov_ids: dict[str, int] = {}
        label_ids = [self._label_ids[label] for label in _extract_labels(query) if label in self._label_ids]
        form_ids = [START, *self._encode_text(query.form, oov_ids), *label_ids, END]
        candidate_ids = [START]
        for candidate in dict.fromkeys(map(lower, query.candidates)):
            if len(candidate_ids) < _MAX_CANDIDATE_SYMBOL_COUNT:
                candidate_ids += [*self._encode_text(candidate, oov_ids), SEPARATOR]
        return EncodedQuery(form_ids, [*candidate_ids, END], oov_ids)

    def encode_lemma(self, lemma: str, form: str, oov_ids: dict[str, int]) -> list[int]:
        """Return the decoder's target: a case symbol, characters and `END`. This may add to `oov_ids`."""
        lower_lemma = lower(lemma)
        if lemma == lower_lemma:
            case_id = LOWER_CASE
        elif transfer_case(lower_lemma, form) != lemma == capitalize(lower_lemma):
            case_id = CAPITALIZED
        else:
            case_id = FORM_CASE
        return [case_id, *self._encode_text(lower_lemma, oov_ids), END]

    def decode_lemma(self, symbol_ids: Sequence[int], form: str, oov_ids: dict[str, int]) -> str:
        """Invert `encode_lemma`. Return "" if `END` is missing or a reserved symbol is inside the lemma."""
        if END not in symbol_ids:
            return ""
        case_id, *character_ids = symbol_ids[: symbol_ids.index(END)] or [PAD]
        assigned_ids = oov_ids.values()
        if any(
            symbol_id < FIRST_CHARACTER_ID and symbol_id not in assigned_ids for symbol_id in character_ids
        ):
            return ""
        lower_lemma = "".join(self.get_symbols(character_ids, oov_ids))
        if case_id == FORM_CASE:
            return transfer_case(lower_lemma, form)
        return capitalize(lower_lemma) if case_id == CAPITALIZED else lower_lemma

    def get_symbols(self, symbol_ids: Iterable[int], oov_ids: dict[str, int]) -> list[str]:
        """Return the character, label or display name of each of `symbol_ids`."""
        oov_characters = {symbol_id: character for character, symbol_id in oov_ids.items()}
        return [oov_characters.get(symbol_id) or self.symbols[symbol_id] for symbol_id in symbol_ids]

    def _encode_text(self, text: str, oov_ids: dict[str, int]) -> list[int]:
        return [
            self._character_ids.get(character) or _assign_oov_id(character, oov_ids)
            for character in lower(text)
        ]


def _assign_oov_id(character: str, oov_ids: dict[str, int]) -> int:
    """Return the temporary ID of `character`, or `SEPARATOR` if all temporary IDs are in use."""
    if character not in oov_ids and len(oov_ids) < OOV_ID_COUNT:
        oov_ids[character] = FIRST_OOV_ID + len(oov_ids)
    return oov_ids.get(character, SEPARATOR)


def _extract_labels(query: Query) -> list[str]:
    labels = [f"<{get_case_pattern(query.form)}>", query.tag.upos, *sorted(query.tag.feats.split("|"))]
    return [label for label in dict.fromkeys(labels) if label != BLANK]
