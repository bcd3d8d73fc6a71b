"""Counts the lemmas of a corpus, or of each of its documents."""

import warnings
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from lexlem_cli.core.errors import LexlemError, format_error, format_option
from lexlem_cli.formats.blocks import Block
from lexlem_cli.pipeline.corpus_files import find_corpus_files
from lexlem_cli.pipeline.options import PredictOptions, parse_upos_tags
from lexlem_cli.pipeline.pipeline import Pipeline
from lexlem_cli.streams.paths import STDIN, StrPath, get_source_name, make_absolute, to_path_list
from lexlem_cli.tasks.lemma_counts import CountOptions, CountResult, DocumentCounts, count_block


@dataclass(frozen=True, slots=True)
class LemmaFrequency:
    lemma: str
    count: float  # an integer, unless `expected` is set
    per_million: float  # per million counted words
    upos: str | None = None  # only if `upos` is set


@dataclass(frozen=True)
class Frequencies:
    words: int  # the number of counted words, before filtering by UPOS
    distinct_lemmas: int
    lemmas: list[LemmaFrequency]  # in descending order of count
    analyser_failures: int
    document: str | None = None  # `None` for the whole input


class InputFile(NamedTuple):
    file_index: int
    path: StrPath
    name: str  # the prefix of its document ids


type _FileResult = tuple[int, CountResult | LexlemError]  # the file's index, and its counts or error


def lemma_frequencies(
    files: StrPath | Iterable[StrPath],
    options: PredictOptions | None = None,
    *,
    top: int | None = None,
    expected: bool = False,
    punctuation: bool = False,
    upos: bool | str | Collection[str] = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int], None] | None = None,
) -> Frequencies:
    """Return the lemma counts of `files`, which may be directories. The model predicts the missing lemmas.

    `options` select the model and the input format. Their `lowercase` and `on_error` apply too, and their
    `upos` filters the words without splitting the counts. `top` limits the number of lemmas returned.
    `expected` divides each word among its candidate lemmas by their probabilities. `punctuation` includes
    punctuation. `upos` counts each part of speech separately and, if it names tags, returns only those.
    `jobs` is the number of processes, and `scheduler` the address of a Dask scheduler.
    `progress` is called with the number of words read since its previous call.
    """
    options = options or PredictOptions()
    count_options = _build_count_options(options, expected, punctuation, upos, by_document=False)
    partial_counts = _iter_partial_counts(files, options, count_options, jobs, scheduler, progress)
    [total] = _sum_by_document(partial_counts) or [DocumentCounts(None)]
    return _rank_lemmas(total, top)


def document_frequencies(
    files: StrPath | Iterable[StrPath],
    options: PredictOptions | None = None,
    *,
    top: int | None = None,
    expected: bool = False,
    punctuation: bool = False,
    upos: bool | str | Collection[str] = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int], None] | None = None,
) -> Iterator[Frequencies]:
    """Yield the result of `lemma_frequencies` for each document: a record, a CoNLL-U `newdoc`, or a file.

    With `options.id_column`, all the records that have the same id are one document.
    """
    options = options or PredictOptions()
    count_options = _build_count_options(options, expected, punctuation, upos, by_document=True)
    partial_counts = _iter_partial_counts(files, options, count_options, jobs, scheduler, progress)
    # Records with the same id may be anywhere in the input. The parts of any other document are adjacent.
    groups: Iterable[Iterable[DocumentCounts]] = [partial_counts]
    if options.id_column is None:
        groups = (group for _, group in groupby(partial_counts, lambda part: part.document))
    return (_rank_lemmas(total, top) for group in groups for total in _sum_by_document(group))


def _build_count_options(
    options: PredictOptions,
    expected: bool,
    punctuation: bool,
    upos: bool | str | Collection[str],
    *,
    by_document: bool,
) -> CountOptions:
    tag_lists = options.upos, () if isinstance(upos, bool) else parse_upos_tags(upos)
    tag_sets = [frozenset(tags) for tags in tag_lists if tags]
    kept_upos = frozenset.intersection(*tag_sets) if tag_sets else None
    return CountOptions(expected, punctuation, by_document, bool(upos), kept_upos)


def _sum_by_document(partial_counts: Iterable[DocumentCounts]) -> list[DocumentCounts]:
    """Return the sum of the `partial_counts` of each document, in order of first occurrence."""
    total_by_document: dict[str | None, DocumentCounts] = {}
    for part in partial_counts:
        if (total := total_by_document.setdefault(part.document, part)) is not part:
            total.add(part)
    return list(total_by_document.values())


def _rank_lemmas(total: DocumentCounts, top: int | None) -> Frequencies:
    rows = [(-count, *key) for key, count in total.lemma_counts.items()]
    lemmas = [
        LemmaFrequency(lemma, -count, -1e6 * count / total.word_count, upos)
        for count, lemma, upos in sorted(rows)[:top]
    ]
    return Frequencies(total.word_count, len(rows), lemmas, total.analyser_failure_count, total.document)


def _iter_partial_counts(
    files: StrPath | Iterable[StrPath],
    options: PredictOptions,
    count_options: CountOptions,
    jobs: int | None,
    scheduler: str | None,
    progress: Callable[[int], None] | None,
) -> Iterator[DocumentCounts]:
    """Yield the counts of each block or file, and then warn of the input that was skipped."""
    pipeline = Pipeline(options)
    inputs, listing_errors = list_input_files(to_path_list(files), options.input_format)
    if listing_errors and options.on_error == "stop":
        raise LexlemError(listing_errors[0])
    if scheduler:
        results = _count_on_cluster(scheduler, count_options, pipeline, inputs)
    else:
        results = _count_files(count_options, pipeline, inputs, jobs)
    summary = CountResult(file_errors=listing_errors)
    with closing(results):
        for result in results:
            yield from result.document_counts
            summary = _add_totals(summary, result)
            if progress:
                progress(result.words)
    if (
        summary.file_errors
        and len(summary.file_errors) == len(inputs) + len(listing_errors)
        and not summary.words
    ):
        raise LexlemError(summary.file_errors[0])  # No file could be read, so an option is probably wrong.
    for message in summary.file_errors:
        warnings.warn(f"the rest of this file was not counted: {message}", stacklevel=1)
    if summary.malformed_count:
        message = f"{summary.malformed_count:,} malformed and not counted; the first at {summary.first_error}"
        warnings.warn(message, stacklevel=1)


def _add_totals(first: CountResult, second: CountResult) -> CountResult:
    """Return the sum of two results, without their `document_counts`."""
    return CountResult(
        words=first.words + second.words,
        malformed_count=first.malformed_count + second.malformed_count,
        first_error=first.first_error or second.first_error,
        file_errors=[*first.file_errors, *second.file_errors] if second.file_errors else first.file_errors,
    )


def list_input_files(paths: list[StrPath], input_format: str) -> tuple[list[InputFile], list[str]]:
    """Return the files in `paths` and below its directories, and a message for each unreadable path there."""
    if any(path != STDIN and Path(path).is_dir() for path in paths):
        listing = find_corpus_files(paths, input_format)
        inputs = [InputFile(index, path, str(path)) for index, path in enumerate(listing.sizes)]
        return inputs, sorted(listing.read_errors.values())
    return [
        InputFile(index, path, get_source_name(path) if paths[1:] else "") for index, path in enumerate(paths)
    ], []


def _count_files(
    count_options: CountOptions, pipeline: Pipeline, inputs: list[InputFile], jobs: int | None
) -> Generator[CountResult]:
    # A treebank that has all its lemmas can be counted in any language.
    reader = replace(pipeline.reader, include_in_sample=count_options.needs_model)
    file_errors: list[str] = []

    def read_blocks() -> Iterator[Block]:
        for file in inputs:
            try:
                yield from reader.read_blocks(file.path, file.name)
            except (LexlemError, OSError) as error:
                if pipeline.options.on_error == "stop":
                    raise
                file_errors.append(_format_file_error(file, format_error(error)))

    yield from pipeline.map_blocks(partial(count_block, count_options), read_blocks(), jobs)
    yield CountResult(file_errors=file_errors)


def _count_on_cluster(
    address: str, count_options: CountOptions, pipeline: Pipeline, inputs: list[InputFile]
) -> Generator[CountResult]:
    """Yield the counts of each file, in the order of `inputs`."""
    from lexlem_cli.pipeline.cluster import run_on_cluster

    if any(file.path == STDIN for file in inputs):
        raise LexlemError(f"{format_option('scheduler')} requires files or directories, got standard input")
    tasks = [file._replace(path=make_absolute(file.path)) for file in inputs]
    result_by_index: dict[int, CountResult | LexlemError] = {}
    results = run_on_cluster(
        address, pipeline, partial(_count_file, count_options), tasks, _build_error_result
    )
    with closing(results):
        for file_index in range(len(tasks)):
            while file_index not in result_by_index:
                result_by_index.update([next(results)])
            if isinstance(result := result_by_index.pop(file_index), LexlemError):
                raise result
            yield result


def _count_file(count_options: CountOptions, pipeline: Pipeline, file: InputFile) -> _FileResult:
    summary = CountResult()

    def iter_partial_counts() -> Iterator[DocumentCounts]:
        nonlocal summary
        for result in _count_files(count_options, pipeline, [file], jobs=1):
            summary = _add_totals(summary, result)
            yield from result.document_counts

    totals = _sum_by_document(iter_partial_counts())
    return file.file_index, summary._replace(document_counts=totals)


def _build_error_result(file: InputFile, message: str) -> _FileResult:
    return file.file_index, LexlemError(_format_file_error(file, message))


def _format_file_error(file: InputFile, message: str) -> str:
    source = get_source_name(file.path)
    return message if source in message else f"{source}: {message}"
