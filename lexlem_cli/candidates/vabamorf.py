"""Candidates from Vabamorf, the Estonian analyser that ships with estnltk."""

import os
import re
import sys
from collections.abc import Sequence
from functools import cache, partial
from importlib import machinery, util
from pathlib import Path
from typing import Any

from lexlem_cli.candidates.source import GUESS_PREFIX, Candidate, Source
from lexlem_cli.core.errors import LexlemError
from lexlem_cli.core.spelling import is_verbatim, remove_all_marks

_DICTIONARY_VERSION = "2020-01-22_nosp"
# Vabamorf reads these as its own markup or drops them, so `C++` would come back as `C`.
_MARKUP_PATTERN = re.compile(r"[~?\[\]<>_+=(){}\"#*|\\^@]")
_LONG_WORD_LENGTH = 10  # A capitalized word of this length is seldom an unknown name.
_HMM_WINDOW_SIZE = 200  # The disambiguator is very slow on long sentences.
# An engine always loads a disambiguator, which takes most of its start-up time. This file is an empty one: an
# entry count of 0, the format's index with all four sections pointing to that count, and a timestamp.
_EMPTY_HMM_PATH = str(Path(__file__).with_name("empty_hmm.dct"))


class _VabamorfSource(Source):
    language = "et"
    is_exhaustive = True
    uses_guesser = True

    def __init__(self, name: str) -> None:
        super().__init__(name)
        # The dictionaries are opened lazily, so check now that they are readable.
        for path in _get_dictionary_paths():
            if not os.access(path, os.R_OK):
                raise LexlemError(f"Vabamorf cannot open its dictionary {path}; install estnltk 1.7.5 again")

    def _analyze(self, form: str, *, guess: bool) -> list[Candidate]:
        # The boolean arguments: disambiguate, guess, phonetic marks, proper names, stems.
        result = self._get_engine().analyze([form], False, guess, False, guess, False)
        candidates = _convert_analyses(result[0][1])
        if "'" in form:  # Vabamorf writes a typographic apostrophe in its place.
            return [Candidate(lemma.replace("’", "'"), tag) for lemma, tag in candidates]
        return candidates

    def _get_engine(self) -> Any:
        return _open_engine(os.getpid(), self.uses_guesser, self.reads_context)


class Vabamorf(_VabamorfSource):
    """Gives every analysis, including guesses, with the treebank's marks."""

    def for_form(self, form: str) -> Sequence[Candidate]:
        if not _is_analyzable(form):
            return ()
        known = self._analyze(form, guess=False)
        if known and not _may_be_unlisted_name(form, known):
            return known
        guessed = self._analyze(form, guess=True)
        if not known and form[0].isupper() and len(form) >= _LONG_WORD_LENGTH:
            guessed += self._analyze(form.lower(), guess=True)  # Vabamorf assumed a name.
        return [
            *known,
            *(Candidate(lemma, GUESS_PREFIX + tag) for lemma, tag in guessed if (lemma, tag) not in known),
        ]

    def get_entries(self, form: str) -> Sequence[Candidate]:
        """Return the dictionary's analyses of `form`, without running the slow guesser."""
        return self._call_safely(partial(self._analyze, guess=False), form) if _is_analyzable(form) else ()


class VabamorfNoGuess(_VabamorfSource):
    """Gives only dictionary analyses, without marks, as in the published LexEnLem."""

    uses_guesser = False

    def for_form(self, form: str) -> Sequence[Candidate]:
        return _remove_marks(self._analyze(form, guess=False)) if _is_analyzable(form) else ()


class VabamorfHmm(_VabamorfSource):
    """Gives the analyses that Vabamorf's disambiguator keeps, without marks, as in the published LexEnLem."""

    reads_context = True

    def for_form(self, form: str) -> Sequence[Candidate]:
        return self.for_sentence([form])[0]

    def for_sentence(self, forms: Sequence[str]) -> list[Sequence[Candidate]]:
        return [_remove_marks(candidates) for candidates in self.disambiguate(forms)]

    def get_context_free_source(self) -> Source:
        return Vabamorf("vabamorf")

    def disambiguate(self, forms: Sequence[str]) -> list[list[Candidate]]:
        """Return the analyses that the disambiguator keeps for each of a sentence's `forms`, with marks."""
        engine = self._get_engine()
        candidates: list[list[Candidate]] = []
        for start in range(0, len(forms), _HMM_WINDOW_SIZE):
            window = [
                form if not is_verbatim(form) else "x" for form in forms[start : start + _HMM_WINDOW_SIZE]
            ]
            try:
                result = engine.analyze(window, True, True, False, True, False)
                candidates += [
                    _convert_analyses(analyses) for _, (_, analyses) in zip(window, result, strict=True)
                ]
            except Exception:
                self.failure_count += len(window)
                candidates += [[] for _ in window]
        return [kept if _is_analyzable(form) else [] for form, kept in zip(forms, candidates, strict=True)]


def _is_analyzable(form: str) -> bool:
    return form.isalpha() or not (_MARKUP_PATTERN.search(form) or is_verbatim(form))


def _may_be_unlisted_name(form: str, known: Sequence[Candidate]) -> bool:
    """Return whether to run the guesser on a dictionary word. It is slow, and can only add names (tag H)."""
    return form[0].isupper() and len(form) <= _LONG_WORD_LENGTH and all(tag[0] != "H" for _, tag in known)


def _convert_analyses(analyses: Sequence[Any]) -> list[Candidate]:
    candidates = []
    for analysis in analyses:
        # `root` has the treebank's marks, but a verb's lacks the infinitive suffix.
        lemma, part_of_speech = analysis.root, analysis.partofspeech
        if part_of_speech == "V" and lemma not in ("ei", "ära"):
            lemma += "ma"
        if " " in lemma:
            lemma = " ".join(lemma.replace(" _", " ").split())
        if lemma:
            candidates.append(Candidate(lemma, f"{part_of_speech} {analysis.form}"))
    return candidates


def _remove_marks(candidates: Sequence[Candidate]) -> list[Candidate]:
    return [Candidate(remove_all_marks(lemma), tag) for lemma, tag in candidates]


def _find_estnltk_directory() -> Path:
    package = util.find_spec("estnltk")
    if not package or not package.origin:
        raise LexlemError("Vabamorf was not found; install estnltk 1.7.5")
    return Path(package.origin).parent


def _get_dictionary_paths() -> list[str]:
    return [
        str(_find_estnltk_directory() / "vabamorf" / "dct" / _DICTIONARY_VERSION / name)
        for name in ("et.dct", "et3.dct")
    ]


@cache
def _load_extension() -> Any:
    """Load only Vabamorf's native module, because importing estnltk takes longer than most runs."""
    root = _find_estnltk_directory()
    spec = machinery.PathFinder.find_spec("_vabamorf", [str(root / "vabamorf")])
    if not spec or not spec.loader:
        raise LexlemError(f"Vabamorf was not found in {root}; install estnltk 1.7.5")
    # The two platform-specific steps replace those of estnltk's `__init__` files.
    if sys.platform == "win32" and (library_directory := root.with_name("estnltk.libs")).is_dir():
        os.add_dll_directory(str(library_directory))
    module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if sys.platform in ("win32", "darwin") and not module.FSCInit():
        raise LexlemError(
            f"Vabamorf's library {spec.origin} failed to initialize; install estnltk 1.7.5 again"
        )
    return module


@cache
def _open_engine(process_id: int, uses_guesser: bool, disambiguates: bool) -> Any:
    """Open one engine per `process_id`, because a forked engine would share its parent's open files.

    An engine's first guess permanently changes how it analyzes abbreviations. An engine with `uses_guesser`
    makes that guess here, and is not shared with other sources, so no analysis depends on earlier words.
    """
    extension, (dictionary_path, hmm_path) = _load_extension(), _get_dictionary_paths()
    paths = [dictionary_path, hmm_path if disambiguates else _EMPTY_HMM_PATH]
    try:
        engine = extension.Vabamorf(*paths)
        engine.analyze(["ja"], False, uses_guesser, False, uses_guesser, False)
    except Exception as error:
        raise LexlemError(
            f"Vabamorf cannot open its dictionary, {' or '.join(paths)}; install estnltk 1.7.5 again"
        ) from error
    return engine
