"""The `evaluate` command."""

import click

from lexlem_cli.commands.options import (
    INPUT_FILE,
    candidates_option,
    encoding_option,
    ignore_case_option,
    ignore_marks_option,
    json_option,
    model_option,
)
from lexlem_cli.commands.terminal import print_json, print_table, warn_of_analyser_failures
from lexlem_cli.streams.paths import STDOUT
from lexlem_cli.tasks.score import evaluation
from lexlem_cli.tasks.score.breakdowns import AmbiguityScores, Score
from lexlem_cli.tasks.score.evaluation import DEFAULT_CONFUSION_COUNT, Confusion, Evaluation

_SCORE_HEADERS = ("accuracy", "correct", "words")
_MAX_CELL_LENGTH = 60


@click.command()
@click.argument("system", type=INPUT_FILE)
@click.argument("gold", type=INPUT_FILE)
@click.option(
    "--train",
    multiple=True,
    type=INPUT_FILE,
    help="The system's training file, used to score seen and unseen words separately. Can be repeated.",
)
@model_option
@candidates_option
@click.option(
    "--confusions",
    type=click.IntRange(0),
    default=DEFAULT_CONFUSION_COUNT,
    help="Number of most frequent (predicted, gold) lemma pairs to list among the errors.",
)
@click.option(
    "--errors",
    type=click.Path(allow_dash=True, readable=False),
    metavar="FILE",
    help="Write each wrong word, with its gold lemma, error class and sentence, to this TSV file. "
    "With -, print the TSV instead of the report.",
)
@ignore_marks_option
@ignore_case_option
@encoding_option
@json_option
def evaluate(
    system: str,
    gold: str,
    train: tuple[str, ...],
    model: str | None,
    candidates: tuple[str, ...],
    confusions: int,
    errors: str | None,
    ignore_marks: bool,
    ignore_case: bool,
    encoding: str,
    as_json: bool,
) -> None:
    """Score a file's lemmas against a gold file.

    SYSTEM and GOLD are CoNLL-U files with the same text, which they may tokenize differently. Either may be
    - for standard input. The scores are those of the official UD scorer. With -m, words are also grouped by
    whether the model was trained on them, and by their number of candidate lemmas.

    In the example, --ignore-tags hides the gold UPOS and FEATS from the model.

    \b
    lexlem predict --ignore-tags gold.conllu | lexlem evaluate - gold.conllu
    """
    if as_json and errors == STDOUT:
        raise click.UsageError("--json and --errors - both write to standard output; give --errors a file")
    result = evaluation.evaluate(
        system,
        gold,
        train=train,
        model=model,
        candidates=candidates,
        confusions=confusions,
        errors=errors,
        ignore_marks=ignore_marks,
        ignore_case=ignore_case,
        encoding=encoding,
    )
    if as_json:
        print_json(result)
    elif errors != STDOUT:
        _print_report(result)
    warn_of_analyser_failures(result.analyser_failures)


def _print_report(result: Evaluation) -> None:
    summary_rows = [("All words", *_format_score(Score(result.words, result.correct, result.accuracy)))]
    if result.seen and result.unseen:
        summary_rows += [("Seen in training", *_format_score(result.seen))]
        summary_rows += [("Unseen", *_format_score(result.unseen))]
    summary_rows += [("Ignoring marks", _format_percentage(result.ignoring_marks), "", "")]
    summary_rows += [("Ignoring case", _format_percentage(result.ignoring_case), "", "")]
    title = "Lemmas" + "".join(f", ignoring {name}" for name in result.ignored)
    print_table(title, ["", *_SCORE_HEADERS], summary_rows, right_aligned_columns=[1, 2, 3])
    if result.unannotated:
        click.echo(f"Words whose gold lemma is _ count as right: {result.unannotated:,} of them.\n")
    metrics = result.precision, result.recall, result.f1
    level_rows = [
        (level.capitalize(), *(_format_percentage(getattr(metric, level)) for metric in metrics))
        for level in vars(result.f1)
    ]
    print_table(
        "Aligned by characters",
        ["", "precision", "recall", "F1"],
        level_rows,
        right_aligned_columns=[1, 2, 3],
    )
    if result.unaligned:
        click.echo(
            f"Gold words that are tokenized differently count as wrong: {result.unaligned:,} of them.\n"
        )
    if result.by_candidates:
        _print_ambiguity_scores(result.by_candidates)
    upos_rows = [(_truncate_text(upos), *_format_score(score)) for upos, score in result.by_upos.items()]
    print_table("By gold UPOS", ["", *_SCORE_HEADERS], upos_rows, right_aligned_columns=[1, 2, 3])
    if error_count := sum(result.error_classes.values()):
        class_rows = [
            (name.replace("_", " "), f"{count:,}", f"{count / error_count:.1%}")
            for name, count in result.error_classes.items()
        ]
        print_table("Error classes", ["", "errors", "share"], class_rows, right_aligned_columns=[1, 2])
    if result.confusions:
        headers = ["predicted", "gold", "errors", "class"]
        print_table(
            "Commonest confusions",
            headers,
            [*map(_format_confusion, result.confusions)],
            right_aligned_columns=[2],
        )


def _print_ambiguity_scores(scores: AmbiguityScores) -> None:
    rows = [
        (name, *_format_score(score), _format_percentage(score.random), _format_percentage(score.perfect))
        for name, score in {"None": scores.none, "One": scores.one, "Several": scores.several}.items()
    ]
    headers = ["", *_SCORE_HEADERS, "random choice", "perfect choice"]
    print_table("By number of candidates", headers, rows, right_aligned_columns=range(1, 6))
    accuracy = _format_percentage(scores.assuming_unambiguous_right)
    click.echo(f"If every word without several candidates were right, accuracy would be {accuracy}.\n")


def _format_confusion(confusion: Confusion) -> tuple[str, ...]:
    lemmas = map(_truncate_text, (confusion.predicted, confusion.gold))
    return *lemmas, f"{confusion.count:,}", confusion.error_class.replace("_", " ")


def _format_score(score: Score) -> tuple[str, str, str]:
    return _format_percentage(score.accuracy), f"{score.correct:,}", f"{score.words:,}"


def _format_percentage(percentage: float | None) -> str:
    return "-" if percentage is None else f"{percentage:.2f}"


def _truncate_text(text: str) -> str:
    return text if len(text) <= _MAX_CELL_LENGTH else f"{text[:_MAX_CELL_LENGTH]}…"
