"""Candidates from the dictionaries of the optional `simplemma` package.

Features hash the tags that this source writes, so their text is part of the model format.
"""

import lzma
from collections.abc import Mapping, Sequence, Set
from copy import copy
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from lexlem_cli.candidates.source import GUESS_PREFIX, Candidate, Source
from lexlem_cli.core.errors import LexlemError, format_option
from lexlem_cli.core.spelling import capitalize, lower, normalize_text
from lexlem_cli.model_file.archive import ModelFile

if TYPE_CHECKING:
    from lexlem_cli.candidates.simplemma_entries import DictionaryEntries

SIMPLEMMA = "simplemma"  # the name of the source and of the package
_INSTALL_ADVICE = "install lexlem with its [simplemma] extra"

# simplemma 2.0.0's dictionaries. The list serves to suggest one before the package is installed.
_DICTIONARY_CODES = """
    ar ast bg ca cs cy da de el en enm eo es et fa fi fr ga gd gl grc gv hbs he hi hu hy id is it ka la lb
    lt lv mk ml ms nb nl nn pl pt ro ru se sk sl sq sv sw tl tr uk
""".split()
_CODE_ALIASES = {"sme": "se", "no": "nb", "hr": "hbs", "sr": "hbs", "bs": "hbs"}
_DATA_DIRECTORY = "strategies/dictionaries/data"
# The keys in the manifest's settings, and the parts of a model file, for the fields of `DictionaryIndex`.
_SETTING_KEYS = ("simplemma.language", "simplemma.version", "simplemma.sha256")
_PARTS = ("simplemma/blocks.tsv", "simplemma/classes.safetensors")


class DictionaryIndex(NamedTuple):
    """Identifies a dictionary, and holds what training derives from it so that prediction starts quickly."""

    code: str
    version: str
    checksum: str
    blocks: bytes  # See `build_block_index`.
    classes: bytes  # See `InflectionClasses.to_bytes`.


def find_dictionary_code(language: str) -> str | None:
    """Return simplemma's code for the language code `language`, or `None` if it has no such dictionary."""
    code = language.partition("-")[0]
    return code if code in _DICTIONARY_CODES else _CODE_ALIASES.get(code)


def format_dictionary_hint(language: str) -> str:
    """Return the advice to train a model of `language` with its dictionary."""
    hint = (
        f"simplemma has a dictionary for {language!r}, which usually makes the model more accurate: "
        f"add {format_option('candidates', SIMPLEMMA)}"
    )
    return hint if find_spec(SIMPLEMMA) else f"{hint}, and {_INSTALL_ADVICE}"


class Simplemma(Source):
    """A dictionary that gives each form one lemma, with simplemma's guess for a form that it lacks."""

    def __init__(self, index: DictionaryIndex, model_name: str = "the model") -> None:
        """Open the installed dictionary that `index` identifies. An error names `model_name`."""
        super().__init__(SIMPLEMMA)
        content = _read_dictionary(index.code)
        if content is None or _compute_checksum(content) != index.checksum:
            problem = "is not installed" if content is None else "differs from the installed one"
            raise LexlemError(
                f"{model_name} needs the {index.code!r} dictionary of simplemma {index.version}, "
                f"which {problem}; run `pip install simplemma=={index.version}`"
            )
        from lexlem_cli.candidates.inflection_classes import InflectionClasses
        from lexlem_cli.candidates.simplemma_entries import DictionaryEntries

        self.index = index
        self.classes = InflectionClasses.from_bytes(index.classes)
        self._use_entries(DictionaryEntries(lzma.decompress(content), index.blocks))

    @classmethod
    def from_language(cls, language: str) -> Self:
        """Read and index the whole dictionary for the language code `language`, which takes seconds."""
        option = format_option("candidates", SIMPLEMMA)
        if not (code := find_dictionary_code(language)):
            problem = (
                f"has no dictionary for {language!r}" if language else f"needs {format_option('language')}"
            )
            codes = ", ".join(sorted([*_DICTIONARY_CODES, *_CODE_ALIASES]))
            raise LexlemError(f"{option} {problem}; its languages are {codes}")
        if (content := _read_dictionary(code)) is None:
            raise LexlemError(f"{option} requires the simplemma package; {_INSTALL_ADVICE}")
        from simplemma import __version__

        from lexlem_cli.candidates.inflection_classes import InflectionClasses
        from lexlem_cli.candidates.simplemma_entries import DictionaryEntries, build_block_index

        stream = lzma.decompress(content)
        blocks = build_block_index(stream)
        classes = InflectionClasses.from_entries(DictionaryEntries(stream, blocks).iter_entries())
        checksum = _compute_checksum(content)
        return cls(DictionaryIndex(code, __version__, checksum, blocks, classes.to_bytes()))

    @classmethod
    def load(cls, file: ModelFile) -> Self:
        """Open the dictionary that `file` records. Raise `LexlemError` if it is missing or different."""
        code, version, checksum = (file.info.settings[key] for key in _SETTING_KEYS)
        return cls(
            DictionaryIndex(code, version, checksum, *(file.parts[part] for part in _PARTS)), file.name
        )

    def store(self, file: ModelFile) -> None:
        """Record the dictionary and its index in `file`."""
        file.info.settings |= zip(_SETTING_KEYS, self.index[: len(_SETTING_KEYS)], strict=True)
        file.parts |= zip(_PARTS, (self.index.blocks, self.index.classes), strict=True)

    def __reduce__(self) -> tuple[Any, ...]:
        """An unpickled copy opens the dictionary on its own machine."""
        return type(self), (self.index,)

    def copy_without_entries(self, forms: Set[str]) -> Self:
        """Return a copy whose dictionary lacks `forms`. Their lemmas remain headwords."""
        source = object.__new__(type(self))  # `copy` would go through `__reduce__`.
        vars(source).update(vars(self))
        entries = copy(self.entries)
        entries.hidden_forms = forms
        source._use_entries(entries)
        return source

    def get_dictionary(self, lang: str) -> Mapping[str, str]:
        """Return the entries. This implements simplemma's protocol `DictionaryFactory`."""
        return self.entries

    def get_entry(self, lower_form: str) -> str:
        """Return the lemma of `lower_form`, or else that of its capitalized spelling, or else ""."""
        return self._lookup.get_lemma(lower_form, self.index.code) or ""

    def for_form(self, form: str) -> Sequence[Candidate]:
        lower_form, code = lower(form), self.index.code
        tags: dict[str, str] = {}  # by lemma
        for spelling in dict.fromkeys(
            [form, capitalize(lower_form), lower_form] if form != lower_form else [form]
        ):
            if lemma := self._lookup.exact_lemma(spelling, code):
                tags.setdefault(lemma, "dl" if spelling == lower_form else "dc")
        if not tags and (lemma := self._strategy.get_lemma(form, code)):
            tags[lemma] = f"{GUESS_PREFIX}s"
        return [Candidate(normalize_text(lemma), tag) for lemma, tag in tags.items()]

    def _use_entries(self, entries: DictionaryEntries) -> None:
        from simplemma.strategies import DefaultStrategy, DictionaryLookupStrategy

        self.dictionary, self.entries = self, entries
        self._lookup = DictionaryLookupStrategy(self)
        self._strategy = DefaultStrategy(dictionary_factory=self)


def _compute_checksum(content: bytes) -> str:
    import hashlib  # It loads OpenSSL, which would slow the start-up of every model.

    return hashlib.sha256(content).hexdigest()


def _read_dictionary(code: str) -> bytes | None:
    """Return the compressed dictionary `code`: `None` without simplemma, and `b""` if that lacks the file."""
    spec = find_spec(SIMPLEMMA)
    if not (spec and spec.origin):
        return None
    path = Path(spec.origin).parent / _DATA_DIRECTORY / f"{code}.plzma"
    return path.read_bytes() if code in _DICTIONARY_CODES and path.is_file() else b""
