"""The reader through which every command reads every input format."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from importlib import import_module
from typing import Protocol

from lexlem_cli.core.errors import LexlemError, format_option
from lexlem_cli.formats import conllu
from lexlem_cli.formats.blocks import Block, IdScheme
from lexlem_cli.formats.conllu import ConlluSentence
from lexlem_cli.formats.documents import ColumnarSentence, collect_sentences
from lexlem_cli.formats.input_format import InputFormat, InputOptions, TokenizeFunction
from lexlem_cli.formats.registry import INPUT_FORMATS
from lexlem_cli.streams.paths import StrPath, get_source_name, to_path_list
from lexlem_cli.streams.reading import is_regular_file

# The size of the sample from the start of a file in which its language is checked.
_MIN_SAMPLE_WORDS = 200
_MAX_SAMPLE_WORDS = 400
_MAX_SAMPLE_CHARACTERS = 1 << 22
_INVALID_IN_SENT_ID = re.compile(r"[\s%:]")


class ExpectedLanguage(Protocol):
    @property
    def name(self) -> str: ...

    def is_foreign(self, forms: Iterable[str]) -> bool: ...


@dataclass(frozen=True)
class Reader(InputOptions):
    input_format: str = "conllu"
    _: KW_ONLY
    # If set, a file that is clearly in another language is an error.
    language: ExpectedLanguage | None = None
    include_in_sample: Callable[[ColumnarSentence], bool] = bool  # Selects sentences for the language check.
    is_interactive: bool = False  # The writer of a pipe waits for responses, so the check only warns.

    @cached_property
    def format(self) -> InputFormat:
        if self.input_format not in INPUT_FORMATS:
            raise LexlemError(
                f"input_format must be one of {', '.join(INPUT_FORMATS)}, got {self.input_format!r}"
            )
        module_name, class_name = INPUT_FORMATS[self.input_format].class_path.split(".")
        return getattr(import_module(f"lexlem_cli.formats.{module_name}"), class_name)(self)

    def read_blocks(self, paths: StrPath | Iterable[StrPath], corpus_name: str = "") -> Iterator[Block]:
        """Yield the blocks of each file in turn. A `corpus_name` becomes the prefix of every id."""
        paths = to_path_list(paths)
        record_count = 0
        for path in paths:
            name = corpus_name or (get_source_name(path) if len(paths) > 1 else "")
            name = name.encode(errors="backslashreplace").decode()
            id_scheme = IdScheme(name, _format_sent_id_prefix(name) if corpus_name else "", record_count)
            blocks = self.format.read_blocks(path)
            for block in self._check_language(blocks, path, self.language) if self.language else blocks:
                record_count = id_scheme.number_offset + block.next_number - 1
                yield block._replace(id_scheme=id_scheme)

    def read_conllu_sentences(self, paths: StrPath | Iterable[StrPath]) -> Iterator[ConlluSentence]:
        """Yield the CoNLL-U sentences that have words, with all their lines. Raise on a malformed one."""
        for block in self.read_blocks(paths):
            for sentence in conllu.parse_block(block):
                if sentence.error:
                    raise sentence.error
                if sentence.words:
                    yield sentence

    def parse_sentences(self, blocks: Iterable[Block]) -> Iterator[ColumnarSentence]:
        """Yield the sentences of `blocks` in any format as columns. Raise `InputError` on a malformed one."""
        for block in blocks:
            for document in self.format.parse_documents(block) if block.text else ():
                if document.error:
                    raise document.error
                yield from document.sentences

    def _check_language(
        self, blocks: Iterator[Block], path: StrPath, language: ExpectedLanguage
    ) -> Iterator[Block]:
        """Yield the `blocks` of `path`, buffered until the sample has been checked or the input pauses."""
        forms: list[str] = []
        buffered_blocks: list[Block] = []
        character_count = 0
        has_yielded_text = False
        for block in blocks:
            buffered_blocks.append(block)
            if not block.text:
                has_yielded_text = character_count > 0
                yield from buffered_blocks
                buffered_blocks.clear()
                continue
            character_count += len(block.text)
            for sentence in filter(
                self.include_in_sample, collect_sentences(self.format.parse_documents(block))
            ):
                forms += sentence.forms
            if len(forms) >= _MIN_SAMPLE_WORDS and language.is_foreign(forms[:_MAX_SAMPLE_WORDS]):
                # A caller that waits for responses depends on getting all of them.
                warn_only = has_yielded_text or (self.is_interactive and not is_regular_file(path))
                _report_language_mismatch(block.source, language.name, warn_only)
                break
            if len(forms) >= _MAX_SAMPLE_WORDS or character_count > _MAX_SAMPLE_CHARACTERS:
                break
        yield from buffered_blocks
        yield from blocks


def _report_language_mismatch(source: str, language_name: str, warn_only: bool) -> None:
    message = (
        f"{source} does not look {language_name}; make a model for its language with `lexlem train` "
        f"and name it with {format_option('model')}"
    )
    if not warn_only:
        raise LexlemError(
            f"{message}, or pass {format_option('model', 'et')} to use the {language_name} model anyway"
        )
    warnings.warn(message, stacklevel=1)


def _format_sent_id_prefix(file_name: str) -> str:
    """A `sent_id` cannot contain spaces, and UD reserves its slash for parallel treebanks."""
    escaped = _INVALID_IN_SENT_ID.sub(lambda match: "%" + match[0].encode().hex("%").upper(), file_name)
    return escaped.replace("/", ":") + ":"


def read_sentences(paths: StrPath | Iterable[StrPath], encoding: str = "utf-8") -> Iterator[ConlluSentence]:
    """Yield the sentences of the CoNLL-U files `paths`. Raise `InputError` on a malformed one."""
    return Reader(encoding=encoding).read_conllu_sentences(paths)


def read_forms(
    paths: StrPath | Iterable[StrPath],
    input_format: str,
    encoding: str = "utf-8",
    tokenize: TokenizeFunction | None = None,
) -> Iterator[list[str]]:
    """Yield the word forms of each sentence in `paths`."""
    reader = Reader(input_format, encoding=encoding, tokenize=tokenize)
    return (sentence.forms for sentence in reader.parse_sentences(reader.read_blocks(paths)))
