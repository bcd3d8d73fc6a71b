"""Saving figures."""

import inspect

import pytest

from lexlem_cli.formats.plots import open_figure


@pytest.mark.parametrize(("name", "magic_bytes"), [("plot.PNG", b"\x89PNG"), ("plot.pdf", b"%PDF")])
def test_figure_is_saved_atomically(tmp_path, name, magic_bytes):
    with open_figure(tmp_path / name, (2, 2)) as figure:
        figure.suptitle("first")
    saved_bytes = (tmp_path / name).read_bytes()
    assert saved_bytes.startswith(magic_bytes)
    with pytest.raises(ValueError, match="oops"), open_figure(tmp_path / name, (2, 2)) as figure:
        figure.suptitle(r"$\oops$", parse_math=True)  # Raises only when the figure is saved.
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [saved_bytes]


def test_signature_can_be_inspected():
    assert list(inspect.signature(open_figure).parameters) == ["path", "size"]
