"""The affix edit that turns one string into another, such as a form into its lemma."""

from typing import NamedTuple, Self

from lexlem_cli.core.spelling import get_common_prefix_length


class Edit(NamedTuple):
    """Removes a prefix and replaces a suffix. Model files store the fields in this order."""

    removed_suffix: str
    added_suffix: str
    removed_prefix: str = ""

    @classmethod
    def from_pair(cls, source: str, target: str, prefix_length: int = 0) -> Self:
        """Return the edit from `source` to `target`.

        It removes the first `prefix_length` characters, and then replaces the shortest possible suffix.
        """
        stem_length = get_common_prefix_length(source[prefix_length:], target)
        return cls(source[prefix_length + stem_length :], target[stem_length:], source[:prefix_length])

    def apply(self, text: str) -> str:
        """Return the edited `text`, which must start with `removed_prefix` and end with `removed_suffix`."""
        return text[len(self.removed_prefix) : len(text) - len(self.removed_suffix)] + self.added_suffix
