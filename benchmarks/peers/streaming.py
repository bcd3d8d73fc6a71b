"""A minimal CoNLL-U filter, which adds as little time as possible to that of a peer lemmatizer.

It reads only the benchmark's files, which have no comments, ranges or empty nodes.
"""

import sys
from collections.abc import Callable, Iterable


def fill_lemmas(lemmatize: Callable[[list[str]], Iterable[str]]) -> None:
    """Copy standard input to standard output, with the lemmas that `lemmatize` gives each sentence."""
    rows: list[list[str]] = []
    for line in sys.stdin:
        if line != "\n":
            rows.append(line.split("\t", 3))
            continue
        for row, lemma in zip(rows, lemmatize([row[1] for row in rows]), strict=True):
            row[2] = lemma
        sys.stdout.write("".join(map("\t".join, rows)) + "\n")
        rows = []
