"""Measures the accuracy of the bundled models, and of default training on Estonian.

    python benchmarks/accuracy.py DATA [--only bundled tags training]

DATA holds a directory for each treebank. Models that are missing from benchmarks/work are trained first.
"""

import argparse
import re
from pathlib import Path

import numpy as np
from common import (
    format_markdown_table,
    get_work_path,
    write_text,
    write_unannotated_copy,
)
from runs import (
    format_training_cost,
    run_json_command,
    run_prediction,
    run_vabamorf,
    strip_annotations,
    train_default_model,
    write_transformed_copy,
)

from lexlem_cli import evaluate
from lexlem_cli.core.spelling import capitalize
from lexlem_cli.formats.inputs import read_sentences
from lexlem_cli.model_file.archive import BUNDLED_MODELS

CALIBRATION_BIN_COUNT = 15


def main() -> None:
    sections = {
        "bundled": report_bundled_models,
        "tags": report_input_tags,
        "training": report_default_training,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_directory", type=Path, metavar="DATA")
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections))
    options = parser.parse_args()
    for name in options.only:
        sections[name](options.data_directory)


def report_bundled_models(data_directory: Path) -> None:
    """Print the accuracy of each bundled model on the Estonian test and dev sets."""
    rows = []
    for model in BUNDLED_MODELS:
        for name in ("et_edt/test", "et_edt/dev", "et_ewt/dev"):
            gold = data_directory / f"{name}.conllu.xz"
            forms = strip_annotations(gold)
            score = evaluate(run_prediction(model, forms), gold, model=model)
            tagged_score = evaluate(
                run_prediction(model, strip_annotations(gold, keep_tags=True), "--trust-tags"), gold
            )
            scores = [score.accuracy, score.unseen.accuracy, score.ignoring_marks, tagged_score.accuracy]
            rows.append([model, name, *format_scores(*scores, evaluate(run_vabamorf(forms), gold).accuracy)])
    headers = ["model", "text", "FORM only", "its unseen words", "ignoring marks", "gold tags", "Vabamorf"]
    print(format_markdown_table(headers, rows))
    report_difference_from_vabamorf(data_directory)
    report_spelling_variants(data_directory / "et_edt/dev.conllu.xz")
    report_calibration(data_directory / "et_edt/dev.conllu.xz")


def report_difference_from_vabamorf(data_directory: Path) -> None:
    """Print each bundled model's accuracy minus Vabamorf's, with its bootstrap interval."""
    gold = data_directory / "et_edt/test.conllu.xz"
    forms = strip_annotations(gold)
    outputs = [run_vabamorf(forms), *(run_prediction(model, forms) for model in BUNDLED_MODELS)]
    pairs = run_json_command("bootstrap", *outputs, gold)["pairs"]
    rows = [
        [model, f"{-pair['difference']:.2f}", f"{-pair['interval'][1]:.2f} to {-pair['interval'][0]:.2f}"]
        for model, pair in zip(BUNDLED_MODELS, pairs, strict=False)
    ]
    print(format_markdown_table(["lead over Vabamorf on et_edt test", "points", "95% interval"], rows))


def report_spelling_variants(gold: Path) -> None:
    """Print the accuracy of `et` on `gold` with the case or spelling of every form changed."""
    substitutions = str.maketrans("üäõöÜÄÕÖ", "y268Y268")
    transforms = {
        "As written": str,
        "In Title Case": capitalize,
        "In capitals": str.upper,
        "With `y 2 6 8` for `ü ä õ ö`": lambda form: form.translate(substitutions),
        "With `w` for `v`": lambda form: form.replace("v", "w").replace("V", "W"),
    }
    rows = []
    for name, transform_form in transforms.items():
        path = write_transformed_copy(gold, "retyped", transform_form)
        output = run_prediction(
            "et", write_unannotated_copy(path, get_work_path("accuracy/retyped.forms.conllu"))
        )
        scores = [evaluate(output, path, ignore_case=ignore_case).accuracy for ignore_case in (False, True)]
        rows.append([name, *format_scores(*scores)])
    print(format_markdown_table(["et_edt dev", "accuracy", "ignoring the lemma's case"], rows))


def report_input_tags(data_directory: Path) -> None:
    """Print the accuracy of several sets of input tags, and of the lemmas that `et` gives with each."""
    gold = data_directory / "et_edt/dev.conllu.xz"
    forms = strip_annotations(gold)
    x_tagged_text = forms.read_text(encoding="utf-8").replace(
        "\t_\t_\t_\t_\t_\t_\t_\t_", "\t_\tX" + "\t_" * 6
    )
    tagged_inputs = {
        "Gold": strip_annotations(gold, keep_tags=True),
        "Its own, from `--fill-tags`": run_prediction("et", forms, "--fill-tags"),
        "Those of `et-open`": run_prediction("et-open", forms, "--fill-tags"),
        "`X` on every word": write_text([x_tagged_text], get_work_path("accuracy/x.conllu")),
    }
    rows = []
    for name, tagged_path in tagged_inputs.items():
        tag_accuracies = [100 * compare_columns(tagged_path, gold, name).mean() for name in ("UPOS", "FEATS")]
        lemma_accuracies = [
            evaluate(run_prediction("et", tagged_path, *trust_options), gold).accuracy
            for trust_options in ([], ["--trust-tags"])
        ]
        rows.append([name, *format_scores(*tag_accuracies, *lemma_accuracies)])
    print(
        format_markdown_table(["tags on et_edt dev", "UPOS", "FEATS", "lemmas", "with `--trust-tags`"], rows)
    )


def report_calibration(gold: Path) -> None:
    """Print how well the confidences of `et` predict its errors on `gold`."""
    output = run_prediction("et", strip_annotations(gold), "--confidence")
    is_annotated = np.array(read_column(gold, "LEMMA")) != "_"
    is_correct = compare_columns(output, gold, "LEMMA")[is_annotated]
    confidences = np.array(
        [float(re.findall("LemmaProb=([0-9.]+)", misc)[0]) for misc in read_column(output, "MISC")]
    )
    confidences = confidences[is_annotated]
    bin_indices = np.minimum(confidences * CALIBRATION_BIN_COUNT, CALIBRATION_BIN_COUNT - 1).astype(int)
    calibration_error = np.abs(np.bincount(bin_indices, is_correct - confidences)).sum() / len(confidences)
    error_recall = (~is_correct[np.argsort(confidences)[: len(confidences) // 20]]).sum() / (
        ~is_correct
    ).sum()
    rows = [
        ["Expected calibration error", f"{calibration_error:.4f}"],
        ["Errors among the least confident 5%", f"{error_recall:.1%}"],
    ]
    print(format_markdown_table(["et_edt dev, FORM only", ""], rows))


def report_default_training(data_directory: Path) -> None:
    """Print the scores and the cost of default training on EDT."""
    model, gold = train_default_model(data_directory, "et_edt"), data_directory / "et_edt/test.conllu.xz"
    test_scores = [
        evaluate(
            run_prediction(model, strip_annotations(gold, keep_tags=keep_tags), "--trust-tags"), gold
        ).accuracy
        for keep_tags in (False, True)
    ]
    dev_score = run_json_command("info", model)["scores"]["dev accuracy"]
    row = ["et_edt", *format_scores(*test_scores, dev_score), format_training_cost(model)]
    print(format_markdown_table(["treebank", "test, FORM only", "test, gold tags", "dev", "training"], [row]))


def read_column(path: Path, name: str) -> list[str]:
    """Return the field `name` of every word in the CoNLL-U file `path`."""
    return [field for sentence in read_sentences(path) for field in sentence.get_column(name)]


def compare_columns(system: Path, gold: Path, name: str) -> np.ndarray:
    """Return a boolean for each word: whether `system` and `gold` agree in the column `name`."""
    return np.array(read_column(system, name)) == np.array(read_column(gold, name))


def format_scores(*scores: float) -> list[str]:
    """Return `scores` with two decimal places."""
    return [f"{score:.2f}" for score in scores]


if __name__ == "__main__":
    main()
