"""Measures the peak memory of `lexlem predict` on long streams that keep introducing new forms.

    python benchmarks/memory.py DATA [--words 250000 2500000] [-m MODEL]

The stream repeats the laws of et_raw, and adds a synthetic prefix to about one word in twenty.
"""

import argparse
from collections.abc import Iterator
from itertools import count, product
from pathlib import Path

from common import LEXLEM_COMMAND, format_conllu_sentence, format_markdown_table, log_progress, time_command
from speed_inputs import SYLLABLES, read_laws, take_sentences

DEFAULT_WORD_COUNTS = (250_000, 2_500_000, 25_000_000)
WORDS_BETWEEN_NEW_FORMS = 20


class InfiniteCorpus:
    """Repeats the sentences of the laws indefinitely, and adds a unique prefix to some forms."""

    def __init__(self, data_directory: Path) -> None:
        self.data_directory = data_directory
        self.synthetic_form_count = 0

    def __iter__(self) -> Iterator[list[str]]:
        prefixes = (
            "".join(syllables) for length in count(4) for syllables in product(SYLLABLES, repeat=length)
        )
        word_count = 0
        while True:
            for forms in read_laws(self.data_directory):
                for index, form in enumerate(forms):
                    word_count += 1
                    if self.synthetic_form_count * WORDS_BETWEEN_NEW_FORMS < word_count and form.isalpha():
                        forms[index] = next(prefixes) + form.lower()
                        self.synthetic_form_count += 1
                yield forms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_directory", type=Path, metavar="DATA")
    parser.add_argument(
        "--words", nargs="+", type=int, default=DEFAULT_WORD_COUNTS, help="stream lengths in words"
    )
    parser.add_argument("-m", "--model", default="et", help="model file or bundled model (default: et)")
    options = parser.parse_args()

    rows = []
    for word_count in options.words:
        corpus = InfiniteCorpus(options.data_directory)
        stream = (format_conllu_sentence(forms).encode() for forms in take_sentences(corpus, word_count))
        timing = time_command([*LEXLEM_COMMAND, "predict", "-m", options.model], stdin=stream)
        log_progress(f"{word_count:,} words: {timing.peak_mb:,.0f} MB")
        rows.append(
            [
                f"{word_count:,}",
                f"{corpus.synthetic_form_count:,}",
                f"{timing.peak_mb:,.0f} MB",
                f"{timing.cpu_seconds:.1f} s",
            ]
        )
    print(format_markdown_table(["words", "synthetic forms", "peak memory of a process", "CPU time"], rows))


if __name__ == "__main__":
    main()
