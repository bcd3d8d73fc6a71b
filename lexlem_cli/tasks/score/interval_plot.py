"""Plots the confidence intervals of a paired bootstrap. Importing this module imports matplotlib."""

from matplotlib.axes import Axes

from lexlem_cli.formats.plots import format_label, open_figure
from lexlem_cli.streams.paths import StrPath
from lexlem_cli.tasks.score.comparison import Comparison, Interval


def plot_intervals(comparison: Comparison, path: StrPath) -> None:
    """Save to `path` a plot of each system's accuracy, beside its difference from the next system.

    The second panel shows the test: a difference can be significant although the accuracy intervals overlap.
    """
    systems = comparison.rank_systems()
    labels = [format_label(system.name) for system in systems]
    size = (7.5 + 0.09 * max(map(len, labels)), 1.2 + 0.5 * len(systems))
    with open_figure(path, size) as figure:
        accuracy_axes, difference_axes = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
        for row, system in enumerate(systems):
            _draw_interval(accuracy_axes, row, system.accuracy, system.interval, "tab:blue")
        for row, pair in enumerate(comparison.get_adjacent_pairs()):
            color = "tab:blue" if pair.significant else "gray"
            _draw_interval(difference_axes, row + 0.5, pair.difference, pair.interval, color)
        difference_axes.axvline(0, color="black", linewidth=0.8)
        difference_axes.tick_params(left=False)
        accuracy_axes.set_yticks(range(len(systems)), labels)
        accuracy_axes.set_ylim(len(systems) - 0.5, -0.7)
        accuracy_axes.set_xlabel("Accuracy (%)")
        difference_axes.set_xlabel("Lead over the next system (points)")
        for axes in (accuracy_axes, difference_axes):
            axes.grid(axis="x", alpha=0.3)
            axes.margins(x=0.1)
            axes.ticklabel_format(axis="x", useOffset=False)
        figure.suptitle(f"{100 * comparison.level:g}% intervals from {comparison.samples:,} paired resamples")


def _draw_interval(axes: Axes, row: float, value: float, interval: Interval, color: str) -> None:
    axes.plot(interval, (row, row), color=color, marker="|", markersize=8)
    axes.plot(value, row, color=color, marker="o")
    axes.annotate(f"{value:.2f}", (value, row), xytext=(0, 7), textcoords="offset points", ha="center")
