"""Builds the training data of `-m et-open` from raw text and Vabamorf, without a treebank.

    python models/labelling/by_rules.py DATA -o DIRECTORY

It reads DATA/et_raw, and writes the model-labelled DIRECTORY/train.conllu and DIRECTORY/dev.conllu.
"""

import gc
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from pathlib import Path

import click
from sampling import Document, read_documents, select_sentences
from ud_lemmas import Labeller
from ud_tags import AnalyzedWord, iter_ud_tags
from usage import UsageStatistics, get_known_analyses

from lexlem_cli.core.records import BLANK
from lexlem_cli.core.spelling import capitalize, remove_all_marks

# The number of words to sample from each corpus. General text has the names, and fiction the dialogue.
_TRAIN_WORD_COUNTS = {"general": 250_000, "parliament": 250_000, "fiction": 150_000, "laws": 20_000}
_DEV_WORD_COUNTS = {"general": 7_000, "parliament": 8_000, "fiction": 5_000, "laws": 0}
_DEV_FRACTION = 0.03  # The last documents of each corpus are held out for dev.
_MAX_IMPERATIVES_PER_VERB = 3
_PRESENT_ENDINGS = ("n", "d", "b", "me", "te", "vad")


def build_imperative(words: Sequence[AnalyzedWord]) -> list[AnalyzedWord]:
    """Return an imperative sentence made from the last verb of `words` and its object, or an empty list.

    The corpora have too few imperatives. The singular imperative is the present stem, and its total object
    is a nominative: `ma sulgen ukse` gives `Sulge uks`.
    """
    index = max((index for index, word in enumerate(words) if word.pos == "V"), default=0)
    verb, *following_words = words[index:]
    if verb.pos != "V" or verb.inflection not in _PRESENT_ENDINGS or not 2 <= len(following_words) <= 4:
        return []
    stem = verb.form.lower().removesuffix(verb.inflection)
    noun = following_words[0]
    if len(following_words) == 2 and noun.pos == "S" and noun.inflection == "sg g":
        following_words[0] = noun._replace(form=remove_all_marks(noun.lemma), inflection="sg n")
    elif noun.case != "Par":
        return []
    analyses = get_known_analyses(stem)
    has_stem = any(analysis.lemma == verb.lemma and analysis.inflection == "o" for analysis in analyses)
    if (
        not has_stem
        or any(analysis.pos == "D" for analysis in analyses)  # `Vaja abi` is no command.
        or following_words[-1].form not in ".!"
        or not all(word.is_reliable for word in (verb, *following_words))
    ):
        return []
    return [verb._replace(form=capitalize(stem), inflection="o"), *following_words]


def add_imperatives(sentences: Iterable[list[AnalyzedWord]]) -> Iterator[list[AnalyzedWord]]:
    """Yield `sentences`, each followed by its imperative until that verb has reached the limit."""
    counts_by_verb: Counter[str] = Counter()
    for words in sentences:
        yield words
        if (imperative := build_imperative(words)) and counts_by_verb[
            imperative[0].lemma
        ] < _MAX_IMPERATIVES_PER_VERB:
            counts_by_verb[imperative[0].lemma] += 1
            yield imperative


def mask_unknown_words(words: Iterable[AnalyzedWord]) -> list[AnalyzedWord]:
    """Return `words` with those that Vabamorf's dictionary lacks marked as unreliable.

    In old fiction such a word is dialectal or obsolete, and in general text it is often a typo, so
    Vabamorf's guess is wrong.
    """
    return [
        AnalyzedWord(word.form, word.form, "?", is_reliable=False)
        if word.form.isalpha() and word.form.islower() and not get_known_analyses(word.form)
        else word
        for word in words
    ]


def format_conllu(words: Sequence[AnalyzedWord], sentence_id: str) -> str:
    """Return `words` as a CoNLL-U sentence, with `_` for an unreliable lemma.

    SpaceAfter is omitted, so that training keeps the rule-based tokenizer.
    """
    lines = [f"# sent_id = {sentence_id}"]
    for word_id, (word, tag) in enumerate(zip(words, iter_ud_tags(words), strict=True), 1):
        lemma = word.lemma if word.is_reliable else BLANK
        lines.append("\t".join([str(word_id), word.form, lemma, tag.upos, BLANK, tag.feats, *[BLANK] * 4]))
    return "\n".join(lines) + "\n\n"


@click.command(help=__doc__)
@click.argument(
    "data_directory", metavar="DATA", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@click.option("-o", "output_directory", required=True, type=click.Path(file_okay=False, path_type=Path))
def main(data_directory: Path, output_directory: Path) -> None:
    paths = {corpus: data_directory / "et_raw" / f"{corpus}.txt.xz" for corpus in _TRAIN_WORD_COUNTS}
    if missing_paths := [path for path in paths.values() if not path.is_file()]:
        raise click.ClickException(f"{missing_paths[0]} was not found")
    output_directory.mkdir(parents=True, exist_ok=True)
    gc.disable()  # Each collection would traverse the whole corpus, which has no reference cycles.
    documents_by_corpus = {corpus: [*read_documents(path)] for corpus, path in paths.items()}
    labeller = Labeller(
        UsageStatistics(
            sentence
            for documents in documents_by_corpus.values()
            for document in documents
            for sentence in document
        )
    )
    for split, word_counts in ("train", _TRAIN_WORD_COUNTS), ("dev", _DEV_WORD_COUNTS):
        blocks = []
        for corpus, documents in documents_by_corpus.items():
            dev_start = _find_dev_start(documents)
            split_documents = documents[:dev_start] if split == "train" else documents[dev_start:]
            sentences = map(
                labeller.label_sentence,
                select_sentences(chain.from_iterable(split_documents), word_counts[corpus]),
            )
            labelled_sentences = add_imperatives(
                map(mask_unknown_words, sentences) if corpus in ("fiction", "general") else sentences
            )
            blocks += [
                format_conllu(words, f"{corpus}-{split}-{sentence_number}")
                for sentence_number, words in enumerate(labelled_sentences, 1)
            ]
        path = output_directory / f"{split}.conllu"
        path.write_text("".join(blocks), encoding="utf-8", newline="\n")
        click.echo(f"{path}: {len(blocks):,} sentences", err=True)


def _find_dev_start(documents: Sequence[Document]) -> int:
    """Return the index of the first of `documents` that belongs to the dev split."""
    cumulative_sizes = [*accumulate(map(len, documents))]
    return sum(size <= cumulative_sizes[-1] * (1 - _DEV_FRACTION) for size in cumulative_sizes)


if __name__ == "__main__":
    main()
