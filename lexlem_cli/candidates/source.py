"""The base class of all candidate sources."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from lexlem_cli.core.errors import LexlemError

if TYPE_CHECKING:
    from lexlem_cli.candidates.simplemma import Simplemma

GUESS_PREFIX = "?"  # starts the tag of an analysis that is a guess, not a dictionary entry


class Candidate(NamedTuple):
    lemma: str
    tag: str = ""  # in the source's own tag set


class Source(ABC):
    """Gives the candidate lemmas of a form. Forms are in NFC, and `is_verbatim` is false for them."""

    name: str  # as the `candidates` option takes it, and as the model file records it
    language = ""  # the language code, if the source supports only one language
    is_exhaustive = False  # If true, its dictionary has nearly every word of that language.
    reads_context = False  # If true, the source overrides `for_sentence`, and is never cached by form.
    dictionary: Simplemma | None = None  # the list of entries behind the source, if the ranker can search it

    def __init__(self, name: str) -> None:
        self.name = name
        self.failure_count = 0
        self.last_error: Exception | None = None

    @abstractmethod
    def for_form(self, form: str) -> Sequence[Candidate]:
        """Return every analysis of `form`."""

    def for_sentence(self, forms: Sequence[str]) -> list[Sequence[Candidate]]:
        """Return the analyses of each of a sentence's `forms`."""
        return [self.get_candidates_safely(form) for form in forms]

    def get_context_free_source(self) -> Source:
        """Return the source to use instead of this one where analyses are cached by form."""
        return self

    def get_candidates_safely(self, form: str) -> Sequence[Candidate]:
        """Return `for_form(form)`. If it raises, increment `failure_count` and return no candidates."""
        return self._call_safely(self.for_form, form)

    def get_entries(self, form: str) -> Sequence[Candidate]:
        """Return the analyses that the source's dictionary has for `form`, without guesses."""
        return remove_guesses(self.get_candidates_safely(form))

    def _call_safely(self, analyze: Callable[[str], Sequence[Candidate]], form: str) -> Sequence[Candidate]:
        try:
            return analyze(form)
        except LexlemError:  # The installation is broken, so every other form would fail too.
            raise
        except Exception as error:
            self.last_error = error
            self.failure_count += 1
            return ()


def remove_guesses(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Return those of `candidates` that are dictionary entries."""
    return [candidate for candidate in candidates if not candidate.tag.startswith(GUESS_PREFIX)]


def get_dictionary_analyses(sources: Iterable[Source], form: str) -> list[Candidate]:
    """Return the analyses of `form` from all `sources`, without guesses."""
    return [candidate for source in sources for candidate in source.get_entries(form)]
