"""The content of the test corpus, and a reader of its outputs."""

from helpers import build_conllu

TEXT = build_conllu("cats see dogs")


def read_outputs(directory):
    """Return {relative path: bytes} for every file except the markers."""
    paths = (path for path in directory.rglob("*") if path.is_file() and path.suffix != ".done")
    return {str(path.relative_to(directory)): path.read_bytes() for path in paths}
