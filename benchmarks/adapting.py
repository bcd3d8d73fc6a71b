"""Measures `lexlem train --from`: its accuracy on new text, and how many corrections it learns.

    python benchmarks/adapting.py DATA

The first table fine-tunes a model of et_edt on 10,000 words of et_ewt train. The second fine-tunes on the
first 5,000 words of a dev set, without tags, and holds out the rest. Neither passes `--dev`.
"""

import random
import re
import sys
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path

from common import (
    LEXLEM_COMMAND,
    format_markdown_table,
    get_work_path,
    time_command,
    write_text,
    write_unannotated_copy,
)
from runs import run_prediction, train_cached_model, train_default_model, write_transformed_copy

from lexlem_cli import Lemmatizer, evaluate
from lexlem_cli.formats.treebank import TrainingSentence, build_treebank_batch, read_treebank

SAMPLE_WORD_COUNT = 10_000
CORRECTED_WORD_COUNT = 5_000
INVENTED_LEMMA_COUNT = 30


def simulate_old_spelling(form: str) -> str:
    """Return `form` with double consonants written single, and with `w` for `v`."""
    return re.sub(r"([bdfghjklmnprst])\1", r"\1", form).replace("v", "w").replace("V", "W")


def write_dictionary(sample: Path) -> Path:
    """Write the most frequent lemma of each form in `sample` as a `--dictionary` file. Return its path."""
    lemma_counts_by_form = defaultdict(Counter)
    for sentence in read_treebank(sample, "utf-8"):
        for form, lemma, _ in sentence.iter_words():
            if lemma and '"' not in form:
                lemma_counts_by_form[form][lemma] += 1
    rows = (
        f"{form}\t{lemma_counts.most_common(1)[0][0]}\n"
        for form, lemma_counts in lemma_counts_by_form.items()
    )
    return write_text(["form\tlemma\n", *rows], sample.with_suffix(".tsv"))


def adapt_model(parent_model: Path | str, sample: Path) -> tuple[Path, float]:
    """Fine-tune `parent_model` on `sample`. Return the new model's path and the wall time in seconds."""
    path = get_work_path("adapted.lexlem")
    timing = time_command([*LEXLEM_COMMAND, "train", sample, "--from", parent_model, "-o", path, "--force"])
    return path, timing.wall_seconds


def measure_accuracy(data_directory: Path) -> str:
    """Return a table that compares adapting with other uses of the same words."""
    parent_model, rows = train_default_model(data_directory, "et_edt"), []
    for name, transform_form in ("as written", str), ("respelt", simulate_old_spelling):
        sample = write_transformed_copy(
            data_directory / "et_ewt/train.conllu.xz", "sample", transform_form, SAMPLE_WORD_COUNT
        )
        gold_paths = [
            write_transformed_copy(data_directory / "et_ewt/dev.conllu.xz", "dev", transform_form),
            data_directory / "et_edt/dev.conllu.xz",
        ]
        adapted_model, seconds = adapt_model(parent_model, sample)
        systems = {
            "The parent": [parent_model],
            "With the words as `--dictionary`": [parent_model, f"--dictionary={write_dictionary(sample)}"],
            f"Adapted, in {seconds:.0f} s": [adapted_model],
        }
        if transform_form is str:
            systems["Trained on both from scratch"] = [
                train_cached_model(data_directory, "et_edt", "both", sample, "--candidates", "vabamorf")
            ]
        for title, (model, *options) in systems.items():
            input_paths = [
                write_unannotated_copy(gold, get_work_path(f"accuracy/adapting-{index}.conllu"))
                for index, gold in enumerate(gold_paths)
            ]
            scores = [
                evaluate(run_prediction(model, input_path, *options), gold)
                for input_path, gold in zip(input_paths, gold_paths, strict=True)
            ]
            rows.append([name, title, *(f"{score.accuracy:.2f}" for score in scores)])
    return format_markdown_table(["web text", "model", "et_ewt dev", "et_edt dev"], rows)


def get_pairs(sentences: Sequence[TrainingSentence]) -> list[tuple[str, str]]:
    """Return the form and the lemma of each word. The lemma is empty if it is not a training target."""
    return [(form, lemma) for sentence in sentences for form, lemma, _ in sentence.iter_words()]


def write_untagged_sample(sentences: Sequence[TrainingSentence]) -> Path:
    """Write the forms and lemmas of `sentences` as CoNLL-U, and return its path."""
    lines = []
    for sentence in sentences:
        for word_id, (form, lemma) in enumerate(get_pairs([sentence]), 1):
            lines.append("\t".join([str(word_id), form, lemma or "_", *"_" * 7]) + "\n")
        lines.append("\n")
    return write_text(lines, get_work_path("accuracy/corrected.conllu"))


def count_errors(
    models: Sequence[Path | str],
    sentences: Sequence[TrainingSentence],
    word_filter: Callable[[str, str], bool],
) -> list[int]:
    """Return the number of words that satisfy `word_filter`, and then each model's errors on them."""
    selected = {
        index: pair[1] for index, pair in enumerate(get_pairs(sentences)) if pair[1] and word_filter(*pair)
    }
    batch = build_treebank_batch(sentences)
    predictions = (Lemmatizer.load(model).predict(batch).lemmas for model in models)
    return [
        len(selected),
        *(sum(lemmas[index] != selected[index] for index in selected) for lemmas in predictions),
    ]


def measure_corrections(
    parent_model: Path | str, treebank: Path, other_treebank: Path
) -> dict[str, list[int]]:
    """Adapt to the start of `treebank`, and return the result of `count_errors` for each group of words.

    `other_treebank` is the parent's training data, or text like it.
    """
    sentences, other_sentences = read_treebank(treebank, "utf-8"), read_treebank(other_treebank, "utf-8")
    sample_size = (
        bisect_left(list(accumulate(len(item.forms) for item in sentences)), CORRECTED_WORD_COUNT) + 1
    )
    sample, held_out = sentences[:sample_size], sentences[sample_size:]
    new_text = held_out + other_sentences
    pairs = {(form, lemma) for form, lemma in get_pairs(sample) if lemma}
    lemma_counts = Counter(form for form, _ in pairs)
    models = [parent_model, adapt_model(parent_model, write_untagged_sample(sample))[0]]
    rows = {
        "The corrected words": count_errors(models, sample, lambda *_: True),
        "The rest of that text": count_errors(models, held_out, lambda *_: True),
        "The parent's kind of text": count_errors(models, other_sentences, lambda *_: True),
        "Another lemma of a form that was given one": count_errors(
            models, new_text, lambda form, lemma: lemma_counts[form] == 1 and (form, lemma) not in pairs
        ),
    }
    lemmas = sorted({lemma for form, lemma in pairs if lemma.isalpha() and len(lemma) > 3 and form != lemma})
    invented = {lemma: f"{lemma}q" for lemma in random.Random(0).sample(lemmas, INVENTED_LEMMA_COUNT)}
    sample, new_text = (
        [item._replace(lemmas=[invented.get(lemma, lemma) for lemma in item.lemmas]) for item in text]
        for text in (sample, new_text)
    )
    models[1], _ = adapt_model(parent_model, write_untagged_sample(sample))
    return rows | {
        "Invented lemmas, given forms in new text": count_errors(
            models, new_text, lambda form, lemma: lemma in invented.values() and form in lemma_counts
        ),
        "Invented lemmas, other forms": count_errors(
            models, new_text, lambda form, lemma: lemma in invented.values() and form not in lemma_counts
        ),
    }


def main(data_directory: Path) -> None:
    print(measure_accuracy(data_directory))
    rows = []
    for name, parent_model, treebank, other_treebank in (
        ("et", "et", "et_ewt/dev", "et_edt/dev"),
        ("hu_szeged", train_default_model(data_directory, "hu_szeged"), "hu_szeged/dev", "hu_szeged/train"),
    ):
        paths = (data_directory / f"{split}.conllu.xz" for split in (treebank, other_treebank))
        rows += (
            [name, title, *counts] for title, counts in measure_corrections(parent_model, *paths).items()
        )
    print(format_markdown_table(["parent", "words", "count", "errors before", "errors after"], rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
