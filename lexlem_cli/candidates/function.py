"""Candidates from a user's Python callable."""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import Self

from lexlem_cli.candidates.source import Candidate, Source
from lexlem_cli.core.errors import LexlemError, format_option
from lexlem_cli.core.spelling import normalize_text

ENTRY_POINT_GROUP = "lexlem.candidates"

# Takes a form, and returns its lemmas, each as a string or as a (lemma, tag) pair.
CandidateFunction = Callable[[str], Iterable[str | tuple[str, str]] | None]


class FunctionSource(Source):
    """Wraps `function`. The default `name` is `module:qualified_name`."""

    def __init__(self, function: CandidateFunction, name: str | None = None) -> None:
        qualified_name = getattr(function, "__qualname__", type(function).__qualname__)
        super().__init__(name or f"{function.__module__}:{qualified_name}")
        self._function = function

    @classmethod
    def from_name(cls, name: str) -> Self | None:
        """Import the entry point or `package.module:function` `name`. Return `None` if it is neither."""
        from importlib.metadata import entry_points

        module_name, _, function_name = name.partition(":")
        entry_point = next(iter(entry_points(group=ENTRY_POINT_GROUP, name=name)), None)
        if not entry_point and not function_name.isidentifier():
            return None
        option = format_option("candidates", name)
        try:
            function = (
                entry_point.load() if entry_point else getattr(import_module(module_name), function_name)
            )
        except Exception as error:
            raise LexlemError(
                f"cannot load {option}: {error}. Its module must be installed or on PYTHONPATH"
            ) from error
        if not callable(function):
            raise LexlemError(f"{option} is not callable")
        return cls(function, name)

    def for_form(self, form: str) -> Sequence[Candidate]:
        result = self._function(form) or ()
        items = [result] if isinstance(result, str) else result
        pairs = ((item, "") if isinstance(item, str) else item for item in items)
        # Sorted, because the order of a set depends on the hash seed.
        return sorted({Candidate(normalize_text(lemma), str(tag)) for lemma, tag in pairs if lemma.strip()})
