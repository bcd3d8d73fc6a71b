"""The names under which a record's fields are stored, so that renaming a field changes no model file."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lexlem_cli.model_file.archive import ModelFile


class Schema[Record]:
    """Converts between a record and the dict that a model file stores."""

    def __init__(self, record_type: Callable[..., Record], keys: str = "", /, **renamed_keys: str) -> None:
        """`keys` lists the stored keys that are also field names. `renamed_keys` maps a field to its key."""
        self._record_type = record_type
        self._field_by_key = {key: key for key in keys.split()}
        self._field_by_key |= {key: field for field, key in renamed_keys.items()}

    def dump(self, record: Record) -> dict[str, Any]:
        """Return the fields of `record` by their stored keys."""
        return {key: getattr(record, field) for key, field in self._field_by_key.items()}

    def load(self, file: ModelFile, values: Mapping[str, Any]) -> Record:
        """Build a record from the stored `values`. An unknown key is reported as an error of `file`."""
        file.check_supported_names("setting", values, self._field_by_key)
        return self._record_type(**{self._field_by_key[key]: value for key, value in values.items()})
