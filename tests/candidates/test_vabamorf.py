from types import SimpleNamespace

import pytest
from helpers import run_cli, write_file

from lexlem_cli import Lemmatizer, LexlemError
from lexlem_cli.candidates import vabamorf
from lexlem_cli.candidates.registry import open_analyser
from lexlem_cli.candidates.source import GUESS_PREFIX


def test_native_module_matches_public_api():
    from estnltk.vabamorf.morf import Vabamorf

    public, analyser = Vabamorf(lexicon_dir="2020-01-22_nosp"), open_analyser("vabamorf")
    for form in ["jõgedes", "lastekodus", "sai", "pole", "ei", "kirjutatud", "blörpidega"]:
        (word,) = public.analyze([form], disambiguate=False)
        expected = {
            (
                analysis["root"] + analysis["lemma"][len("".join(analysis["root_tokens"])) :],
                analysis["partofspeech"],
            )
            for analysis in word["analysis"]
        }
        assert {
            (lemma, tag.removeprefix(GUESS_PREFIX)[0]) for lemma, tag in analyser.get_candidates_safely(form)
        } == expected


def test_lexenlem_sources_remove_marks_and_do_not_split_tokens():
    no_guess, hmm = open_analyser("vabamorf-noguess"), open_analyser("vabamorf-hmm")
    assert [lemma for lemma, _ in no_guess.get_candidates_safely("lastekodus")] == ["lastekodu"]
    assert not no_guess.get_candidates_safely("blörpidega")
    candidates = hmm.for_sentence(["Ta", "sai", "C++", "20 000", "lastekodus"])
    assert [{lemma for lemma, _ in analyses} for analyses in candidates] == [
        {"tema"},
        {"saama"},
        set(),
        {"20 000"},
        {"lastekodu"},
    ]


def test_analyses_are_independent_of_earlier_words():
    command = ["predict", "--input", "words", "--to", "lemmas"]
    alone, after_guess = (
        run_cli(*command, stdin=text).stdout for text in ("WLAN on\n", "Aaxqz magab\nWLAN on\n")
    )
    assert alone == "WLAN olema\n" and after_guess.endswith(alone)
    no_guess = open_analyser("vabamorf-noguess")
    before = no_guess.get_candidates_safely("WLAN")
    open_analyser("vabamorf").get_candidates_safely("Aaxqz")
    assert no_guess.get_candidates_safely("WLAN") == before


def test_error_names_missing_dictionary(monkeypatch):
    monkeypatch.setattr(vabamorf, "_DICTIONARY_VERSION", "missing")
    vabamorf._open_engine.cache_clear()
    with pytest.raises(LexlemError, match=r"missing.et\.dct"):
        Lemmatizer.load("et").lemmatize(["koerad"])


def test_windows_adds_dll_directory_and_initializes_module(tmp_path, monkeypatch):
    """Mocks the layout of estnltk's Windows wheel."""
    (tmp_path / "estnltk/vabamorf").mkdir(parents=True)
    (tmp_path / "estnltk.libs").mkdir()
    write_file(
        tmp_path / "estnltk/vabamorf/_vabamorf.py",
        "started = []\ndef FSCInit(): return not started.append(1)",
    )
    dll_directories = []
    with monkeypatch.context() as patch:
        patch.setattr("importlib.util.find_spec", lambda name: SimpleNamespace(origin=tmp_path / "estnltk/x"))
        patch.setattr("os.add_dll_directory", dll_directories.append, raising=False)
        patch.setattr("sys.platform", "win32")
        module = vabamorf._load_extension.__wrapped__()
    assert module.started and dll_directories == [str(tmp_path / "estnltk.libs")]
