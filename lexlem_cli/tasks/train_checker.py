"""Trains a checker on a treebank and optional raw text, and saves it."""

from collections import Counter
from collections.abc import Iterable
from functools import partial
from importlib.util import find_spec

from lexlem_cli.architectures.checker.examples import CheckerJob, ExampleSets
from lexlem_cli.architectures.checker.records import Label, TreebankWord
from lexlem_cli.architectures.rawtext import RawText
from lexlem_cli.architectures.registry import CHECKER_METHODS, import_train_function
from lexlem_cli.core.errors import LexlemError, format_option
from lexlem_cli.core.progress import ProgressReporter
from lexlem_cli.core.records import Batch
from lexlem_cli.core.spelling import remove_all_marks
from lexlem_cli.formats.treebank import count_words, read_treebank
from lexlem_cli.lemmatizer.lemmatizer import Lemmatizer
from lexlem_cli.model_file.archive import DataRecord, ModelInfo
from lexlem_cli.streams.paths import StrPath, to_path_list
from lexlem_cli.tasks.train import check_model_output


def train_checker(
    files: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    method: str = "combined",
    raw: StrPath | Iterable[StrPath] = (),
    lemmatizer: Lemmatizer | None = None,
    encoding: str = "utf-8",
    seed: int = 1,
    force: bool = False,
    reporter: ProgressReporter | None = None,
) -> ModelInfo:
    """Train a checker on the CoNLL-U `files`, save it to `output`, and return its metadata.

    `method` is "combined", "rnn" or "svm". `raw` names files of running text. For "svm", `lemmatizer`
    replaces the suffix rules that lemmatize that text. `force` allows an existing `output` to be replaced.
    """
    files, raw, reporter = to_path_list(files), to_path_list(raw), reporter or ProgressReporter()
    _check_arguments(method, bool(raw), lemmatizer)
    check_model_output(output, [*files, *raw], force=force)
    train_method = import_train_function(method)
    with reporter.track_stage("Deriving examples"):
        treebanks = [read_treebank(path, encoding) for path in files]
        data_records = [
            DataRecord.from_path("train", path, len(sentences), count_words(sentences))
            for path, sentences in zip(files, treebanks, strict=True)
        ]
        examples = ExampleSets([sentence for sentences in treebanks for sentence in sentences], seed)
        del treebanks
    class_sizes = Counter(example.label for example in examples.train)
    reporter.log_message(
        f"Examples: {', '.join(f'{class_sizes[label]:,} {label.name.lower()}' for label in Label)}; "
        f"{len(examples.dev):,} dev examples with unseen strings are held out"
    )
    tagger = partial(_tag_batch, lemmatizer) if lemmatizer else None
    job = CheckerJob(examples, RawText(raw, "text", encoding), tagger, seed, reporter)
    file = train_method(job)
    file.info.data[:0] = data_records
    file.save(output)
    return file.info


def _tag_batch(lemmatizer: Lemmatizer, batch: Batch) -> list[TreebankWord]:
    prediction = lemmatizer.predict(batch, include_tags=True)
    analyses = zip(batch.forms, prediction.lemmas, prediction.tags, strict=True)
    return [TreebankWord(form, remove_all_marks(lemma), *tag) for form, lemma, tag in analyses]


def _check_arguments(method: str, has_raw: bool, lemmatizer: Lemmatizer | None) -> None:
    if method not in CHECKER_METHODS:
        raise LexlemError(
            f"{format_option('method')} must be one of {', '.join(CHECKER_METHODS)}, got {method!r}"
        )
    method_option, raw_option = format_option("method", method), format_option("raw")
    if method == "svm" and not has_raw:
        raise LexlemError(f"{method_option} trains word vectors on running text, so it requires {raw_option}")
    if method == "svm" and not find_spec("sklearn"):
        raise LexlemError(f"{method_option} requires scikit-learn; install lexlem with its extra [checker]")
    if method == "rnn" and has_raw:
        raise LexlemError(f"{method_option} reads only characters, so it does not accept {raw_option}")
    if lemmatizer and method != "svm":
        raise LexlemError(f"{method_option} does not lemmatize the raw text, so it takes no lemmatizer model")
    if lemmatizer and not lemmatizer.model.has_tagger:
        raise LexlemError(f"a {lemmatizer.info.kind} model predicts no UPOS, so it cannot tag the raw text")
