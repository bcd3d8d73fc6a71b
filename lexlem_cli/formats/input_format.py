"""The interface that each input format implements."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lexlem_cli.core.records import Tokens
from lexlem_cli.formats.blocks import Block
from lexlem_cli.formats.documents import Document
from lexlem_cli.formats.outputs import OutputOptions
from lexlem_cli.streams.paths import StrPath

type TokenizeFunction = Callable[[Sequence[str]], list[Tokens]]


@dataclass(frozen=True, kw_only=True)
class InputOptions:
    encoding: str = "utf-8"
    tokenize: TokenizeFunction | None = None  # Required by the formats whose text is not tokenized.
    column: str = "text"  # The record field that holds the text: a name, or with `no_header` a number.
    id_column: str | None = None  # The record field that is the document id, given like `column`.
    no_header: bool = False
    utf16_offsets: bool = False  # Whether offsets count UTF-16 code units instead of characters.
    include_positions: bool = True  # Whether to extract `sent_id` and `TokenRange` from CoNLL-U.


class Layout(NamedTuple):
    """The columns of an output. Several files can share one output only if their `columns` are equal."""

    columns: str
    header: str = ""  # The text that starts the output.


class InputFormat(ABC):
    def __init__(self, options: InputOptions) -> None:
        self.options = options

    @abstractmethod
    def read_blocks(self, path: StrPath) -> Iterator[Block]:
        """Split the file at `path` into blocks. This is cheap, so one process can supply many workers."""

    @abstractmethod
    def parse_documents(self, block: Block) -> list[Document]:
        """Parse `block` into documents, including malformed ones."""

    def format_original(self, document: Document, options: OutputOptions) -> str:
        """Return the original lines of `document` with its annotations added. Plain text has no such form."""
        raise NotImplementedError

    def get_layout(
        self, block: Block, documents: Sequence[Document], options: OutputOptions
    ) -> Layout | None:
        """Return the layout of `format_original` for the `documents` of `block`, or None if unknown."""
        return Layout("")

    def _tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        assert self.options.tokenize is not None
        return self.options.tokenize(texts)
