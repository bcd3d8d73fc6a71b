"""Draws the generator's two attention heat maps."""

from lexlem_cli.architectures.generator.generator import AttentionMaps
from lexlem_cli.formats.plots import format_label, open_figure
from lexlem_cli.streams.paths import StrPath

_CELL_INCHES = 0.24
_MARGIN_INCHES = 2.2
_CAPTION_INCHES = 0.5


def plot_attention(maps: AttentionMaps, title: str, path: StrPath, caption: str = "") -> None:
    """Save a plot of `maps` to `path`, with `title` above it and `caption` below it."""
    panels = [
        ("form and tags", maps.form_symbols, maps.form_weights),
        ("candidates", maps.candidate_symbols, maps.candidate_weights),
    ]
    column_counts = [max(len(symbols), 4) for _, symbols, _ in panels]
    width = _MARGIN_INCHES + _CELL_INCHES * sum(column_counts)
    height = _MARGIN_INCHES + _CELL_INCHES * len(maps.lemma_symbols) + (_CAPTION_INCHES if caption else 0)
    with open_figure(path, (width, height)) as figure:
        panel_axes = figure.subplots(1, 2, sharey=True, width_ratios=column_counts)
        for axes, (panel_title, symbols, weights) in zip(panel_axes, panels, strict=True):
            image = axes.imshow(weights, cmap="Blues", vmin=0, vmax=1, aspect="auto")
            axes.set_title(panel_title)
            axes.set_yticks(range(len(maps.lemma_symbols)), map(format_label, maps.lemma_symbols))
            axes.set_xticks(range(len(symbols)), map(format_label, symbols))
            for label, symbol in zip(axes.get_xticklabels(), symbols, strict=True):
                label.set_rotation(90 if len(symbol) > 1 else 0)
        panel_axes[0].set_ylabel("lemma")
        figure.colorbar(image, ax=panel_axes, label="attention", pad=0.01)
        figure.suptitle(format_label(title))
        if caption:
            figure.supxlabel("\n".join(map(format_label, caption.splitlines())), fontsize="small")
