"""The `lexlem` command. Each subcommand parses options, calls the library and prints the result."""

import errno
import io
import os
import signal
import sys
import warnings
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from lexlem_cli import __version__
from lexlem_cli.core.errors import LexlemError, format_error, is_command_line
from lexlem_cli.streams.writing import open_named_writer

# In the order of `--help`. Each is the function of that name in the module of that name.
_COMMAND_NAMES = (
    "predict",
    "train",
    "evaluate",
    "bootstrap",
    "explain",
    "frequencies",
    "audit",
    "apply",
    "train-checker",
    "info",
)


class _LazyGroup(click.Group):
    """Imports only the subcommand that runs, and reports each error in one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMAND_NAMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name.replace("-", "_")
        return getattr(import_module(f"{__name__}.{name}"), name) if cmd_name in _COMMAND_NAMES else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand as error:  # click suggests only commands that are already imported.
            raise click.NoSuchCommand(error.command_name, possibilities=_COMMAND_NAMES, ctx=ctx) from None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
            return result
        except BrokenPipeError:  # The reader closed the pipe, as `head` does.
            _flush_stdout()
        except (LexlemError, OSError) as error:
            from lexlem_cli.commands.terminal import escape_control_characters

            _flush_stdout()
            is_closed = isinstance(error, OSError) and error.errno == errno.EBADF
            message = "standard output is closed" if is_closed else format_error(error)
            raise click.ClickException(
                escape_control_characters(". ".join([message, *_get_notes(error)]))
            ) from error
        except (KeyboardInterrupt, SystemExit) as interruption:
            for message in _get_notes(interruption):
                from lexlem_cli.commands.terminal import print_to_stderr

                with suppress(OSError):  # After SIGHUP the terminal may be gone.
                    print_to_stderr(message)
            raise


def _get_notes(error: BaseException) -> list[str]:
    """Return the notes of `error`, in which the library says what it wrote before it was stopped."""
    return getattr(error, "__notes__", [])


def _configure_streams() -> None:
    # Reopen closed streams, or the next file to be opened would take their descriptor and receive their data.
    # Input and output get the opposite access mode, so that using them is still an error.
    for name, access_flag, mode in (
        ("stdin", os.O_WRONLY, "r"),
        ("stdout", os.O_RDONLY, "w"),
        ("stderr", os.O_WRONLY, "w"),
    ):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access_flag), mode))
    if (stdout := sys.__stdout__) and stdout is sys.stdout and not stdout.isatty():
        # Python's own stream does not name itself in the error for a full disk.
        sys.stdout = io.TextIOWrapper(open_named_writer(os.dup(stdout.fileno()), "standard output"))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def _flush_stdout() -> None:
    """Flush standard output. If that fails, discard the data, or Python would report the error at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _install_signal_handlers() -> None:
    """Make SIGTERM and SIGHUP unwind the stack as Ctrl-C does, so that temporary files are removed."""

    def raise_system_exit(signal_number: int, frame: object) -> None:
        sys.exit(128 + signal_number)

    signal.signal(signal.SIGTERM, raise_system_exit)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # `nohup` ignores it.
        signal.signal(signal.SIGHUP, raise_system_exit)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="lexlem")
def main() -> None:
    """Fill the LEMMA column of CoNLL-U, with a bundled Estonian model or one that you train.

    \b
    cat file.conllu | lexlem predict
    lexlem train train.conllu -o my.lexlem
    lexlem evaluate system.conllu gold.conllu
    """
    is_command_line.set(True)
    _configure_streams()
    _install_signal_handlers()
    warnings.formatwarning = lambda message, *args, **kwargs: f"Warning: {message}\n"
