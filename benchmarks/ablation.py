"""Measures what each part of the ranker contributes, by training without that part.

    python benchmarks/ablation.py DATA [TREEBANK]

Scores are on the dev set, from FORM only and without the generator.
"""

import sys
from dataclasses import replace
from pathlib import Path

from common import format_markdown_table, get_work_path, log_progress

from lexlem_cli import Lemmatizer, train
from lexlem_cli.architectures.supervised.model import RankerModel
from lexlem_cli.formats.treebank import build_treebank_batch, compute_accuracy, read_treebank

OVERRIDES_BY_ABLATION = {
    "Nothing": {},
    "Context": {"reaches": (100_000,)},
    "The loss on tags": {"tag_loss": 0.0},
    "Dropout of features, and weight decay": {"feature_dropout": 0.0, "weight_decay": 0.0},
    "Sentences with altered case": {"recased_share": 0.0},
}
SHORT_TRAINING_SETTINGS = {"ranker.epochs": 6, "generator.epochs": 1, "generator.hidden_size": 8}


def score_ablation(treebank_directory: Path, overrides: dict) -> list[str]:
    """Train with `overrides` of the ranker's settings. Return the accuracy on dev and on upper-cased dev."""
    log_progress(f"{treebank_directory.name} {overrides}")
    train_path, dev_path = treebank_directory / "train.conllu.xz", treebank_directory / "dev.conllu.xz"
    model_path = get_work_path("ablation.lexlem")
    settings = SHORT_TRAINING_SETTINGS | {f"ranker.{name}": value for name, value in overrides.items()}
    sources = ["vabamorf"] * treebank_directory.name.startswith("et_")
    train(train_path, model_path, dev=dev_path, candidates=sources, settings=settings, force=True)
    model = Lemmatizer.load(model_path).model
    assert isinstance(model, RankerModel)
    sentences = read_treebank(dev_path, "utf-8")
    original_batch = build_treebank_batch(sentences)
    upper_case_batch = replace(original_batch, forms=[form.upper() for form in original_batch.forms])
    rankings = [
        model.ranker.rank_candidates(model.ranker.encode_batch(batch))
        for batch in (original_batch, upper_case_batch)
    ]
    return [f"{compute_accuracy(ranking.lemmas, sentences):.2f}" for ranking in rankings]


if __name__ == "__main__":
    treebank_directory = Path(sys.argv[1], (sys.argv[2:] or ["hu_szeged"])[0])
    rows = [
        [name, *score_ablation(treebank_directory, overrides)]
        for name, overrides in OVERRIDES_BY_ABLATION.items()
    ]
    print(format_markdown_table(["left out", "as written", "in capitals"], rows))
