"""The `bootstrap` command."""

import click

from lexlem_cli.commands.options import (
    INPUT_FILE,
    encoding_option,
    ignore_case_option,
    ignore_marks_option,
    json_option,
    seed_option,
)
from lexlem_cli.commands.terminal import escape_control_characters, print_json, print_table, print_to_stderr
from lexlem_cli.formats.plots import get_plot_format
from lexlem_cli.streams.writing import check_output_is_not_input
from lexlem_cli.tasks.score.comparison import (
    DEFAULT_LEVEL,
    DEFAULT_SAMPLE_COUNT,
    Comparison,
    Pair,
    SystemScore,
)


@click.command(short_help="Test whether one system is significantly better.")
@click.argument("systems", nargs=-1, required=True, type=INPUT_FILE, metavar="SYSTEM_A SYSTEM_B [MORE]...")
@click.argument("gold", type=INPUT_FILE)
@click.option(
    "--train",
    multiple=True,
    type=INPUT_FILE,
    help="The systems' training file, used to also compare them on unseen words alone. Can be repeated.",
)
@click.option(
    "--samples", default=DEFAULT_SAMPLE_COUNT, help="Number of bootstrap resamples of the sentences."
)
@seed_option
@click.option("--level", default=DEFAULT_LEVEL, help="Confidence level of the intervals, such as 0.95 or 95.")
@click.option("--plot", type=click.Path(), help="Plot the confidence intervals to this PNG, SVG or PDF file.")
@ignore_marks_option
@ignore_case_option
@encoding_option
@json_option
def bootstrap(
    systems: tuple[str, ...],
    gold: str,
    train: tuple[str, ...],
    samples: int,
    seed: int,
    level: float,
    plot: str | None,
    ignore_marks: bool,
    ignore_case: bool,
    encoding: str,
    as_json: bool,
) -> None:
    """Test whether one system's lemmas are significantly better than another's.

    The test is a paired bootstrap over sentences, with two-sided p-values. All files are CoNLL-U, and one may
    be - for standard input. A system whose tokenization differs from GOLD is scored by its lemma F1.

    \b
    lexlem bootstrap new.conllu old.conllu gold.conllu
    """
    from lexlem_cli.tasks.score import resampling

    if plot is not None:
        get_plot_format(plot)
        check_output_is_not_input(plot, [*systems, gold, *train])
    level = level / 100 if level > 1 else level
    result = resampling.bootstrap(
        systems,
        gold,
        train=train,
        samples=samples,
        seed=seed,
        level=level,
        ignore_marks=ignore_marks,
        ignore_case=ignore_case,
        encoding=encoding,
    )
    if train and not result.unseen:
        print_to_stderr("Warning: every word of the gold file is in --train, so there are no unseen words.")
    if plot is not None:
        from lexlem_cli.tasks.score.interval_plot import plot_intervals

        plot_intervals(result, plot)
    if as_json:
        print_json(result)
    else:
        _print_report(result)


def _print_report(result: Comparison) -> None:
    _print_comparison("Paired bootstrap", result)
    if result.unseen:
        _print_comparison("Unseen words", result.unseen)
    click.echo(escape_control_characters(result.conclusion()))


def _print_comparison(title: str, result: Comparison) -> None:
    difference_cells = [*map(_format_difference, result.get_adjacent_pairs()), ()]
    rows = [
        (*_format_system(system), *cells)
        for system, cells in zip(result.rank_systems(), difference_cells, strict=True)
    ]
    interval_header = f"{100 * result.level:g}% interval"
    print_table(
        f"{title}: {result.sentences:,} sentences, {result.words:,} words, "
        f"{result.samples:,} resamples, seed {result.seed}"
        + "".join(f", ignoring {name}" for name in result.ignored),
        ["rank", "system", "accuracy", interval_header, "lead over next", interval_header, "p"],
        rows,
        right_aligned_columns=range(2, 7),
    )


def _format_system(system: SystemScore) -> tuple[str, ...]:
    best_rank, worst_rank = system.best_rank, system.worst_rank
    rank = str(best_rank) if best_rank == worst_rank else f"{best_rank}-{worst_rank}"
    return rank, system.name, f"{system.accuracy:.2f}", "{:.2f} to {:.2f}".format(*system.interval)


def _format_difference(pair: Pair) -> tuple[str, ...]:
    return f"{pair.difference:+.2f}", "{:+.2f} to {:+.2f}".format(*pair.interval), f"{pair.p_value:.2g}"
