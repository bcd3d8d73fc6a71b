"""The marker file `.NAME.done` beside each output of a corpus, which records how the output was made."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lexlem_cli import __version__
from lexlem_cli.core.errors import LexlemError
from lexlem_cli.pipeline.options import PredictOptions
from lexlem_cli.streams.paths import StrPath
from lexlem_cli.streams.writing import open_atomic_output


class Marker(NamedTuple):
    """The content of a marker file. One that lexlem 0.2.0 wrote gives only `source_path`."""

    source_path: str = ""  # of the input, relative to the output's directory, so that both may be moved
    source_digest: str = ""
    document_name: str = ""
    fingerprint: str = ""
    output_digest: str = ""
    # A marker is written before its output. If the process is killed between the two, this digest shows
    # that the file at the output path is still an unedited output.
    previous_output_digest: str = ""


# The key of each field of `Marker` in the file, in order.
_STORED_KEYS = ("source", "source_sha256", "name", "fingerprint", "output_sha256", "previous_output_sha256")


def get_marker_path(output_path: Path) -> Path:
    """Return the path of the marker for `output_path`."""
    return output_path.with_name(f".{output_path.name}.done")


def read_marker(output_path: Path) -> Marker | None:
    """Return the marker for `output_path`, or `None` if it is missing or unreadable."""
    try:
        data = get_marker_path(output_path).read_bytes()
        if not data.startswith(b"{"):  # lexlem 0.2.0 wrote the source path on the second line.
            return Marker(os.fsdecode(data.partition(b"\n")[2]))
        fields = json.loads(data)
        return Marker(*(str(fields[key]) for key in _STORED_KEYS))
    except OSError, ValueError, KeyError:
        return None


def write_marker(output_path: Path, marker: Marker) -> None:
    """Write `marker` atomically beside `output_path`."""
    # A corpus run removes stale files once for each directory, not once for each file.
    with open_atomic_output(get_marker_path(output_path), remove_stale=False) as stream:
        stream.write(json.dumps(dict(zip(_STORED_KEYS, marker, strict=True))).encode() + b"\n")


def read_source_path(output_path: Path) -> str | None:
    """Return the real path of the input that `output_path` was made from, or `None` if it is no output."""
    marker = read_marker(output_path)
    if not marker or not marker.source_path or "\0" in marker.source_path:
        return None
    return os.path.realpath(output_path.parent / marker.source_path)


def compute_fingerprint(options: PredictOptions) -> str:
    """Return a hash of the version, the model, the dictionary and the `options` that affect an output."""
    file_digests = list(map(compute_digest, options.dependency_paths))
    entries = dict(options.dictionary) if isinstance(options.dictionary, Mapping) else None
    # The model file names its candidate sources, and the device does not affect the output.
    other_options = replace(options, model=None, dictionary=entries, candidates=(), device="auto")
    return hashlib.sha256(repr((__version__, file_digests, other_options)).encode()).hexdigest()


def compute_digest(path: StrPath) -> str:
    """Return the hexadecimal SHA-256 digest of the regular file at `path`."""
    if Path(path).exists() and not Path(path).is_file():
        raise LexlemError(f"{path} is not a regular file, which a run over a corpus or on a cluster requires")
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
