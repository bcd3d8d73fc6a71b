"""The model file: a zip archive of plain data, with a manifest. It never contains a pickle or code."""

import json
import zipfile
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexlem_cli import __version__
from lexlem_cli.core.errors import LexlemError
from lexlem_cli.model_file.migration import migrate_format_1
from lexlem_cli.model_file.schema import Schema
from lexlem_cli.streams.paths import StrPath, get_source_name
from lexlem_cli.streams.writing import open_atomic_output

if TYPE_CHECKING:
    pass


FORMAT_VERSION = 2
BUNDLED_MODELS = ("et", "et-open")  # The first is the default.
MAX_UNPACKED_BYTES = 4 << 30

_MANIFEST_PART = "lexlem.json"
# These parts barely compress, and decompressing them would slow every start-up.
_UNCOMPRESSED_SUFFIXES = ("weights.safetensors", "attestation.safetensors", ".pages")


@dataclass
class DataRecord:
    """The name and size of one file that a model was trained or scored on."""

    role: str  # "train", "tags", "dev" or "raw"
    name: str
    sentences: int
    words: int

    @classmethod
    def from_path(cls, role: str, path: StrPath, sentence_count: int = 0, word_count: int = 0) -> DataRecord:
        """Return the record of `path`. Its directory is omitted, because users share models."""
        return cls(role, Path(get_source_name(path)).name, sentence_count, word_count)


@dataclass
class ModelInfo:
    """A model's manifest, which `lexlem info --json` prints."""

    kind: str
    language: str = ""  # the language code, if one was given or implied
    sources: list[str] = field(default_factory=list)  # the names of the candidate sources
    data: list[DataRecord] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)
    licence: str = ""
    credit: str = ""
    lexlem_version: str = __version__
    format_version: int = FORMAT_VERSION


_DATA_RECORD_SCHEMA = Schema(DataRecord, "role name sentences words")
_MODEL_INFO_SCHEMA = Schema(
    ModelInfo, "kind language sources data settings scores licence credit lexlem_version format_version"
)


@dataclass
class ModelFile:
    """A manifest and named parts, in memory. Each architecture defines its own parts."""

    info: ModelInfo
    parts: dict[str, bytes] = field(default_factory=dict)
    name: str = "the model"  # for error messages

    def read_json(self, part_name: str) -> Any:
        """Return the parsed JSON of the part `part_name`."""
        return json.loads(self.parts[part_name])

    def write_json(self, part_name: str, value: object) -> None:
        """Store `value` as compact JSON in the part `part_name`."""
        self.parts[part_name] = json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()

    def check_supported_names(
        self, category: str, names: Iterable[str], supported_names: Container[str]
    ) -> None:
        """Raise `LexlemError` if one of `names` is not supported. `category` is a noun for the message."""
        for name in names:
            if name not in supported_names:
                raise LexlemError(
                    f"{self.name} uses the {category} {name!r}, which lexlem {__version__} does not support; "
                    "upgrade lexlem"
                )

    def save(self, path: StrPath) -> None:
        """Write the model to `path` atomically, in the current format."""
        self.info.format_version = FORMAT_VERSION
        data_records = [_DATA_RECORD_SCHEMA.dump(record) for record in self.info.data]
        manifest = json.dumps(_MODEL_INFO_SCHEMA.dump(self.info) | {"data": data_records}, indent=2).encode()
        with open_atomic_output(path) as stream, zipfile.ZipFile(stream, "w") as archive:
            for part_name, content in {_MANIFEST_PART: manifest, **self.parts}.items():
                is_compressed = not part_name.endswith(_UNCOMPRESSED_SUFFIXES)
                compression = zipfile.ZIP_DEFLATED if is_compressed else zipfile.ZIP_STORED
                # A new ZipInfo has a fixed date, so equal models give identical files.
                archive.writestr(zipfile.ZipInfo(part_name), content, compression, compresslevel=9)


def locate_model(model: StrPath | None) -> Path:
    """Return the path of `model`, which is a path, the name of a bundled model, or `None` for the default."""
    if model is not None and model not in BUNDLED_MODELS:
        return Path(model)
    package_directory = Path(__file__).parent.parent
    bundled_directory = package_directory / "bundled"
    if not bundled_directory.is_dir():  # a source checkout
        bundled_directory = package_directory.parent / "models"
    return bundled_directory / f"{model or BUNDLED_MODELS[0]}.lexlem"


def format_model_argument(path: str) -> str:
    """Return the value of `-m` that selects the file `path`, and not a bundled model of the same name."""
    return f"./{path}" if path in BUNDLED_MODELS else path


def read_model_file(model: StrPath | None) -> ModelFile:
    """Read the file that `locate_model(model)` returns, and migrate it in memory to the current format."""
    path = locate_model(model)
    with path.open("rb") as stream, wrap_load_errors(str(path)), zipfile.ZipFile(stream) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise LexlemError(f"{path} unpacks to over the limit of {MAX_UNPACKED_BYTES >> 30} GB")
        manifest = json.loads(_read_part(archive, _MANIFEST_PART))
        if manifest["format_version"] > FORMAT_VERSION:
            raise LexlemError(
                f"{path} has the newer model format {manifest['format_version']}, "
                f"and this lexlem reads up to {FORMAT_VERSION}; upgrade lexlem"
            )
        parts = {name: _read_part(archive, name) for name in archive.namelist() if name != _MANIFEST_PART}
        if manifest["format_version"] == 1:
            migrate_format_1(manifest, parts)
        file = ModelFile(ModelInfo(manifest["kind"]), parts, str(path))
        data_records = [_DATA_RECORD_SCHEMA.load(file, record) for record in manifest["data"]]
        file.info = _MODEL_INFO_SCHEMA.load(file, manifest | {"data": data_records})
    return file


def _read_part(archive: zipfile.ZipFile, part_name: str) -> bytes:
    """Read at most the size that the part's header declares."""
    header = archive.getinfo(part_name)
    # With any other compression method, zipfile decompresses past the requested size.
    if header.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{part_name} has the unsupported compression method {header.compress_type}")
    with archive.open(header) as stream:
        return stream.read(header.file_size)


@contextmanager
def wrap_load_errors(model_name: str) -> Iterator[None]:
    """Convert an exception that is raised while loading a model to a `LexlemError` with `model_name`."""
    try:
        yield
    except LexlemError, ImportError, MemoryError:
        raise
    except Exception as error:  # zipfile, json, safetensors and onnxruntime share no base class.
        raise LexlemError(f"{model_name} is not a lexlem model, or is damaged or cut short") from error
