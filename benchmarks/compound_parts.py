"""Scores `part_lemmas` on the 300 compounds of compound_parts.tsv.

    python benchmarks/compound_parts.py DATA

The compounds are a random sample of the distinct gold lemmas of et_edt dev that contain `_` or a hyphen. A
language model labelled their parts, from Vabamorf's analyses and its own reading, before the code existed.
A part is correct if its label is among the word's part lemmas, in any letter case.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from common import BENCHMARK_DIRECTORY, format_markdown_table

from lexlem_cli import Lemmatizer
from lexlem_cli.core.records import Batch
from lexlem_cli.formats.documents import CompoundParts
from lexlem_cli.formats.inputs import read_sentences


def format_scores(all_labels: Sequence[list[str]], results: Sequence[CompoundParts]) -> list[str]:
    """Return the accuracy on all parts, the accuracy on all but the last parts, and the lemmas per part."""
    hits = [
        [label in map(str.lower, result.part_lemmas) for label in labels]
        for labels, result in zip(all_labels, results, strict=True)
    ]
    part_count = sum(map(len, hits))
    return [
        f"{sum(map(sum, hits)) / part_count:.1%}",
        f"{sum(sum(word_hits[:-1]) for word_hits in hits) / (part_count - len(hits)):.1%}",
        f"{sum(len(result.part_lemmas) for result in results) / part_count:.2f}",
    ]


def main(data_directory: Path) -> None:
    lines = (BENCHMARK_DIRECTORY / "compound_parts.tsv").read_text("utf-8").splitlines()[1:]
    labels_by_lemma = {lemma: labels.split() for lemma, labels in (line.split("\t") for line in lines)}
    batch = Batch()
    first_index_by_lemma: dict[str, int] = {}
    for sentence in read_sentences(data_directory / "et_edt/dev.conllu.xz"):
        for word_index, lemma in enumerate(sentence.get_column("LEMMA"), len(batch.forms)):
            first_index_by_lemma.setdefault(lemma, word_index)
        batch.append_sentence(sentence.get_column("FORM"))
    word_indices = [first_index_by_lemma[lemma] for lemma in labels_by_lemma]
    all_labels = list(labels_by_lemma.values())

    rows = []
    for model in ("et", "et-open"):
        lemmatizer = Lemmatizer.load(model, device="cpu")
        gold_parts = lemmatizer.split_lemmas(
            list(labels_by_lemma), [batch.forms[index] for index in word_indices]
        )
        _, parts = lemmatizer.predict_with_parts(
            batch, include_n_best=False, include_tags=False, include_parts=True
        )
        rows.append([model, "gold", *format_scores(all_labels, gold_parts)])
        rows.append(
            [model, "predicted", *format_scores(all_labels, [parts[index] for index in word_indices])]
        )
    print(f"{sum(map(len, all_labels))} parts")
    print(format_markdown_table(["model", "lemma", "all parts", "non-final parts", "lemmas per part"], rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_directory", type=Path, metavar="DATA")
    main(parser.parse_args().data_directory)
