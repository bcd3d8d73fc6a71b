"""Errors that the user can correct. The command prints each as one line, without a traceback."""

from contextvars import ContextVar

# Set by the `lexlem` command, and passed on to its workers.
is_command_line = ContextVar("is_command_line", default=False)
# The flags that are not spelt like their Python parameters.
_FLAG_BY_PARAMETER = {"input_format": "--input", "model": "-m", "output": "-o", "parent": "--from"}


class LexlemError(Exception):
    """A problem with the user's files, options or installation."""


class InputError(LexlemError):
    """A problem at a known line of an input file: `source` names the file, and `cause` is the message."""

    def __init__(self, source: str, line: int, cause: str) -> None:
        super().__init__(source, line, cause)
        self.source = source
        self.line = line
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.source}, line {self.line}: {self.cause}"


def format_option(parameter: str, value: object = None) -> str:
    """Return how the caller writes `parameter`, with `value` if one is given, for use in a message.

    In Python, `format_option("input_format", "tsv")` is `input_format='tsv'`. Under the command it is
    `--input tsv`. A `value` of `True` gives `force=True` or `--force`.
    """
    if not is_command_line.get():
        return parameter if value is None else f"{parameter}={value!r}"
    flag = _FLAG_BY_PARAMETER.get(parameter, "--" + parameter.replace("_", "-"))
    return flag if value is None or value is True else f"{flag} {value}"


def format_error(error: LexlemError | OSError) -> str:
    """Return `error` as a one-line message for the user."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)
