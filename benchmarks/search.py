"""Measures the recall and precision of one-word queries over et_edt dev, with the gold lemmas as truth.

    python benchmarks/search.py DATA

Each sentence is a document, indexed from its forms alone. There is a query for each distinct gold lemma of a
noun, name, verb or adjective, and for each distinct form of one that differs from its lemma. A sentence is
relevant if it has that gold lemma, ignoring case and marks. A query is lemmatized without context. Recall is
averaged over all queries, and precision over those that find something.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

import snowballstemmer
from common import format_markdown_table

from lexlem_cli import Lemmatizer
from lexlem_cli.core.spelling import remove_added_marks
from lexlem_cli.formats.inputs import read_sentences

QUERY_TAGS = {"NOUN", "PROPN", "VERB", "ADJ"}

type Analyzer = Callable[[Sequence[list[str]]], Iterable[list[str]]]  # from sentences to their terms
type Index = dict[str, set[int]]  # from a term to the indices of the sentences that have it


def build_index(documents: Iterable[list[str]]) -> Index:
    """Return the inverted index of the lower-cased terms of `documents`."""
    index: Index = defaultdict(set)
    for document_index, terms in enumerate(documents):
        for term in terms:
            index[term.lower()].add(document_index)
    return index


def score_queries(
    analyze: Analyzer, index: Index, gold_index: Index, queries: Sequence[tuple[str, str]]
) -> list[str]:
    """Return the mean recall and precision of `queries`, each of which is a word and its gold lemma."""
    recalls, precisions = [], []
    for [term], (_, lemma) in zip(analyze([[word] for word, _ in queries]), queries, strict=True):
        retrieved, relevant = index[term.lower()], gold_index[lemma]
        recalls.append(len(retrieved & relevant) / len(relevant))
        if retrieved:
            precisions.append(len(retrieved & relevant) / len(retrieved))
    return [f"{fmean(recalls):.1%}", f"{fmean(precisions):.1%}"]


def stem_sentences(
    stem_words: Callable[[list[str]], list[str]], sentences: Sequence[list[str]]
) -> list[list[str]]:
    """Return the stems of the lower-cased words of `sentences`."""
    return [stem_words([word.lower() for word in words]) for words in sentences]


def main(data_directory: Path) -> None:
    documents, gold_documents = [], []
    lemma_queries, form_queries = set(), set()
    for sentence in read_sentences(data_directory / "et_edt/dev.conllu.xz"):
        forms = sentence.get_column("FORM")
        lemmas = list(map(remove_added_marks, sentence.get_column("LEMMA"), forms, strict=True))
        documents.append(forms)
        gold_documents.append(lemmas)
        for form, lemma, upos in zip(forms, lemmas, sentence.get_column("UPOS"), strict=True):
            if upos in QUERY_TAGS:
                lemma_queries.add((lemma.lower(), lemma.lower()))
                form_queries.add((form.lower(), lemma.lower()))
    query_lists = sorted(lemma_queries), sorted(form_queries - lemma_queries)
    gold_index = build_index(gold_documents)

    analyzers: dict[str, Analyzer] = {
        "No stemming": list,
        "Snowball": partial(stem_sentences, snowballstemmer.stemmer("estonian").stemWords),
    }
    for model in ("et-open", "et"):
        analyzers[f"`{model}`"] = Lemmatizer.load(model, device="cpu", marks="strip").lemmatize_sentences
    rows = []
    for name, analyze in analyzers.items():
        index = build_index(analyze(documents))
        scores = [score_queries(analyze, index, gold_index, queries) for queries in query_lists]
        rows.append([name, *scores[0], *scores[1]])
    print(f"{len(documents):,} sentences, {len(query_lists[0]):,} lemmas, {len(query_lists[1]):,} forms")
    headers = ["terms", "dictionary form: recall", "precision", "inflected form: recall", "precision"]
    print(format_markdown_table(headers, rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_directory", type=Path, metavar="DATA")
    main(parser.parse_args().data_directory)
