"""Reads and counts unannotated text, for the architectures that learn from it."""

from array import array
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from tempfile import gettempdir
from typing import IO

from lexlem_cli.core.errors import LexlemError
from lexlem_cli.core.progress import ProgressReporter
from lexlem_cli.core.spelling import normalize_text
from lexlem_cli.formats.inputs import read_forms
from lexlem_cli.model_file.archive import DataRecord
from lexlem_cli.streams.paths import StrPath, get_source_name
from lexlem_cli.tokenizer.tokenizer import Tokenizer

SENTENCE_BOUNDARY_ID = 0  # the form ID that separates sentences

_CHUNK_WORDS = 500_000


class FormIdSequence:
    """A text as form IDs, in the temporary file `stream`.

    Iterating over it yields chunks of whole sentences, which start and end with `SENTENCE_BOUNDARY_ID`.
    """

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._chunk_byte_counts: list[int] = []

    def write_chunk(self, chunk: array[int]) -> None:
        """Append the form IDs in `chunk`."""
        try:
            self._chunk_byte_counts.append(self._stream.write(chunk))
            self._stream.flush()
        except OSError as error:
            with suppress(OSError):  # Closing it later would raise the error again, without the directory.
                self._stream.close()
            raise LexlemError(f"cannot write a temporary file in {gettempdir()}: {error.strerror}") from None

    def __iter__(self) -> Iterator[array[int]]:
        self._stream.seek(0)
        return (array("i", self._stream.read(byte_count)) for byte_count in self._chunk_byte_counts)


class RawText:
    """Input files of which only the forms are read. Each pass streams them and recomputes `records`."""

    def __init__(
        self, paths: Sequence[StrPath], input_format: str, encoding: str, abbreviations: Collection[str] = ()
    ) -> None:
        self.name = ", ".join(map(get_source_name, paths))
        self.records: list[DataRecord] = []
        self._paths, self._input_format, self._encoding = paths, input_format, encoding
        self._tokenize = Tokenizer(abbreviations).tokenize

    def iter_sentences(self) -> Iterator[list[str]]:
        """Yield the forms of each sentence. Raise `LexlemError` if the files have no words."""
        self.records = [DataRecord.from_path("raw", path) for path in self._paths]
        for path, record in zip(self._paths, self.records, strict=True):
            for forms in read_forms(path, self._input_format, self._encoding, self._tokenize):
                record.sentences += 1
                record.words += len(forms)
                yield forms
        if self.records and not any(record.words for record in self.records):
            raise LexlemError(f"there are no words to learn from in {self.name}")

    def count_forms(
        self, reporter: ProgressReporter, id_sequence: FormIdSequence | None = None
    ) -> Counter[str]:
        """Return the count of each normalized form, in order of first occurrence.

        The text is also written to `id_sequence`, where a form's ID is its 1-based index in the result.
        """
        form_ids = _FormIds()
        counts_by_id: Counter[int] = Counter()
        with reporter.track_stage("Reading the raw text") as advance:
            for chunk in self._iter_id_chunks(form_ids):
                counts_by_id.update(chunk)
                advance(len(chunk) - chunk.count(SENTENCE_BOUNDARY_ID))
                if id_sequence:
                    id_sequence.write_chunk(chunk)
        return Counter({form: counts_by_id[form_id] for form_id, form in enumerate(form_ids.forms, 1)})

    def _iter_id_chunks(self, form_ids: _FormIds) -> Iterator[array[int]]:
        chunk = array("i", [SENTENCE_BOUNDARY_ID])
        for forms in self.iter_sentences():
            chunk.extend(map(form_ids.__getitem__, forms))
            chunk.append(SENTENCE_BOUNDARY_ID)
            if len(chunk) >= _CHUNK_WORDS:
                yield chunk
                chunk = array("i", [SENTENCE_BOUNDARY_ID])
        yield chunk


class _FormIds(dict[str, int]):
    """Assigns IDs from 1 on first lookup. Spellings with the same normalized form share an ID."""

    def __init__(self) -> None:
        self.forms: list[str] = []

    def __missing__(self, spelling: str) -> int:
        form = normalize_text(spelling)
        if form not in self:
            self.forms.append(form)
            self[form] = len(self.forms)
        return self.setdefault(spelling, self[form])
