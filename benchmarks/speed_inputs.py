"""Builds the input files of the speed benchmark in benchmarks/work."""

import random
import re
from collections.abc import Iterable, Iterator
from itertools import batched
from pathlib import Path
from typing import NamedTuple

from common import format_conllu_sentence, get_work_path, write_text, write_unannotated_copy

from lexlem_cli.formats.inputs import read_forms, read_sentences
from lexlem_cli.tokenizer.tokenizer import Tokenizer

INPUT_TITLES = {
    "sentence": "One sentence",
    "test": "et_edt test",
    "general": "General text",
    "text": "General text as running text",
    "csv": "General text as CSV",
    "laws": "Laws",
    "invented": "Invented words",
}
SYLLABLES = [consonant + vowel for consonant in "hjklmnprstv" for vowel in "aeiou"]

_GENERAL_TEXT_PARTS = ("et_edt/train", "et_edt/dev", "et_edt/test", "et_ewt/train", "et_ewt/dev")
_GENERAL_TEXT_MODEL = "et-open"  # It has stored nothing from the treebanks.
_INVENTED_SENTENCE_COUNT = 1000

_SENTENCE = (
    "1\tLapsed\t_\tNOUN\t_\t_\t_\t_\t_\t_\n"
    "2\tujusid\t_\tVERB\t_\t_\t_\t_\t_\t_\n"
    "3\tsoojades\t_\tADJ\t_\t_\t_\t_\t_\t_\n"
    "4\tjõgedes\t_\tNOUN\t_\t_\t_\t_\t_\t_\n"
    "5\t.\t_\tPUNCT\t_\t_\t_\t_\t_\t_\n\n"
)


class BenchmarkInput(NamedTuple):
    name: str
    path: Path  # If it is CoNLL-U, only ID and FORM are filled.
    tagged_path: Path | None = None  # a copy with tags, for a system that requires them
    gold_path: Path | None = None
    input_format: str = "conllu"
    model: str = "et"

    @property
    def predict_arguments(self) -> list[str]:
        return ["predict", "--input", self.input_format, "-m", self.model]

    def format_heading(self) -> str:
        """Read the input, and return its title with the numbers of words and distinct forms."""
        word_count, distinct_forms = 0, set()
        for forms in read_forms([self.path], self.input_format, "utf-8", Tokenizer().tokenize):
            word_count += len(forms)
            distinct_forms.update(forms)
        return f"{INPUT_TITLES[self.name]}: {word_count:,} words, {len(distinct_forms):,} distinct forms"


def prepare_input(name: str, data_directory: Path) -> BenchmarkInput:
    """Write the files of the input `name`, which is a key of `INPUT_TITLES`."""
    path = get_work_path(f"speed/{name}.conllu")
    if name == "sentence":
        tagged_path = write_text([_SENTENCE], get_work_path("speed/sentence.tagged.conllu"))
        return BenchmarkInput(name, write_unannotated_copy(tagged_path, path), tagged_path)
    if name == "test":
        gold_path = data_directory / "et_edt/test.conllu.xz"
        tagged_path = write_unannotated_copy(
            gold_path, get_work_path("speed/test.tagged.conllu"), keep_tags=True
        )
        return BenchmarkInput(name, write_unannotated_copy(gold_path, path), tagged_path, gold_path)
    if name in ("laws", "invented"):
        sentences = read_laws(data_directory) if name == "laws" else iter_invented_sentences()
        return BenchmarkInput(name, write_text(map(format_conllu_sentence, sentences), path))
    treebank_paths = [data_directory / f"{part}.conllu.xz" for part in _GENERAL_TEXT_PARTS]
    if name == "general":
        return BenchmarkInput(name, write_unannotated_copy(treebank_paths, path), model=_GENERAL_TEXT_MODEL)
    texts = (" ".join(sentence.get_column("FORM")) for sentence in read_sentences(treebank_paths))
    paragraphs = (re.sub(r" ([,.!?])", r"\1", " ".join(group)) for group in batched(texts, 5, strict=False))
    lines = (f"{text}\n\n" for text in paragraphs) if name == "text" else iter_csv_lines(paragraphs)
    path = write_text(lines, path.with_suffix(f".{name}"))
    return BenchmarkInput(name, path, input_format=name, model=_GENERAL_TEXT_MODEL)


def iter_invented_sentences() -> Iterator[list[str]]:
    """Yield sentences of ten words, each of three to six random syllables."""
    rng = random.Random(1)
    for _ in range(_INVENTED_SENTENCE_COUNT):
        yield ["".join(rng.choices(SYLLABLES, k=rng.randint(3, 6))) for _ in range(10)]


def iter_csv_lines(texts: Iterable[str]) -> Iterator[str]:
    """Yield the header `id,text`, then one CSV record for each of `texts`."""
    yield "id,text\n"
    for index, text in enumerate(texts):
        yield '{},"{}"\n'.format(index, text.replace('"', '""'))


def read_laws(data_directory: Path) -> Iterator[list[str]]:
    """Yield the forms of each sentence of the law corpus."""
    return read_forms([data_directory / "et_raw/laws.txt.xz"], "words")


def take_sentences(sentences: Iterable[list[str]], word_limit: int) -> Iterator[list[str]]:
    """Yield whole `sentences` until they contain at least `word_limit` words."""
    for forms in sentences:
        if word_limit <= 0:
            return
        word_limit -= len(forms)
        yield forms
