"""Opens the sources that the `candidates` option names, and stores and restores them in a model file."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from lexlem_cli.candidates import vabamorf
from lexlem_cli.candidates.function import CandidateFunction, FunctionSource
from lexlem_cli.candidates.simplemma import SIMPLEMMA, Simplemma
from lexlem_cli.candidates.source import Source
from lexlem_cli.candidates.table import TableSource
from lexlem_cli.core.errors import LexlemError, format_option
from lexlem_cli.model_file.archive import ModelFile
from lexlem_cli.streams.paths import StrPath

SourceSpec = StrPath | CandidateFunction | Source

# The built-in analysers, by the name that the `candidates` option takes.
ANALYSERS: dict[str, type[Source]] = {
    "vabamorf": vabamorf.Vabamorf,
    "vabamorf-noguess": vabamorf.VabamorfNoGuess,
    "vabamorf-hmm": vabamorf.VabamorfHmm,
}
NONE = "none"
LEXICON = "lexicon"  # The training lexicon is part of a model, not a source to open.

_TABLE_PART = "table-{}.json"  # by the source's index in `ModelInfo.sources`


def to_spec_list(specs: SourceSpec | Iterable[SourceSpec]) -> list[SourceSpec]:
    """Return `specs` as a list, whether it is one source or several."""
    return [specs] if isinstance(specs, str) or not isinstance(specs, Iterable) else list(specs)


def open_sources(specs: Iterable[SourceSpec], language: str = "") -> list[Source]:
    """Open each distinct source in `specs`. No other function imports a user's code.

    `language` is the code of the language whose dictionary "simplemma" opens.
    """
    return [_open_source(spec, language) for spec in dict.fromkeys(specs) if spec not in (NONE, LEXICON)]


def open_analyser(name: str) -> Source:
    """Open the built-in analyser called `name`."""
    return ANALYSERS[name](name)


def _open_source(spec: SourceSpec, language: str) -> Source:
    if isinstance(spec, Source):
        return spec
    if callable(spec):
        return FunctionSource(spec)
    if spec in ANALYSERS:
        return open_analyser(str(spec))
    if spec == SIMPLEMMA:
        return Simplemma.from_language(language)
    if Path(spec).exists():
        return TableSource.from_file(spec)
    if source := FunctionSource.from_name(str(spec)):
        return source
    raise LexlemError(
        f"{format_option('candidates', str(spec))} is not a file, an entry point, package.module:function, "
        f"or one of {', '.join((NONE, LEXICON, SIMPLEMMA, *ANALYSERS))}"
    )


def store_sources(sources: Sequence[Source], file: ModelFile) -> None:
    """Record the names of `sources` in `file`, with the contents of tables and the index of a dictionary."""
    file.info.sources = [source.name for source in sources]
    for index, source in enumerate(sources):
        if isinstance(source, TableSource):
            file.write_json(_TABLE_PART.format(index), source.entries)
        elif isinstance(source, Simplemma):
            source.store(file)


def get_callable_source_names(file: ModelFile) -> list[str]:
    """Return the names of the sources of `file` that are Python callables, which the user must supply."""
    return [
        name
        for index, name in enumerate(file.info.sources)
        if name not in (SIMPLEMMA, *ANALYSERS) and _TABLE_PART.format(index) not in file.parts
    ]


def restore_sources(file: ModelFile, supplied_specs: Iterable[SourceSpec] = ()) -> list[Source]:
    """Return the sources that `file` was trained with.

    Its callables must be in `supplied_specs`, because a name in a model file is never imported. A supplied
    source that the model was not trained with raises `LexlemError`.
    """
    supplied_specs = list(supplied_specs)
    supplied_sources = open_sources(spec for spec in supplied_specs if spec != SIMPLEMMA)
    sources: list[Source] = []
    for index, name in enumerate(file.info.sources):
        if (part := _TABLE_PART.format(index)) in file.parts:
            sources.append(TableSource(name, file.read_json(part)))
        elif name in ANALYSERS:
            sources.append(open_analyser(name))
        elif name == SIMPLEMMA:
            sources.append(Simplemma.load(file))
        elif matches := [
            source for source in supplied_sources if source.name == name and source not in sources
        ]:
            sources.append(matches[0])
        else:
            raise LexlemError(
                f"{file.name} needs a Python callable; "
                f"if you trust it, pass {format_option('candidates', name)}"
            )
    tables = [source.entries for source in sources if isinstance(source, TableSource)]
    unused_names = [SIMPLEMMA] * (SIMPLEMMA in supplied_specs and SIMPLEMMA not in file.info.sources)
    unused_names += [
        source.name
        for source in supplied_sources
        if source.name not in file.info.sources
        or (isinstance(source, TableSource) and source.entries not in tables)
    ]
    if unused_names:
        raise LexlemError(
            f"{file.name} was not trained with {format_option('candidates', unused_names[0])}; "
            f"to override lemmas, use {format_option('dictionary')}"
        )
    return sources
