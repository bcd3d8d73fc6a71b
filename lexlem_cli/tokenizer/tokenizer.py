"""The tokenizer: splits texts into paragraphs, sentences and words, with character offsets."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from lexlem_cli.core.arrays import Array
from lexlem_cli.core.errors import LexlemError
from lexlem_cli.core.records import Tokens, estimate_word_count, iter_batches
from lexlem_cli.core.spelling import LIGATURE_PATTERN
from lexlem_cli.formats.paragraphs import split_paragraphs
from lexlem_cli.model_file.archive import ModelFile, wrap_load_errors
from lexlem_cli.model_file.schema import Schema
from lexlem_cli.tokenizer.atoms import (
    PADDING,
    find_atoms,
    hash_words,
    join_paragraphs,
    normalize_form,
)
from lexlem_cli.tokenizer.classifier import (
    ATTRIBUTE_BY_STORED_NAME,
    GAP_TYPE_COUNT,
    HASH_BITS,
    FeatureHasher,
    GapClassifier,
    WordProfiles,
)
from lexlem_cli.tokenizer.escapes import overwrite_escapes
from lexlem_cli.tokenizer.hyphenation import dehyphenate
from lexlem_cli.tokenizer.multiword import Expander
from lexlem_cli.tokenizer.rules import COMMON_ABBREVIATIONS, JOIN, REVISION, SENTENCE, apply_rules

_SETTINGS_PART = "tokenizer/settings.json"
_ARRAYS_PART = "tokenizer/arrays.safetensors"
_EXPANDER_SCHEMA = Schema(
    Expander, words_by_form="listed", clitic_patterns="clitics", known_words="stems", weights="weights"
)
_PROFILES_SCHEMA = Schema(WordProfiles, word_hashes="words", case_buckets="cases", tag_ids="tags")
_WHITE_SPACE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u200b]+")


class _Paragraph(NamedTuple):
    result: Tokens  # of the text that contains the paragraph
    offset: int
    text: str


class Tokenizer:
    """Applies the rules, and then `classifier` and `expander` if given. It is immutable and thread-safe.

    `abbreviations` are words whose full stop does not end a sentence, such as `hr` and `nt`.
    `known_words` is passed to `dehyphenate`.
    """

    def __init__(
        self,
        abbreviations: Collection[str] = (),
        classifier: GapClassifier | None = None,
        expander: Expander | None = None,
        known_words: Collection[str] = (),
    ) -> None:
        self._abbreviations = sorted({*COMMON_ABBREVIATIONS, *abbreviations})
        self.abbreviation_hashes = hash_words(self._abbreviations)
        self._classifier = classifier
        self._expander = expander
        self._known_words = frozenset(known_words)

    @classmethod
    def load(cls, file: ModelFile, abbreviations: Collection[str] = ()) -> Tokenizer:
        """Return the tokenizer stored in `file`, or a rule-based one with `abbreviations` if it has none."""
        if _SETTINGS_PART not in file.parts:
            return cls(abbreviations)
        with wrap_load_errors(file.name):
            settings = file.read_json(_SETTINGS_PART)
            if settings["revision"] not in (1, REVISION):
                raise LexlemError(
                    f"{file.name} has tokenizer revision {settings['revision']}, expected 1 to {REVISION}; "
                    "upgrade lexlem"
                )
            if "features" not in settings:
                return cls(settings["abbreviations"], known_words=settings["spellings"])
            hasher = FeatureHasher(settings["features"])
            file.check_supported_names("tokenizer feature", hasher.attribute_names, ATTRIBUTE_BY_STORED_NAME)
            arrays = safetensors.numpy.load(file.parts[_ARRAYS_PART])
            weights = np.zeros((1 << HASH_BITS, 2), np.int16)
            weights[arrays.pop("rows")] = arrays.pop("weights")
            needs_classifier = arrays.pop("doubtful").reshape(GAP_TYPE_COUNT)
            # Revision 1 does not record which gap types the treebank had evidence for.
            may_change_tokens = arrays.pop("may_change_tokens", needs_classifier).reshape(GAP_TYPE_COUNT)
            profiles = _PROFILES_SCHEMA.load(file, arrays)
            classifier = GapClassifier(
                hasher, profiles, needs_classifier, may_change_tokens, weights, settings["revision"]
            )
            expander = _EXPANDER_SCHEMA.load(file, settings["multiword"]) if settings["multiword"] else None
            return cls(settings["abbreviations"], classifier, expander, settings["spellings"])

    def store(self, file: ModelFile) -> None:
        """Add the tokenizer's parts to `file`."""
        settings: dict[str, object] = {
            "revision": REVISION,
            "abbreviations": self._abbreviations,
            "spellings": sorted(self._known_words),
        }
        if classifier := self._classifier:
            settings |= {
                "revision": classifier.revision,
                "features": classifier.hasher.feature_names,
                "multiword": _EXPANDER_SCHEMA.dump(self._expander) if self._expander else None,
            }
            rows = np.flatnonzero(classifier.weights.any(axis=1)).astype(np.uint32)
            arrays = {
                "rows": rows,
                "weights": classifier.weights[rows],
                "doubtful": classifier.needs_classifier,
                "may_change_tokens": classifier.may_change_tokens,
                **_PROFILES_SCHEMA.dump(classifier.profiles),
            }
            file.parts[_ARRAYS_PART] = safetensors.numpy.save(arrays)
        file.write_json(_SETTINGS_PART, settings)

    def tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        """Return the tokens of each of `texts`, which are documents or blocks of whole paragraphs."""
        results = [Tokens([], [], [], [], [], {}) for _ in texts]
        paragraphs = self._iter_paragraphs(texts, results)
        for batch in iter_batches(paragraphs, lambda paragraph: estimate_word_count(paragraph.text)):
            self._tokenize_paragraphs(batch)
        return results

    def _iter_paragraphs(self, texts: Sequence[str], results: list[Tokens]) -> Iterator[_Paragraph]:
        for text, result in zip(texts, results, strict=True):
            for offset, paragraph in split_paragraphs(text):
                offset += len(paragraph) - len(paragraph := paragraph.lstrip())
                paragraph = overwrite_escapes(paragraph.rstrip())
                if "\n" in paragraph or "\r" in paragraph or "\f" in paragraph or "¬" in paragraph:
                    paragraph = dehyphenate(paragraph, self._known_words)
                if paragraph:
                    yield _Paragraph(result, offset, paragraph)

    def _tokenize_paragraphs(self, paragraphs: list[_Paragraph]) -> None:
        """Append the words of each paragraph to its `result`."""
        text = join_paragraphs([paragraph.text for paragraph in paragraphs])
        atoms = find_atoms(text, self.abbreviation_hashes)
        labels = self._classifier.predict_labels(atoms) if self._classifier else apply_rules(atoms).labels
        is_padding = atoms.symbols == ord("\n")
        labels[1:][is_padding[1:] | is_padding[:-1]] = SENTENCE

        boundaries = (labels != JOIN).nonzero()[0]
        is_token = ~is_padding[boundaries[:-1]]
        first_atoms, last_atoms = boundaries[:-1][is_token], boundaries[1:][is_token] - 1
        starts, ends = atoms.starts[first_atoms], atoms.ends[last_atoms]
        inner_spaces = atoms.starts[atoms.has_space_before & (labels == JOIN)]
        forms = _extract_forms(text, starts, ends, np.append(atoms.invisible_offsets, inner_spaces))
        sentence_starts = np.append(labels[first_atoms] == SENTENCE, True).nonzero()[0]
        sentence_lengths = (sentence_starts[1:] - sentence_starts[:-1]).tolist()

        padded_lengths = (len(paragraph.text) + len(PADDING) for paragraph in paragraphs)
        paragraph_offsets = np.array([*accumulate(padded_lengths, initial=len(PADDING))])
        token_bounds = starts.searchsorted(paragraph_offsets)
        shifts = paragraph_offsets[:-1] - [paragraph.offset for paragraph in paragraphs]
        shifts = shifts.repeat(token_bounds[1:] - token_bounds[:-1])
        text_starts, text_ends = (starts - shifts).tolist(), (ends - shifts).tolist()
        token_spans = pairwise(token_bounds.tolist())
        sentence_spans = pairwise(sentence_starts.searchsorted(token_bounds).tolist())
        for (result, _, _), (start, end), (sentence_start, sentence_end) in zip(
            paragraphs, token_spans, sentence_spans, strict=True
        ):
            if start < end:
                lengths = sentence_lengths[sentence_start:sentence_end]
                result.paragraph_lengths.append(len(lengths))
                columns = forms[start:end], text_starts[start:end], text_ends[start:end]
                if self._expander:
                    _append_expanded_sentences(result, self._expander, *columns, lengths)
                else:
                    _append_words(result, *columns)
                    result.sentence_lengths += lengths


def _extract_forms(text: str, starts: Array, ends: Array, cleanup_offsets: Array) -> list[str]:
    """Return the form of each token. `cleanup_offsets` locates white space and invisible characters."""
    forms = [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    # Ligatures are compatibility characters, and this test is much faster than a search for them.
    is_normalized = unicodedata.is_normalized("NFKC", text)
    if not is_normalized and (ligature_ends := [match.end() for match in LIGATURE_PATTERN.finditer(text)]):
        cleanup_offsets = np.append(cleanup_offsets, ligature_ends)
    if len(cleanup_offsets) and forms:
        for index in set(np.minimum(ends.searchsorted(cleanup_offsets), len(forms) - 1).tolist()):
            forms[index] = _WHITE_SPACE.sub(" ", normalize_form(forms[index]))
    if not is_normalized and not unicodedata.is_normalized("NFC", text):
        return [unicodedata.normalize("NFC", form) for form in forms]
    return forms


def _append_words(result: Tokens, forms: list[str], starts: list[int], ends: list[int]) -> None:
    result.forms += forms
    result.start_offsets += starts
    result.end_offsets += ends


def _append_expanded_sentences(
    result: Tokens,
    expander: Expander,
    forms: list[str],
    starts: list[int],
    ends: list[int],
    sentence_lengths: list[int],
) -> None:
    for start, end in pairwise(accumulate(sentence_lengths, initial=0)):
        previous_word_count, cursor = len(result.forms), start
        for relative_index, words in expander.expand_tokens(forms[start:end]).items():
            index = start + relative_index
            _append_words(result, forms[cursor:index], starts[cursor:index], ends[cursor:index])
            result.multiword_tokens[len(result.forms)] = forms[index], len(words)
            _append_words(result, words, [starts[index]] * len(words), [ends[index]] * len(words))
            cursor = index + 1
        _append_words(result, forms[cursor:end], starts[cursor:end], ends[cursor:end])
        result.sentence_lengths.append(len(result.forms) - previous_word_count)
