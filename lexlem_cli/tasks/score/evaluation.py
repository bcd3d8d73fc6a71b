"""Computes one system's lemma accuracy and its error breakdowns."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from operator import eq

from lexlem_cli.architectures.registry import load_model
from lexlem_cli.candidates.registry import SourceSpec, to_spec_list
from lexlem_cli.core.errors import LexlemError, format_option
from lexlem_cli.core.records import BLANK
from lexlem_cli.model_file.archive import locate_model
from lexlem_cli.streams.paths import StrPath, to_path_list
from lexlem_cli.streams.writing import check_output_is_not_input
from lexlem_cli.tasks.score.aligner import MatchCounts
from lexlem_cli.tasks.score.alignment import Alignment, NormalizationOptions, check_single_stdin
from lexlem_cli.tasks.score.breakdowns import (
    AccuracyCounter,
    AmbiguityCounter,
    AmbiguityScores,
    ErrorClass,
    Score,
    build_seen_predicate,
    classify_error,
)
from lexlem_cli.tasks.score.error_table import write_error_table

DEFAULT_CONFUSION_COUNT = 10


@dataclass(frozen=True)
class Confusion:
    """A wrong lemma, the gold lemma in its position, and how often the pair occurs."""

    predicted: str
    gold: str
    count: int
    error_class: ErrorClass


@dataclass(frozen=True)
class Levels:
    """One metric (precision, recall or F1) at each level of annotation, in per cent."""

    tokens: float
    sentences: float
    words: float
    lemmas: float


@dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate`. Every accuracy is in per cent of the gold words."""

    accuracy: float
    words: int
    correct: int
    sentences: int
    unannotated: int  # words whose gold lemma is `_`, which count as correct
    ignoring_marks: float
    ignoring_case: float
    seen: Score | None  # `seen` and `unseen` are `None` without `train` or `model`.
    unseen: Score | None
    by_candidates: AmbiguityScores | None  # `None` without `model`
    by_upos: dict[str, Score]  # by gold UPOS, most frequent first
    error_classes: dict[ErrorClass, int]
    confusions: list[Confusion]  # most frequent first
    analyser_failures: int
    unaligned: int  # gold words that the system's tokenization lacks, which count as wrong
    precision: Levels
    recall: Levels
    f1: Levels
    ignored: list[str]  # a subset of "marks" and "case"


def evaluate(
    system: StrPath,
    gold: StrPath,
    *,
    train: StrPath | Iterable[StrPath] = (),
    model: StrPath | None = None,
    candidates: SourceSpec | Iterable[SourceSpec] = (),
    confusions: int = DEFAULT_CONFUSION_COUNT,
    errors: StrPath | None = None,
    ignore_marks: bool = False,
    ignore_case: bool = False,
    encoding: str = "utf-8",
) -> Evaluation:
    """Score the lemmas of the CoNLL-U file `system` against `gold`, as the official UD scorer does.

    The files must have the same text, but may tokenize it differently. A word counts as seen if its form is
    in the `train` files or, without them, in the training data of `model`. `candidates` are the callables
    that `model` was trained with. `confusions` is the maximum number of confusions to return. `errors`
    is the path of a TSV file to write, with one row for each wrong word.
    """
    train, candidates = to_path_list(train), to_spec_list(candidates)
    check_single_stdin([system, gold, *train])
    if candidates and model is None:
        raise LexlemError(
            f"{format_option('candidates')} names the callables of a model, so it requires "
            f"{format_option('model')}"
        )
    if errors is not None:
        model_paths = [] if model is None else [locate_model(model)]
        check_output_is_not_input(errors, [system, gold, *train, *model_paths])
    loaded_model = load_model(model, "cpu", candidates) if model is not None else None
    normalization = NormalizationOptions(ignore_marks, ignore_case)
    is_seen = build_seen_predicate(train, encoding) if train else None
    ambiguity_counter = None
    if loaded_model:
        is_seen = is_seen or loaded_model.has_seen_form
        ambiguity_counter = AmbiguityCounter(
            lambda form: [*map(normalization.normalize_lemma, loaded_model.get_candidate_lemmas(form))]
        )

    upos_counter, seen_counter = AccuracyCounter[str](), AccuracyCounter[bool]()
    error_counts: Counter[tuple[str | None, str]] = Counter()
    gold_count = system_count = unannotated_count = 0
    alignment = Alignment([system], gold, normalization, encoding)
    sentences = alignment if errors is None else write_error_table(alignment, errors, is_seen)
    for sentence, gold_lemmas, (prediction,) in sentences:
        is_correct = list(map(eq, prediction.lemmas, gold_lemmas, strict=True))
        gold_count += len(gold_lemmas)
        system_count += prediction.word_count
        unannotated_count += gold_lemmas.count(BLANK)
        lemma_pairs = zip(prediction.lemmas, gold_lemmas, strict=True)
        error_counts.update(pair for pair in lemma_pairs if pair[0] != pair[1])
        upos_counter.add_words(sentence.get_column("UPOS"), is_correct)
        if is_seen:
            seen_counter.add_words(map(is_seen, sentence.get_column("FORM")), is_correct)
        if ambiguity_counter:
            ambiguity_counter.add_words(sentence.get_column("FORM"), gold_lemmas, is_correct)

    ranked_confusions = _rank_confusions(error_counts)
    class_counts = dict.fromkeys(ErrorClass, 0)
    for confusion in ranked_confusions:
        class_counts[confusion.error_class] += confusion.count
    correct_count = gold_count - error_counts.total()
    aligned_count = correct_count + sum(class_counts.values())
    non_mark_error_count = class_counts[ErrorClass.CASE] + class_counts[ErrorClass.OTHER]
    (aligner,) = alignment.aligners
    level_counts = [
        aligner.token_counts,
        aligner.sentence_counts,
        MatchCounts(gold_count, system_count, aligned_count),
        MatchCounts(gold_count, system_count, correct_count),
    ]
    return Evaluation(
        accuracy=100 * correct_count / gold_count,
        words=gold_count,
        correct=correct_count,
        sentences=aligner.sentence_counts.gold,
        unannotated=unannotated_count,
        ignoring_marks=100 * (aligned_count - non_mark_error_count) / gold_count,
        ignoring_case=100 * (correct_count + class_counts[ErrorClass.CASE]) / gold_count,
        seen=seen_counter.compute_score(True) if is_seen else None,
        unseen=seen_counter.compute_score(False) if is_seen else None,
        by_candidates=ambiguity_counter.compute_scores() if ambiguity_counter else None,
        by_upos=upos_counter.compute_scores(),
        error_classes=class_counts,
        confusions=ranked_confusions[:confusions],
        analyser_failures=sum(source.failure_count for source in loaded_model.sources) if loaded_model else 0,
        unaligned=gold_count - aligned_count,
        precision=Levels(*(100 * counts.matched / counts.system for counts in level_counts)),
        recall=Levels(*(100 * counts.matched / counts.gold for counts in level_counts)),
        f1=Levels(*(200 * counts.matched / (counts.gold + counts.system) for counts in level_counts)),
        ignored=normalization.ignored_names,
    )


def _rank_confusions(error_counts: Counter[tuple[str | None, str]]) -> list[Confusion]:
    return [
        Confusion(predicted, gold, count, error_class)
        for (predicted, gold), count in error_counts.most_common()
        if predicted and (error_class := classify_error(predicted, gold))
    ]
