"""A lemmatizer with its reader, and a map over the reader's blocks in one process or several."""

import gc
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, groupby
from typing import Protocol, Self

from lexlem_cli.core.errors import InputError, LexlemError, format_option
from lexlem_cli.core.records import BLANK
from lexlem_cli.core.system import count_usable_cores
from lexlem_cli.formats.blocks import Block, merge_blocks
from lexlem_cli.formats.documents import ColumnarSentence
from lexlem_cli.formats.inputs import Reader
from lexlem_cli.lemmatizer.lemmatizer import Lemmatizer
from lexlem_cli.pipeline.options import PredictOptions

# Each worker starts its own analyser, which costs more than it saves on short input.
# Workers that are forked after this many words inherit the opened networks and the cache of frequent forms.
WORDS_BEFORE_WORKERS = 2000
_MAX_WINDOWS_WORKERS = 61  # Windows can wait on at most 63 handles, and Python uses two.


class _HasWordCount(Protocol):
    @property
    def words(self) -> int: ...


class Pipeline:
    """A worker that is not forked rebuilds its pipeline from `options` alone."""

    def __init__(self, options: PredictOptions) -> None:
        self.options = options
        with disable_gc():
            self.lemmatizer = Lemmatizer.load(
                options.model,
                device=options.device,
                candidates=options.candidates,
                dictionary=options.dictionary,
                marks=options.marks,
                trust_tags=options.trust_tags,
            )
        model = self.lemmatizer.model
        self.reader = Reader(
            options.input_format,
            encoding=options.encoding,
            tokenize=None if options.input_spec.is_tokenized else model.tokenizer.tokenize,
            column=str(options.column),
            id_column=None if options.id_column is None else str(options.id_column),
            no_header=options.no_header,
            utf16_offsets=options.utf16_offsets,
            language=model.language if options.model is None else None,
        )

    def check_predicts_tags(self, option: str) -> None:
        """Raise a `LexlemError` that names `option`, unless the model predicts tags."""
        if not self.lemmatizer.model.has_tagger:
            architecture = self.lemmatizer.info.kind
            raise LexlemError(
                f"{option} needs a model that predicts tags, and this {architecture} model does not"
            )

    def check_upos_is_available(self, sentences: Iterable[ColumnarSentence]) -> None:
        """Raise a `LexlemError` if a word of `sentences` lacks its UPOS, and the model cannot predict it."""
        if any(not sentence.upos or BLANK in sentence.upos for sentence in sentences):
            self.check_predicts_tags(f"{format_option('upos')} on words without UPOS")

    def get_process_count(self, jobs: int | None) -> int:
        """Return the number of processes to use. `jobs=None` requests one for each available core."""
        if jobs is not None and jobs < 1:
            raise LexlemError(f"jobs must be at least 1, got {jobs}")
        count = 1 if self.lemmatizer.model.is_on_cuda else jobs or count_usable_cores()
        return min(count, _MAX_WINDOWS_WORKERS) if sys.platform == "win32" else count

    def map_blocks[Result: _HasWordCount](
        self, process_block: Callable[[Self, Block], Result], blocks: Iterator[Block], jobs: int | None
    ) -> Generator[Result]:
        """Yield the result for each block, in order. Only large input starts workers."""
        process_count = self.get_process_count(jobs)
        # Large blocks are faster, but simultaneous ones repeat each other's forms, and the last runs alone.
        blocks = merge_blocks(blocks, 1 / (2 * process_count) ** 2)
        words_since_pause = 0  # Input that pauses arrives no faster than one process can handle it.
        for block in blocks:
            if not block.text:
                words_since_pause = 0
            elif process_count == 1 or words_since_pause < WORDS_BEFORE_WORKERS:
                result = process_block(self, block)
                words_since_pause += result.words
                yield result
            else:
                yield from self._map_in_workers(process_block, chain([block], blocks), process_count)

    def _map_in_workers[Result](
        self, process_block: Callable[[Self, Block], Result], blocks: Iterator[Block], process_count: int
    ) -> Iterator[Result]:
        from lexlem_cli.pipeline.workers import WorkerPool

        read_error: Exception | None = None

        def read_until_error() -> Iterator[Block]:
            """Defer a read error, so that the blocks before it are still processed, as in one process."""
            nonlocal read_error
            try:
                yield from blocks
            except (LexlemError, OSError) as error:
                read_error = error

        with closing(WorkerPool(self, process_count, process_block, _make_worker_death_error)) as pool:
            # At a pause, all pending results are yielded before the next read can block.
            for has_text, group in groupby(read_until_error(), lambda block: bool(block.text)):
                if has_text:
                    yield from pool.map(group, in_order=True)
        if read_error:
            raise read_error


def _make_worker_death_error(block: Block) -> InputError:
    message = "every worker that processed the sentences starting here was killed or crashed"
    return InputError(block.source, block.first_line, message)


@contextmanager
def disable_gc() -> Iterator[None]:
    """Disable the garbage collector, which would repeatedly traverse new objects that have no cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
