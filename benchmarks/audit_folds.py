"""Measures how many known errors `lexlem audit --folds` ranks first, and how long it takes.

python benchmarks/audit_folds.py DATA [--treebanks NAME ...] [--seed 2] [--folds 5]
"""

import argparse
import json
import random
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from common import (
    LEXLEM_COMMAND,
    format_markdown_table,
    get_work_path,
    log_progress,
    time_command,
    write_text,
)

from lexlem_cli.candidates.lexicon import get_lemma_key
from lexlem_cli.formats.conllu import STANDARD_COLUMNS, Row, serialize_sentences
from lexlem_cli.formats.inputs import read_sentences

ERROR_KINDS = ("left inflected", "another word's lemma", "typo")
ERROR_COUNT = 100
OLD_RELEASE = "et_edt_2.8"  # Its errors are not planted: they are the lemmas that et_edt has changed.
CUTOFFS = (50, 100, 200)
# Function words are frequent, which would make their errors easy to find.
OPEN_CLASSES = {"ADJ", "ADV", "NOUN", "PROPN", "VERB"}
FORM, LEMMA, UPOS = (STANDARD_COLUMNS[name] for name in ("FORM", "LEMMA", "UPOS"))


class KnownError(NamedTuple):
    kind: str
    gold_lemma: str


def plant_errors(treebank: Path, output: Path, seed: int) -> dict[int, KnownError]:
    """Copy `treebank` to `output` with `ERROR_COUNT` wrong lemmas, and return them by line number."""
    rng = random.Random(seed)
    sentences = list(read_sentences(treebank))
    row_by_line = {
        line: row
        for sentence in sentences
        for line, row in zip(sentence.get_word_line_numbers(), sentence.words, strict=True)
        if row[UPOS] in OPEN_CLASSES and row[FORM].isalpha() and len(row[LEMMA]) > 2
    }
    errors: dict[int, KnownError] = {}
    for line in rng.sample(list(row_by_line), len(row_by_line)):
        row, kind = row_by_line[line], ERROR_KINDS[len(errors) % len(ERROR_KINDS)]
        lemma = generate_wrong_lemma(row, kind, list(row_by_line.values()), rng)
        if get_lemma_key(lemma) != get_lemma_key(row[LEMMA]):
            errors[line], row[LEMMA] = KnownError(kind, row[LEMMA]), lemma
        if len(errors) == ERROR_COUNT:
            break
    write_text([serialize_sentences(sentences)], output)
    return errors


def generate_wrong_lemma(row: Row, kind: str, rows: list[Row], rng: random.Random) -> str:
    """Return a lemma with an error of `kind` for `row`. It may equal the correct lemma."""
    if kind == "left inflected":
        return row[FORM]
    other_lemma = rng.choice([other[LEMMA] for other in rows if other[UPOS] == row[UPOS]])
    if kind == "another word's lemma":
        return other_lemma
    index, letter = rng.randrange(len(row[LEMMA])), rng.choice(other_lemma)
    prefix, suffix = row[LEMMA][:index], row[LEMMA][index:]
    # A deletion, an insertion, a substitution or a transposition.
    return prefix + rng.choice([suffix[1:], letter + suffix, letter + suffix[1:], suffix[1::-1] + suffix[2:]])


def find_release_changes(old_path: Path, new_path: Path) -> dict[int, KnownError]:
    """Return the lemmas of `old_path` that `new_path` has changed, by line number."""
    lemmas_by_forms = {
        tuple(sentence.get_column("FORM")): sentence.get_column("LEMMA")
        for sentence in read_sentences(new_path)
    }
    return {
        line: KnownError("changed", new_lemma)
        for sentence in read_sentences(old_path)
        for line, old_lemma, new_lemma in zip(
            sentence.get_word_line_numbers(),
            sentence.get_column("LEMMA"),
            lemmas_by_forms.get(tuple(sentence.get_column("FORM")), ()),
            strict=False,
        )
        if old_lemma != new_lemma
    }


def measure_audit(path: Path, errors: dict[int, KnownError], *options: object) -> list[object]:
    """Audit `path` with `options`, and return the cells of its table row."""
    output = get_work_path(f"audit/{path.parent.name}-{path.name}.jsonl")
    timing = time_command([*LEXLEM_COMMAND, "audit", path, "--jsonl", *options], stdout=output)
    findings = [json.loads(line) for line in output.read_bytes().splitlines()]
    hits = [finding for finding in findings[: max(CUTOFFS)] if finding["line"] in errors]
    log_progress(f"{path}: {Counter(errors[finding['line']].kind for finding in hits)}")
    return [
        len(errors),
        f"{len(findings):,}",
        *(sum(finding["line"] in errors for finding in findings[:cutoff]) for cutoff in CUTOFFS),
        sum(finding["suggestion"] == errors[finding["line"]].gold_lemma for finding in hits),
        f"{timing.cpu_seconds:.0f}",
    ]


def main(data: Path, treebanks: list[str], seed: int, folds: int) -> None:
    rows = []
    for treebank in treebanks:
        if treebank == OLD_RELEASE:
            path = data / treebank / "test.conllu.xz"
            errors = find_release_changes(path, data / "et_edt" / path.name)
            options = ["--candidates", "vabamorf"]
        else:
            path, options = get_work_path(f"audit/{treebank}.conllu"), []
            errors = plant_errors(data / treebank / "train.conllu.xz", path, seed)
        rows.append([treebank, *measure_audit(path, errors, "--folds", folds, *options)])
    headers = ["treebank", "errors", "listed", *(f"top {cutoff}" for cutoff in CUTOFFS)]
    print(format_markdown_table([*headers, "suggestion right", "CPU seconds"], rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, help="the directory that contains the treebanks")
    parser.add_argument("--treebanks", nargs="+", default=["hu_szeged", "sme_giella", "tr_imst", OLD_RELEASE])
    parser.add_argument("--seed", type=int, default=2, help="the seed of the planted errors")
    parser.add_argument("--folds", type=int, default=5)
    main(**vars(parser.parse_args()))
