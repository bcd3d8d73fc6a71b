"""The package's exports can be introspected, as `help`, editors and documentation tools do."""

import inspect
import typing

import pytest

import lexlem_cli


def iter_public_callables(export):
    """Yield `export` and, for a class, each public method and property that lexlem defines."""
    if not (inspect.isclass(export) and issubclass(export, Exception)):
        yield export
    for name, member in inspect.getmembers(export) if inspect.isclass(export) else ():
        function = member.fget if isinstance(member, property) else getattr(member, "func", member)
        is_public = name == "__init__" or not name.startswith("_")
        is_from_lexlem = str(getattr(function, "__module__", "")).startswith("lexlem_cli")
        if is_public and is_from_lexlem and inspect.isroutine(function):
            yield function


@pytest.mark.parametrize("name", lexlem_cli.__all__)
def test_signatures_and_type_hints_resolve(name):
    for function in iter_public_callables(getattr(lexlem_cli, name)):
        inspect.signature(function)
        typing.get_type_hints(function)
