"""Reads the Estonian raw text, and selects the most informative sentences for labelling."""

import lzma
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from pathlib import Path

from lexlem_cli.tokenizer.tokenizer import Tokenizer

Sentence = list[str]
Document = list[Sentence]

_MAX_SENTENCE_LENGTH = 40
_PUNCTUATION_MAP = str.maketrans("‐‑’", "--'")


def read_documents(path: Path) -> Iterator[Document]:
    """Yield a tokenized document for each line of `path`.

    A line is a speech, a chapter or a few sentences. In the laws, it is one tokenized sentence.
    """
    tokenizer = Tokenizer()
    with lzma.open(path, "rt", encoding="utf-8") as file:
        while lines := file.readlines(1 << 20):
            if path.name.startswith("laws"):
                yield from ([[*map(sys.intern, line.split())]] for line in lines if line.strip())
                continue
            if path.name.startswith("fiction"):  # Skip the old spelling, which has `w` for `v`.
                lines = [line for line in lines if line.count("w") * 5 <= line.count("v")]
            for tokens in tokenizer.tokenize([line.translate(_PUNCTUATION_MAP) for line in lines]):
                forms = [*map(sys.intern, tokens.forms)]
                yield [
                    forms[start:end]
                    for start, end in pairwise(accumulate(tokens.sentence_lengths, initial=0))
                ]


def select_sentences(sentences: Iterable[Sentence], target_word_count: int) -> Iterator[Sentence]:
    """Yield about `target_word_count` words: from each window of `sentences`, the one with most new forms."""
    complete_sentences = [sentence for sentence in sentences if _is_complete_sentence(sentence)]
    sampling_rate = target_word_count / max(1, sum(map(len, complete_sentences)))
    form_counts: Counter[str] = Counter()

    def score_novelty(sentence: Sentence) -> float:
        novelty = sum(
            (1.5 if form[0].isupper() else 1) / (1 + form_counts.get(form, 0)) for form in set(sentence[1:])
        )
        # Prefer questions and exclamations, which contain second-person forms and imperatives.
        return (novelty + 1 / (1 + form_counts[sentence[0]]) + 0.3 * (sentence[-1] in "!?")) / (
            len(sentence) + 2
        )

    window: list[Sentence] = []
    word_deficit = 0.0
    for sentence in complete_sentences:
        window.append(sentence)
        word_deficit += sampling_rate * len(sentence)
        if word_deficit > 0:
            best_sentence = max(window, key=score_novelty)
            form_counts.update(best_sentence)
            word_deficit -= len(best_sentence)
            window = []
            yield best_sentence


def _is_complete_sentence(sentence: Sentence) -> bool:
    has_valid_start = sentence[0][0].isupper() or sentence[0] in '"„“'
    return has_valid_start and 1 < len(sentence) <= _MAX_SENTENCE_LENGTH and sentence[-1] in '.!?"“”'
