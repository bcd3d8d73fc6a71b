"""Saves matplotlib figures without a display. Labels are plain text, never parsed as math or TeX."""

# Keeps `inspect.signature` working, although matplotlib is imported only when a figure is drawn.
from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexlem_cli.core.errors import LexlemError
from lexlem_cli.streams.paths import StrPath
from lexlem_cli.streams.writing import open_atomic_output

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The date is omitted, so that equal plots give identical files.
_METADATA: dict[str, dict[str, Any]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_DOTS_PER_INCH = 150
_MAX_LABEL_LENGTH = 60


def get_plot_format(path: StrPath) -> str:
    """Return the image format that the extension of `path` names. Call it early, to validate `path`."""
    extension = Path(path).suffix.lower().removeprefix(".")
    if extension not in _METADATA:
        raise LexlemError(f"cannot plot to {path}: the name must end in .png, .svg or .pdf")
    return extension


@contextmanager
def open_figure(path: StrPath, size: tuple[float, float]) -> Iterator[Figure]:
    """Yield a figure of `size` (width, height) inches, and save it to `path` unless the block raises."""
    file_format = get_plot_format(path)
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    plain_text_context = rc_context(
        {
            "text.parse_math": False,
            "text.usetex": False,
            "axes.formatter.use_mathtext": False,
            "svg.hashsalt": "lexlem",  # otherwise the ids in an SVG are random
        }
    )
    with plain_text_context, warnings.catch_warnings():
        # Glyphs that the font lacks are drawn as boxes, so the warning adds no information.
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from|Matplotlib currently does not support")
        figure = Figure(figsize=size, layout="constrained")
        yield figure
        with open_atomic_output(path) as stream:
            figure.savefig(stream, format=file_format, dpi=_DOTS_PER_INCH, metadata=_METADATA[file_format])


def format_label(text: str) -> str:
    """Return `text` with unprintable characters replaced, and shortened in the middle if it is too long."""
    if len(text) > _MAX_LABEL_LENGTH:
        half_length = _MAX_LABEL_LENGTH // 2
        text = f"{text[: half_length - 1]}…{text[-half_length:]}"
    return "".join(character if character.isprintable() else "\ufffd" for character in text)
