"""The detectors of wrong lemmas, which use a lemmatizer, the models of a treebank's folds, or a checker."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lexlem_cli.architectures.checker.model import Checker
from lexlem_cli.architectures.checker.records import Label, is_checkable
from lexlem_cli.architectures.model import Model
from lexlem_cli.candidates.lexicon import get_lemma_key
from lexlem_cli.core.records import Batch, Option, iter_batches
from lexlem_cli.core.spelling import MARKS, lower, normalize_text
from lexlem_cli.lemmatizer.lemmatizer import Lemmatizer
from lexlem_cli.tasks.audit.concordance import Annotation, Concordance, remove_marks
from lexlem_cli.tasks.audit.lemma_usage import LemmaUsage
from lexlem_cli.tasks.audit.report import Audit, ErrorType, Finding

# The input uses a mark if at least this fraction of the words whose predicted lemma has it have it too.
_MIN_MARKED_FRACTION = 0.1
# Applies to lemmas that equal the prediction. Without it, a threshold of 0 would list every word.
_MIN_DOUBTFUL_CONFIDENCE = 0.1


class AnnotatedBatch(NamedTuple):
    """A model's input batch, with the annotations to check."""

    batch: Batch
    offset: int  # the concordance index of the batch's first word
    annotations: dict[int, Annotation]  # by the word's index in the batch


class _Detection(NamedTuple):
    suggestion: str | None
    confidence: float  # the probability that the lemma is wrong
    error_type: ErrorType


class ErrorDetector(ABC):
    """Checks batches whose sentences are in `concordance`, and gives the result through `build_audit`."""

    def __init__(self, threshold: float, language: str = "") -> None:
        self.concordance = Concordance()
        self._language = language
        self._threshold = threshold

    def build_audit(self, files: list[str]) -> Audit:
        """Return the result for all batches so far, which came from the named `files`."""
        findings = [
            Finding(self.concordance.get_location(word_index), form, lemma, upos, *detection)
            for word_index, (form, lemma, upos, _), detection in sorted(
                self._iter_detections(), key=lambda item: (-item[2].confidence, item[0])
            )
        ]
        ignored_marks = self._find_unused_marks()
        return Audit(
            files=files,
            word_count=self.concordance.checked_word_count,
            findings=findings,
            inconsistencies=self.concordance.find_inconsistencies(ignored_marks),
            threshold=self._threshold,
            fingerprint=self.concordance.fingerprint,
            checksums={file: self.concordance.checksums[file] for file in files},
            ignored_marks=ignored_marks,
            language=self._language,
        )

    @abstractmethod
    def _iter_detections(self) -> Iterator[tuple[int, Annotation, _Detection]]:
        """Yield the concordance index, annotation and detection of each word that reaches the threshold."""

    def _find_unused_marks(self) -> str:
        """Return the marks that the model writes and the input does not."""
        return ""


class LemmatizerDetector(ErrorDetector):
    """Reports a lemma to which a lemmatizer gives a low probability in its sentence."""

    def __init__(self, lemmatizer: Lemmatizer, threshold: float) -> None:
        super().__init__(threshold, lemmatizer.info.language)
        self._lemmatizer = lemmatizer
        self._doubtful_threshold = max(threshold, _MIN_DOUBTFUL_CONFIDENCE)
        # These can be scored only at the end, when the unused marks are known.
        self._pending_words: list[tuple[int, Annotation, list[Option]]] = []
        self._predicted_mark_counts: Counter[str] = Counter()
        self._matched_mark_counts: Counter[str] = Counter()  # predicted marks that the input has too

    def check_batch(self, annotated_batch: AnnotatedBatch) -> None:
        """Check the annotations of `annotated_batch`."""
        prediction = self._lemmatizer.predict(annotated_batch.batch, include_n_best=True)
        for index, annotation in annotated_batch.annotations.items():
            word_index = annotated_batch.offset + index
            predicted_lemma, scored_lemmas = prediction.lemmas[index], prediction.n_best[index]
            self.concordance.add_checked_word(word_index, annotation, predicted_lemma)
            if (
                annotation.lemma != predicted_lemma
                or _compute_error_probability(scored_lemmas[0].probability) >= self._doubtful_threshold
            ):
                self._pending_words.append((word_index, annotation, scored_lemmas))
            if not predicted_lemma.isalpha():
                marks = [mark for mark in MARKS if mark in predicted_lemma and mark not in annotation.form]
                self._predicted_mark_counts.update(marks)
                self._matched_mark_counts.update(mark for mark in marks if mark in annotation.lemma)

    def _find_unused_marks(self) -> str:
        return "".join(
            mark
            for mark in MARKS
            if self._matched_mark_counts[mark] < _MIN_MARKED_FRACTION * self._predicted_mark_counts[mark]
        )

    def _iter_detections(self) -> Iterator[tuple[int, Annotation, _Detection]]:
        unused_marks = self._find_unused_marks()
        for word_index, annotation, scored_lemmas in self._pending_words:
            form = annotation.form
            lemma = remove_marks(normalize_text(annotation.lemma), form, unused_marks)
            probabilities: dict[str, float] = {}
            for scored_lemma in scored_lemmas:
                spelling = remove_marks(scored_lemma.lemma, form, unused_marks)
                probabilities[spelling] = probabilities.get(spelling, 0) + scored_lemma.probability
            suggestion = max(probabilities, key=probabilities.__getitem__)
            # A lemma that is not among the candidates gets half of the remaining probability mass.
            remaining_mass = max(0.0, 1 - sum(probabilities.values()))
            confidence = _compute_error_probability(probabilities.get(lemma, remaining_mass / 2))
            if confidence >= (self._doubtful_threshold if suggestion == lemma else self._threshold):
                error_type = _classify_error(self._lemmatizer.model, form, lemma, suggestion)
                yield word_index, annotation, _Detection(suggestion, confidence, error_type)


class FoldDetector(ErrorDetector):
    """Reports a lemma that neither its fold's model nor the rest of the treebank supports."""

    def __init__(self, threshold: float) -> None:
        super().__init__(threshold)
        self._detections: list[tuple[int, Annotation, _Detection]] = []

    def check_fold(
        self, sentences: Iterable[AnnotatedBatch], lemmatizer: Lemmatizer, usage: LemmaUsage
    ) -> None:
        """Check `sentences`, which are one-sentence batches that `lemmatizer` was not trained on."""
        self._language = lemmatizer.info.language
        for word_index, annotation, n_best in _predict_sentences(sentences, lemmatizer):
            lemma, suggestion = normalize_text(annotation.lemma), n_best[0].lemma
            self.concordance.add_checked_word(word_index, annotation, suggestion)
            if lemma != suggestion:
                confidence = _compute_error_probability(usage.estimate_lemma_probability(annotation, n_best))
                if confidence >= self._threshold:
                    error_type = _classify_error(lemmatizer.model, annotation.form, lemma, suggestion)
                    self._detections.append(
                        (word_index, annotation, _Detection(suggestion, confidence, error_type))
                    )

    def _iter_detections(self) -> Iterator[tuple[int, Annotation, _Detection]]:
        return iter(self._detections)


class CheckerDetector(ErrorDetector):
    """Reports a lemma that a checker rejects from the lemma and its UPOS alone."""

    def __init__(self, checker: Checker, threshold: float) -> None:
        super().__init__(threshold)
        self._checker = checker
        self._detection_by_pair: dict[tuple[str, str], _Detection] = {}  # a cache, by lemma and UPOS
        self._detections: list[tuple[int, Annotation, _Detection]] = []

    def check_batch(self, annotated_batch: AnnotatedBatch) -> None:
        """Check the annotations of `annotated_batch`."""
        pair_by_index = {
            index: (lemma, upos)
            for index, (_, lemma, upos, _) in annotated_batch.annotations.items()
            if upos in self._checker.tags and is_checkable(lemma)
        }
        new_pairs = [
            pair for pair in dict.fromkeys(pair_by_index.values()) if pair not in self._detection_by_pair
        ]
        for pair, row in zip(new_pairs, self._checker.probabilities(new_pairs).tolist(), strict=True):
            is_inflected = row[Label.INFLECTED] > row[Label.BAD]
            error_type = ErrorType.LEFT_INFLECTED if is_inflected else ErrorType.BAD_ANALYSIS
            confidence = _compute_error_probability(row[Label.CORRECT])
            self._detection_by_pair[pair] = _Detection(None, confidence, error_type)
        for index, pair in pair_by_index.items():
            word_index, annotation = annotated_batch.offset + index, annotated_batch.annotations[index]
            self.concordance.add_checked_word(word_index, annotation)
            if (detection := self._detection_by_pair[pair]).confidence >= self._threshold:
                self._detections.append((word_index, annotation, detection))

    def _iter_detections(self) -> Iterator[tuple[int, Annotation, _Detection]]:
        return iter(self._detections)


def _predict_sentences(
    sentences: Iterable[AnnotatedBatch], lemmatizer: Lemmatizer
) -> Iterator[tuple[int, Annotation, list[Option]]]:
    """Yield the concordance index, annotation and n-best list of each annotated word of `sentences`."""
    for group in iter_batches(sentences, lambda sentence: len(sentence.batch.forms)):
        batch = Batch()
        for sentence in group:
            batch.append_sentence(sentence.batch.forms, sentence.batch.upos, sentence.batch.feats)
        n_best = lemmatizer.predict(batch, include_n_best=True).n_best
        for sentence, span in zip(group, batch.iter_sentence_slices(), strict=True):
            for index, annotation in sentence.annotations.items():
                yield sentence.offset + index, annotation, n_best[span.start + index]


def _classify_error(model: Model, form: str, lemma: str, suggestion: str) -> ErrorType:
    if lemma == suggestion:
        return ErrorType.DOUBTFUL
    form, key = normalize_text(form), get_lemma_key(lemma)
    # Some tools write a hyphen in place of a compound mark.
    if key.replace("-", "") == get_lemma_key(suggestion).replace("-", ""):
        return ErrorType.MARKS_OR_CASE
    is_unchanged = key == get_lemma_key(form)
    # An analyser may propose any capitalized form as a name, so look up the lowercase form.
    candidates = model.get_candidate_lemmas(lower(form) if is_unchanged else form)
    if key in map(get_lemma_key, candidates):
        return ErrorType.WRONG_IN_CONTEXT
    return ErrorType.LEFT_INFLECTED if is_unchanged else ErrorType.BAD_ANALYSIS


def _compute_error_probability(lemma_probability: float) -> float:
    """Return 1 - `lemma_probability`, rounded so that the threshold, the page and the JSON lines agree."""
    return round(max(0.0, 1 - lemma_probability), 4)
