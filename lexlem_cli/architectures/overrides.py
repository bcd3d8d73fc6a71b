"""Validates the user's overrides of the networks' settings, whose keys have the form `ranker.dropout`."""

import math
import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from types import NoneType
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

from lexlem_cli.architectures.generator.settings import GeneratorSettings
from lexlem_cli.architectures.job import MAIN_NETWORK_BY_ARCH
from lexlem_cli.architectures.ranker.features import CANDIDATE_FEATURES, FORM_FEATURES
from lexlem_cli.architectures.ranker.settings import RankerSettings
from lexlem_cli.core.errors import LexlemError, format_option


class _Range(NamedTuple):
    """The valid values of a numeric setting. `description` follows "a number" in an error message."""

    description: str
    minimum: float
    maximum: float = math.inf


_TYPE_BY_KEY = {
    f"{network_name}.{name}": value_type
    for network_name, settings_class in (("ranker", RankerSettings), ("generator", GeneratorSettings))
    for name, value_type in get_type_hints(settings_class).items()
}
_DEFAULT_RANGE = _Range("of at least 0", 0)
# By field name, for both networks.
_RANGE_BY_NAME = {
    name: value_range
    for value_range, names in {
        _Range("above 0 and at most 1", math.nextafter(0, 1), 1): "learning_rate",
        _Range("of at least 0 and below 1", 0, math.nextafter(1, 0)): "dropout feature_dropout",
        _Range("from 0 to 1", 0, 1): """
            tag_noise recased_share misspelt_share homonym_share markup_share command_share fragment_rate
            non_command_rate name_rate pruning rate_decay lexicon_dropout
        """,
        _Range("of at least 1", 1): """
            width candidate_width reaches patience least_count embedding_size most_epochs max_length
        """,
        _Range("of at least 2", 2): "hidden_size folds",
        _Range("from 1 to 64", 1, 64): "slots",
    }.items()
    for name in names.split()
}
_CHOICES_BY_KEY: dict[str, Collection[str]] = {
    "ranker.network": [RankerSettings.network],
    "ranker.form_features": FORM_FEATURES,
    "ranker.candidate_features": CANDIDATE_FEATURES,
    "generator.network": [GeneratorSettings.network],
}
_OPTIONAL_LIST_KEYS = {"ranker.name_suffixes"}  # Other lists must have an item.
_LIST_ITEM = re.compile(r"""[^\s,()\[\]"']+""")


def validate_overrides(settings: Mapping[str, Any], arch: str, epochs: int | None) -> dict[str, Any]:
    """Return `settings` with each value converted to the type of its field.

    A value may be text, as in `--set`: "0.3", "false", "none" or "1,3,1". `arch` and `epochs` are the
    arguments of `train`. Raise `LexlemError` for an unknown key or an invalid value.
    """
    main_network_name = MAIN_NETWORK_BY_ARCH.get(arch)
    if settings and not main_network_name:
        raise LexlemError(
            f"{format_option('arch', arch)} has no network, so it has no setting {', '.join(settings)}"
        )
    if epochs is not None:
        _convert_number(format_option("epochs"), epochs, int, _Range("of at least 1", 1))
        if (key := f"{main_network_name}.epochs") in settings:
            raise LexlemError(f"{key} is set twice: {format_option('epochs')} sets it too")
    for key in settings:
        if key not in _TYPE_BY_KEY:
            raise LexlemError(_format_unknown_key(str(key)))
    return {key: _convert_value(key, value, _TYPE_BY_KEY[key]) for key, value in settings.items()}


def _format_unknown_key(key: str) -> str:
    network_name, _, name = key.rpartition(".")
    same_name_keys = [known for known in _TYPE_BY_KEY if known.endswith(f".{name}")]
    if matches := get_close_matches(key, _TYPE_BY_KEY, n=1, cutoff=0.85) or same_name_keys:
        hint = f"did you mean {' or '.join(same_name_keys or matches)}?"
    else:
        network_keys = [known for known in _TYPE_BY_KEY if known.startswith(f"{network_name}.")]
        hint = f"the settings are {', '.join(network_keys or _TYPE_BY_KEY)}"
    return f"unknown setting {key!r}; {hint}"


def _convert_value(key: str, value: Any, value_type: Any) -> Any:
    text = str(value).strip().lower()
    if NoneType in (type_arguments := get_args(value_type)):
        return None if text in ("none", "null") else _convert_value(key, value, type_arguments[0])
    if get_origin(value_type):
        items = _LIST_ITEM.findall(value) if isinstance(value, str) else value
        if not isinstance(items, Collection) or not (len(items) or key in _OPTIONAL_LIST_KEYS):
            raise LexlemError(f"{key} must be a list of at least one item, not {value!r}")
        return tuple(_convert_value(key, item, type_arguments[0]) for item in items)
    if value_type is bool:
        if text not in ("true", "false", "1", "0"):
            raise LexlemError(f"{key} must be true or false, not {value!r}")
        return text in ("true", "1")
    if value_type is str:
        if key in _CHOICES_BY_KEY and str(value) not in _CHOICES_BY_KEY[key]:
            raise LexlemError(f"{key} accepts {', '.join(_CHOICES_BY_KEY[key])}, not {value!r}")
        return str(value)
    return _convert_number(key, value, value_type, _RANGE_BY_NAME.get(key.partition(".")[2], _DEFAULT_RANGE))


def _convert_number(key: str, value: Any, number_type: type[float], value_range: _Range) -> float:
    try:
        number = number_type(str(value))  # Converting the text rejects True, and 1.5 as an integer.
    except ValueError:
        number = math.nan
    if not value_range.minimum <= number <= value_range.maximum or number == math.inf:
        type_name = "an integer" if number_type is int else "a number"
        raise LexlemError(f"{key} must be {type_name} {value_range.description}, not {value!r}")
    return number
