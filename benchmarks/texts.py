"""Times the Python API and the spaCy component on running text, in CPU time.

    python benchmarks/texts.py DATA [--posts N]

A query is three words of an et_ewt sentence. A post is ten words of et_raw/parliament.
"""

import argparse
import lzma
import time
from collections import deque
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

import spacy
from common import format_markdown_table

from lexlem_cli import Lemmatizer
from lexlem_cli.formats.treebank import read_treebank

QUERY_COUNT = 2000
WORDS_PER_POST = 10


def measure_cpu_seconds(produce_results: Callable[[], Iterable[object]]) -> float:
    """Return the CPU time that it takes to call `produce_results` and exhaust the iterable it returns."""
    start_time = time.process_time()
    deque(produce_results(), maxlen=0)
    return time.process_time() - start_time


def load_lemmatizer() -> Lemmatizer:
    """Return a lemmatizer whose networks are loaded, but whose caches are almost empty."""
    lemmatizer = Lemmatizer.load(device="cpu")
    lemmatizer.analyze_text("Ta joob teed.")
    return lemmatizer


def main(data_directory: Path, post_count: int) -> None:
    sentences = read_treebank(data_directory / "et_ewt/train.conllu.xz", "utf-8")
    queries = [" ".join(sentence.forms[:3]) for sentence in sentences if len(sentence.forms) > 3][
        :QUERY_COUNT
    ]
    with lzma.open(data_directory / "et_raw/parliament.txt.xz", "rt", encoding="utf-8") as lines:
        words = (word for line in lines for word in line.split())
        texts = [" ".join(islice(words, WORDS_PER_POST)) for _ in range(post_count)]

    rows = [
        ("Loading the model, and a first call", f"{measure_cpu_seconds(lambda: [load_lemmatizer()]):.2f} s")
    ]
    for name in ("lemmatize_text", "analyze_text"):
        method = getattr(load_lemmatizer(), name)
        query_seconds = measure_cpu_seconds(lambda method=method: map(method, queries)) / len(queries)
        rows.append((f"`{name}`, a query of three words", f"{1000 * query_seconds:.2f} ms"))
    for name in ("lemmatize_texts", "analyze_texts"):
        method = getattr(load_lemmatizer(), name)
        rows.append(
            (
                f"`{name}`, {post_count:,} posts",
                f"{measure_cpu_seconds(lambda method=method: method(texts)):.1f} s",
            )
        )
    nlp = spacy.blank("et")
    rows.append(
        (
            f"spaCy's tokenizer alone, {post_count:,} posts",
            f"{measure_cpu_seconds(lambda: nlp.pipe(texts)):.1f} s",
        )
    )
    nlp = spacy.blank("et")
    nlp.add_pipe("lexlem", config={"device": "cpu"})
    rows.append(
        (
            f"`nlp.pipe` with lexlem, {post_count:,} posts",
            f"{measure_cpu_seconds(lambda: nlp.pipe(texts)):.1f} s",
        )
    )
    print(format_markdown_table(["call", "CPU time"], rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_directory", type=Path, metavar="DATA")
    parser.add_argument("--posts", type=int, default=100_000)
    options = parser.parse_args()
    main(options.data_directory, options.posts)
