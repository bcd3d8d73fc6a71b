"""Reads a treebank as training sentences, and splits them into train, dev and folds."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from lexlem_cli.core.errors import LexlemError, format_option
from lexlem_cli.core.records import BLANK, Batch, Tag
from lexlem_cli.core.spelling import MAX_WORD_LENGTH, normalize_text
from lexlem_cli.formats.conllu import GOESWITH, ConlluSentence
from lexlem_cli.formats.inputs import read_sentences
from lexlem_cli.streams.paths import StrPath, get_source_name

_DEV_FRACTION = 0.1
_MAX_DEV_WORD_COUNT = 20_000
_DEV_RANGE_COUNT = 4

type TaggedWord = tuple[str, str, Tag]  # a form, its lemma and its tag


class SurfaceToken(NamedTuple):
    """A token of the original text. `words` has several forms for a multiword token, and otherwise one."""

    form: str
    has_space_after: bool
    words: tuple[str, ...]


class TrainingSentence(NamedTuple):
    """A training sentence. `forms`, `lemmas` and `tags` have one item per syntactic word."""

    forms: list[str]
    lemmas: list[str]  # "" for a word that is not a training target
    tags: list[Tag]
    tokens: Sequence[SurfaceToken] = ()
    typos: Sequence[tuple[int, str]] = ()  # the index and gold lemma of each word with Typo=Yes

    def iter_words(self) -> Iterator[TaggedWord]:
        """Yield the form, lemma and tag of each word."""
        return zip(self.forms, self.lemmas, self.tags, strict=True)


def read_treebank(path: StrPath, encoding: str, *, allow_tags_only: bool = False) -> list[TrainingSentence]:
    """Return the sentences of the CoNLL-U file `path`. It must have lemmas, or tags if `allow_tags_only`."""
    intern_table: dict[Any, Any] = {}
    sentences = [_convert_sentence(sentence, intern_table) for sentence in read_sentences(path, encoding)]
    if not sentences:
        raise LexlemError(f"{get_source_name(path)} has no sentences")
    # The same UPOS on every word, such as `_` or `X`, is a placeholder.
    is_tagged = allow_tags_only and len({tag.upos for sentence in sentences for tag in sentence.tags}) > 1
    if not (is_tagged or has_lemmas(sentences)):
        raise LexlemError(
            f"{get_source_name(path)} has no lemmas: its LEMMA column is all '_'. Only "
            f"{format_option('arch', 'frequency')} and {format_option('arch', 'unsupervised')} "
            "train without them"
        )
    return sentences


def has_lemmas(sentences: Iterable[TrainingSentence]) -> bool:
    """Return whether any word of `sentences` has a lemma other than `_`."""
    return any(lemma not in ("", BLANK) for sentence in sentences for lemma in sentence.lemmas)


def _convert_sentence(sentence: ConlluSentence, intern_table: dict[Any, Any]) -> TrainingSentence:
    forms = [normalize_text(form) for form in sentence.get_column("FORM")]
    tags = list(map(Tag, sentence.get_column("UPOS"), sentence.get_column("FEATS"), strict=True))
    relations = [*sentence.get_column("DEPREL"), BLANK]
    lemmas, typos = [], []
    for index, (form, lemma, tag) in enumerate(zip(forms, sentence.get_column("LEMMA"), tags, strict=True)):
        is_unannotated = lemma == BLANK and form != BLANK
        # The lemma of a misspelt or wrongly split form is that of the corrected word.
        is_misspelt = "Typo=Yes" in tag.feats or GOESWITH in relations[index : index + 2]
        is_too_long = max(len(form), len(lemma)) > MAX_WORD_LENGTH
        lemmas.append("" if is_unannotated or is_misspelt or is_too_long else normalize_text(lemma))
        if "Typo=Yes" in tag.feats and not is_unannotated:
            typos.append((index, normalize_text(lemma)))
    # Interning equal values reduces the memory use of a large treebank.
    columns: list[list[Any]] = [forms, lemmas, tags, list(_iter_surface_tokens(sentence, forms)), typos]
    return TrainingSentence(
        *([intern_table.setdefault(value, value) for value in column] for column in columns)
    )


def _iter_surface_tokens(sentence: ConlluSentence, forms: list[str]) -> Iterator[SurfaceToken]:
    form_column, misc_column = sentence.columns["FORM"], sentence.columns.get("MISC")
    for row, indices in sentence.iter_tokens():
        form = forms[indices[0]] if row is sentence.words[indices[0]] else normalize_text(row[form_column])
        has_space_after = misc_column is None or "SpaceAfter=No" not in row[misc_column]
        yield SurfaceToken(form, has_space_after, tuple(forms[indices.start : indices.stop]))


def split_train_dev(
    sentences: Sequence[TrainingSentence],
) -> tuple[list[TrainingSentence], list[TrainingSentence]]:
    """Return (train, dev). Dev is a few contiguous ranges, so its out-of-vocabulary rate is realistic."""
    labelled_indices = [index for index, sentence in enumerate(sentences) if any(sentence.lemmas)]
    if len(labelled_indices) < 2:
        raise LexlemError(
            f"training needs at least two sentences with lemmas, or a {format_option('dev')} file"
        )
    dev_fraction = min(_DEV_FRACTION, _MAX_DEV_WORD_COUNT / count_words(sentences))
    period = max(len(labelled_indices) // _DEV_RANGE_COUNT, min(len(labelled_indices), 10))
    dev_offset = period - max(1, dev_fraction * period)
    dev_indices = {index for rank, index in enumerate(labelled_indices) if rank % period >= dev_offset}
    return (
        [sentence for index, sentence in enumerate(sentences) if index not in dev_indices],
        [sentence for index, sentence in enumerate(sentences) if index in dev_indices],
    )


def split_folds(sentences: Sequence[TrainingSentence], fold_count: int) -> list[Sequence[TrainingSentence]]:
    """Return up to `fold_count` folds. Each is contiguous, so its out-of-vocabulary rate is realistic."""
    boundaries = dict.fromkeys(len(sentences) * index // fold_count for index in range(fold_count + 1))
    return [sentences[start:end] for start, end in pairwise(boundaries)]


def count_words(sentences: Iterable[TrainingSentence]) -> int:
    """Return the number of syntactic words in `sentences`."""
    return sum(len(sentence.forms) for sentence in sentences)


def build_treebank_batch(sentences: Iterable[TrainingSentence], *, include_tags: bool = False) -> Batch:
    """Return `sentences` as a model's input. With `include_tags`, it has their gold tags as trusted tags."""
    batch = Batch(trust_tags=True)
    for sentence in sentences:
        batch.append_sentence(sentence.forms, *(zip(*sentence.tags, strict=True) if include_tags else ()))
    return batch


def compute_accuracy(predicted_lemmas: Sequence[str], sentences: Iterable[TrainingSentence]) -> float:
    """Return the percentage of correct `predicted_lemmas`, among the words that are training targets."""
    gold_lemmas = (lemma for sentence in sentences for lemma in sentence.lemmas)
    outcome_counts = Counter(
        predicted == gold for predicted, gold in zip(predicted_lemmas, gold_lemmas, strict=True) if gold
    )
    return 100 * outcome_counts[True] / outcome_counts.total()
