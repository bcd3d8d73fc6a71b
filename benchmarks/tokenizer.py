"""Measures lemmatizing from raw text: the `# text` lines of treebanks, ten to a paragraph.

    python benchmarks/tokenizer.py DATA [--only accuracy speed] [--tokenizer-only [--dev]]

DATA holds a directory for each treebank, and et_raw. The figures come from whole runs of `lexlem predict
--input text`, with the bundled model for Estonian. Other models are trained first if benchmarks/work
lacks them. --tokenizer-only trains only tokenizers, and compares them with the rules;
--dev then uses dev sets, on which changes to the tokenizer should be decided.
"""

import argparse
import lzma
from collections.abc import Iterator
from itertools import accumulate, pairwise, takewhile
from pathlib import Path
from statistics import median

from common import (
    LEXLEM_COMMAND,
    format_markdown_table,
    get_work_path,
    time_command,
    write_text,
    write_unannotated_copy,
)
from runs import run_prediction, train_default_model

from lexlem_cli import evaluate
from lexlem_cli.core.records import Tokens
from lexlem_cli.formats.inputs import read_sentences
from lexlem_cli.formats.treebank import read_treebank
from lexlem_cli.languages import find_language
from lexlem_cli.tokenizer.tokenizer import Tokenizer
from lexlem_cli.tokenizer.training import train_tokenizer

ESTONIAN_TREEBANKS = ["et_edt", "et_ewt"]  # the training treebanks of the bundled model
TEST_SETS = ["et_edt/test", "et_ewt/dev", "fr_sequoia/test"]
MORE_TEST_SETS = [f"{name}/test" for name in ("hu_szeged", "tr_imst", "sme_giella", "la_perseus", "vi_vtb")]
DEV_SETS = [
    f"{name}/dev" for name in (*ESTONIAN_TREEBANKS, "en_ewt", "fr_sequoia", "hu_szeged", "tr_imst", "vi_vtb")
]
SENTENCES_PER_PARAGRAPH = 10
SENTENCE = "Lapsed ujusid soojades jõgedes.\n"
LARGE_INPUT_WORDS = 680_000


def main() -> None:
    sections = {"accuracy": report_accuracy, "speed": report_speed}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections))
    parser.add_argument("--tokenizer-only", action="store_true")
    parser.add_argument("--dev", action="store_true")
    options = parser.parse_args()
    if options.tokenizer_only:
        report_tokenizer_accuracy(options.data, DEV_SETS if options.dev else TEST_SETS + MORE_TEST_SETS)
    else:
        for name in options.only:
            sections[name](options.data)


def report_accuracy(data: Path) -> None:
    """Print the F1 of `predict --input text` on each test set."""
    rows = []
    for name in TEST_SETS:
        gold = data / f"{name}.conllu.xz"
        model = (
            "et" if gold.parent.name in ESTONIAN_TREEBANKS else train_default_model(data, gold.parent.name)
        )
        f1 = evaluate(run_prediction(model, write_raw_text(gold), "--input", "text"), gold).f1
        rows.append([name, *(f"{score:.2f}" for score in vars(f1).values())])
    print(format_markdown_table(["F1", "tokens", "sentences", "words", "lemmas"], rows))


def report_tokenizer_accuracy(data: Path, set_names: list[str]) -> None:
    """Train a tokenizer for each of `set_names`, and print its F1 beside that of the rules."""
    rows = []
    for name in set_names:
        gold = data / f"{name}.conllu.xz"
        treebanks = ESTONIAN_TREEBANKS if gold.parent.name in ESTONIAN_TREEBANKS else [gold.parent.name]
        train = [
            sentence
            for treebank in treebanks
            for sentence in read_treebank(data / treebank / "train.conllu.xz", "utf-8")
        ]
        abbreviations = find_language(name.partition("_")[0]).abbreviations
        text = write_raw_text(gold).read_text(encoding="utf-8")
        cells = []
        for tokenizer in train_tokenizer(train, abbreviations), Tokenizer(abbreviations):
            output = write_text(
                iter_conllu_lines(*tokenizer.tokenize([text])), get_work_path("tokenizer/tokens.conllu")
            )
            f1 = evaluate(output, gold).f1
            cells += [f"{score:.2f}" for score in (f1.tokens, f1.sentences, f1.words)]
        rows.append([name, *cells])
    levels = ["tokens", "sentences", "words"]
    print(format_markdown_table(["F1", *levels, *(f"rules: {level}" for level in levels)], rows))


def report_speed(data: Path) -> None:
    """Print timings for one sentence and for the parliament corpus."""
    with lzma.open(data / "et_raw/parliament.txt.xz", "rt", encoding="utf-8") as stream:
        lines = stream.readlines()
    word_counts = accumulate(len(Tokenizer().tokenize([line])[0].forms) for line in lines)
    line_count = sum(1 for _ in takewhile(LARGE_INPUT_WORDS.__gt__, word_counts))
    rows = []
    for name, parts, run_count in (
        ("One sentence", [SENTENCE], 15),
        ("et_raw/parliament", lines[:line_count], 3),
    ):
        text = write_text(parts, get_work_path("tokenizer/speed.txt"))
        forms = write_unannotated_copy(
            run_prediction("et", text, "--input", "text"), text.with_suffix(".conllu")
        )
        # Alternate the commands, so that background load affects both equally.
        commands = [
            [*LEXLEM_COMMAND, "predict", "--input", "text", text],
            [*LEXLEM_COMMAND, "predict", forms],
        ]
        timings = list(zip(*([*map(time_command, commands)] for _ in range(run_count)), strict=True))
        cells = []
        for measure in "wall_seconds", "cpu_seconds":
            text_seconds, conllu_seconds = (median(getattr(run, measure) for run in runs) for runs in timings)
            cells += [f"{text_seconds:.2f}", f"{conllu_seconds:.2f}", f"{text_seconds / conllu_seconds:.2f}"]
        rows.append([name, *cells])
    headers = [
        f"{measure}: {column}" for measure in ("wall", "CPU") for column in ("text", "CoNLL-U", "ratio")
    ]
    print(format_markdown_table(["seconds", *headers], rows))


def write_raw_text(gold: Path) -> Path:
    """Write the `# text` comments of `gold` as paragraphs, and return the file's path."""
    comments = ("\t".join(row) for sentence in read_sentences(gold) for row in sentence.rows)
    texts = [line.partition("=")[2].strip() for line in comments if line.startswith("# text =")]
    starts = range(0, len(texts), SENTENCES_PER_PARAGRAPH)
    paragraphs = (" ".join(texts[start : start + SENTENCES_PER_PARAGRAPH]) + "\n\n" for start in starts)
    return write_text(
        paragraphs, get_work_path(f"tokenizer/{gold.parent.name}.{gold.name.split('.')[0]}.txt")
    )


def iter_conllu_lines(tokens: Tokens) -> Iterator[str]:
    """Yield `tokens` as CoNLL-U lines with only ID and FORM filled."""
    blank_fields = "\t_" * 8 + "\n"
    for start, end in pairwise(accumulate(tokens.sentence_lengths, initial=0)):
        for word_id, index in enumerate(range(start, end), 1):
            if index in tokens.multiword_tokens:
                form, word_count = tokens.multiword_tokens[index]
                yield f"{word_id}-{word_id + word_count - 1}\t{form}{blank_fields}"
            yield f"{word_id}\t{tokens.forms[index]}{blank_fields}"
        yield "\n"


if __name__ == "__main__":
    main()
