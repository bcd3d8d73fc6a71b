"""Reproduces LexEnLem's table on EDT 2.8, through `lexlem evaluate` and `lexlem bootstrap`.

    python benchmarks/lexenlem.py DATA [--part dev]

DATA holds et_edt_2.8. Models that are missing from benchmarks/work are trained first.
"""

import argparse
from pathlib import Path

from common import format_markdown_table
from runs import (
    format_training_cost,
    run_json_command,
    run_prediction,
    run_vabamorf,
    strip_annotations,
    train_cached_model,
    train_default_model,
)

TREEBANK = "et_edt_2.8"
# The thesis's accuracy on all, unseen and seen words for each candidate source, with Stanza's tags.
PUBLISHED_SCORES = {
    "vabamorf": "",
    "vabamorf-noguess": "96.87 / 88.64 / 98.58",
    "vabamorf-hmm": "96.70 / 87.69 / 98.57",
    "lexicon": "96.49 / 85.49 / 98.78",
    "none": "96.36 / 86.16 / 98.48",
}
DEFAULT_MODEL_LABEL, VABAMORF_LABEL = "the default model", "Vabamorf alone"


def train_lexenlem_model(data_directory: Path, source: str) -> Path:
    """Return the path of a LexEnLem model with the candidate `source`. Train it unless it is cached."""
    return train_cached_model(
        data_directory, TREEBANK, f"lexenlem-{source}", "--arch", "lexenlem", "--candidates", source
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_directory", type=Path, metavar="DATA")
    parser.add_argument("--part", choices=["dev", "test"], default="test")
    options = parser.parse_args()
    gold, train_path = (
        options.data_directory / TREEBANK / f"{part}.conllu.xz" for part in (options.part, "train")
    )
    models = {DEFAULT_MODEL_LABEL: train_default_model(options.data_directory, TREEBANK)}
    models |= {source: train_lexenlem_model(options.data_directory, source) for source in PUBLISHED_SCORES}

    forms = strip_annotations(gold)
    inputs = [
        forms,
        run_prediction(models[DEFAULT_MODEL_LABEL], forms, "--fill-tags"),
        strip_annotations(gold, keep_tags=True),
    ]
    outputs = {
        name: [run_prediction(model, input_path, "--trust-tags") for input_path in inputs]
        for name, model in models.items()
    }
    outputs[VABAMORF_LABEL] = [run_vabamorf(forms)]
    scores = {
        name: [run_json_command("evaluate", output, gold, "--train", train_path) for output in files]
        for name, files in outputs.items()
    }

    headers = ["all / unseen / seen", "published", "its own tags", "the default model's tags", "gold tags"]
    rows = [
        [
            name,
            PUBLISHED_SCORES.get(name, ""),
            *map(format_accuracies, system_scores),
            *[""] * (len(inputs) - len(system_scores)),
        ]
        for name, system_scores in scores.items()
    ]
    print(format_markdown_table(headers, rows))
    print(format_rank_table({name: files[0] for name, files in outputs.items()}, gold))
    classes = [name.replace("_", " ") for name in scores[DEFAULT_MODEL_LABEL][0]["error_classes"]]
    rows = [[name, *system_scores[0]["error_classes"].values()] for name, system_scores in scores.items()]
    print(format_markdown_table(["errors, own tags", *classes], rows))
    print(
        format_markdown_table(
            ["model", "training"], [(name, format_training_cost(path)) for name, path in models.items()]
        )
    )


def format_accuracies(score: dict) -> str:
    """Format the accuracy on all, unseen and seen words, from the report of `lexlem evaluate --json`."""
    return " / ".join(f"{subset['accuracy']:.2f}" for subset in (score, score["unseen"], score["seen"]))


def format_rank_table(outputs: dict[str, Path], gold: Path) -> str:
    """Bootstrap the systems' `outputs` against `gold`, and return a table of ranks and p-values."""
    bootstrap_report = run_json_command("bootstrap", *outputs.values(), gold)
    ranked_systems = sorted(
        zip(outputs, bootstrap_report["systems"], strict=True), key=lambda pair: -pair[1]["accuracy"]
    )
    p_values = {
        frozenset((pair["first"], pair["second"])): pair["p_value"] for pair in bootstrap_report["pairs"]
    }
    rows = []
    for (name, system), next_entry in zip(ranked_systems, [*ranked_systems[1:], None], strict=True):
        rank = "-".join(map(str, sorted({system["best_rank"], system["worst_rank"]})))
        p_value = f"{p_values[frozenset((system['name'], next_entry[1]['name']))]:.2g}" if next_entry else ""
        rows.append([rank, name, "{:.2f} to {:.2f}".format(*system["interval"]), p_value])
    return format_markdown_table(["rank", "own tags", "95% interval", "p against the next"], rows)


if __name__ == "__main__":
    main()
