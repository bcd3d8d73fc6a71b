"""Trains the `combined` and `rnn` checkers, and builds the model file that all three methods share."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from lexlem_cli.architectures.checker.examples import CheckerJob, compute_sample_weights
from lexlem_cli.architectures.checker.features import FeatureExtractor, Features, RawVocabulary
from lexlem_cli.architectures.checker.model import encode_features, encode_symbols, get_symbols
from lexlem_cli.architectures.checker.network import HIDDEN_SIZE, CombinedNetwork, RnnNetwork
from lexlem_cli.architectures.checker.records import Accuracy, compute_accuracy, is_checkable
from lexlem_cli.architectures.registry import CHECKER_KIND
from lexlem_cli.core.arrays import Array
from lexlem_cli.model_file.archive import ModelFile, ModelInfo
from lexlem_cli.networks.export import store_network
from lexlem_cli.networks.network import Network
from lexlem_cli.networks.trainer import TrainerConfig, train_network

_TRAINER_CONFIGS = {
    "combined": TrainerConfig(
        max_epoch_count=6, early_stopping_epoch_count=6, learning_rate=0.002, weight_decay=0.05
    ),
    "rnn": TrainerConfig(
        max_epoch_count=6, early_stopping_epoch_count=6, learning_rate=0.005, max_gradient_norm=1.0
    ),
}
_BATCH_SIZE = 128
_MAX_EPOCH_EXAMPLES = 150_000
_MIN_FEATURE_FREQUENCY = 20
_MIN_SYMBOL_FREQUENCY = 3  # Rarer symbols are mapped to the unknown symbol, so that it is trained too.


def train_combined(job: CheckerJob) -> ModelFile:
    """Train a `CombinedChecker`, and return its unsaved model file."""
    examples, file = job.examples, create_model_file("combined", job)
    form_counts = job.raw.count_forms(job.reporter)
    raw_counts = {form: count for form, count in form_counts.items() if is_checkable(form)}
    features = _extract_out_of_fold_features(job, RawVocabulary(raw_counts))
    feature_counts = Counter(name for _, sparse in features[: len(examples.train)] for name in sparse)
    feature_ids = _assign_ids(feature_counts, _MIN_FEATURE_FREQUENCY)
    dense_features, sparse_ids = encode_features(features, feature_ids)
    lengths = np.count_nonzero(sparse_ids, axis=1).clip(1)
    torch.manual_seed(job.seed)
    network = CombinedNetwork(torch.from_numpy(dense_features[: len(examples.train)]), len(feature_ids))
    file.write_json("clues.json", feature_ids)
    file.write_json("words.json", list(examples.words.items()))
    file.write_json("raw.json", raw_counts)
    file.info.settings |= {"clues": len(feature_ids), "hidden": HIDDEN_SIZE}
    return _train_and_store_network(
        job,
        file,
        network,
        lambda indices: (dense_features[indices], sparse_ids[indices, : lengths[indices].max()]),
    )


def train_rnn(job: CheckerJob) -> ModelFile:
    """Train an `RnnChecker`, and return its unsaved model file."""
    examples, file = job.examples, create_model_file("rnn", job)
    symbol_counts = Counter(symbol for example in examples.train for symbol in get_symbols(example.pair))
    symbol_ids = _assign_ids(symbol_counts, _MIN_SYMBOL_FREQUENCY)
    pairs = [example.pair for example in examples.train + examples.dev]
    torch.manual_seed(job.seed)
    network = RnnNetwork(len(symbol_ids) + 1)
    file.write_json("symbols.json", symbol_ids)
    file.info.settings["hidden"] = HIDDEN_SIZE
    return _train_and_store_network(
        job, file, network, lambda indices: encode_symbols([pairs[index] for index in indices], symbol_ids)
    )


def create_model_file(method: str, job: CheckerJob) -> ModelFile:
    """Return a new checker model file with the settings and parts that every `method` has."""
    file = ModelFile(ModelInfo(CHECKER_KIND, settings={"method": method, "seed": job.seed}))
    file.write_json("tags.json", job.examples.tags)
    return file


def record_results(file: ModelFile, job: CheckerJob, dev_accuracy: Accuracy) -> None:
    """Add the sizes of the raw text files, which are known only after reading them, and the dev scores."""
    file.info.data += job.raw.records
    file.info.scores = {
        "dev, three classes": dev_accuracy.three_class,
        "dev, correct or not": dev_accuracy.binary,
    }


def _assign_ids(counts: Counter[str], min_frequency: int) -> dict[str, int]:
    """Number the frequent keys of `counts` from 1, in sorted order. Id 0 is padding or unknown."""
    keys = sorted(key for key, count in counts.items() if count >= min_frequency)
    return {key: key_id for key_id, key in enumerate(keys, 1)}


def _extract_out_of_fold_features(job: CheckerJob, raw_forms: RawVocabulary) -> list[Features]:
    """Return the features of the train examples, then of the dev examples."""
    examples = job.examples.train + job.examples.dev
    pairs_by_fold = defaultdict(list)
    for example in examples:
        pairs_by_fold[example.fold_index].append(example.pair)
    features_by_pair = {}
    with job.reporter.track_stage("Extracting features", len(examples)) as advance:
        for fold_index, pairs in pairs_by_fold.items():
            extractor = FeatureExtractor(job.examples.get_out_of_fold_words(fold_index), raw_forms)
            for pair in pairs:
                dense, sparse = extractor.extract_features(pair)
                # Most feature names recur, so interning them saves memory.
                features_by_pair[pair] = Features(dense, list(map(sys.intern, sparse)))
            advance(len(pairs))
    return [features_by_pair[example.pair] for example in examples]


def _train_and_store_network(
    job: CheckerJob, file: ModelFile, network: Network, encode_batch: Callable[[Array], Sequence[Array]]
) -> ModelFile:
    """`encode_batch` returns the inputs of `network`, given indices into the train + dev examples."""
    examples, method = job.examples, file.info.settings["method"]
    config = _TRAINER_CONFIGS[method]
    labels = torch.tensor([example.label for example in examples.train])
    sample_weights = torch.tensor(compute_sample_weights(examples.train))
    dev_indices = len(labels) + np.arange(len(examples.dev))

    def build_inputs(indices: Array) -> list[Tensor]:
        return list(map(torch.from_numpy, encode_batch(indices)))

    def sample_batches(epoch: int, rng: np.random.Generator) -> list[Array]:
        indices = rng.permutation(len(labels))[:_MAX_EPOCH_EXAMPLES]
        return np.split(indices, range(_BATCH_SIZE, len(indices), _BATCH_SIZE))

    def compute_batch_loss(indices: Array, _: np.random.Generator) -> Tensor:
        losses = nn.functional.cross_entropy(
            network(*build_inputs(indices)), labels[indices], reduction="none"
        )
        return (losses * sample_weights[indices]).mean()

    @torch.no_grad()
    def compute_dev_accuracy() -> Accuracy:
        logits = network(*build_inputs(dev_indices)).numpy()
        return compute_accuracy(logits, [example.label for example in examples.dev])

    result = train_network(
        method,
        network,
        config,
        make_batches=sample_batches,
        compute_loss=compute_batch_loss,
        compute_dev_score=lambda: compute_dev_accuracy().three_class,
        seed=job.seed,
        reporter=job.reporter,
    )
    file.info.settings |= {"learning_rate": config.learning_rate, "best_epoch": result.best_epoch}
    store_network(file, method, network, {"forward": build_inputs(dev_indices[:2])})
    record_results(file, job, compute_dev_accuracy())
    return file
