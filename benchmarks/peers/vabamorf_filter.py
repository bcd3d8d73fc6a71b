"""A CoNLL-U filter for Vabamorf with its HMM disambiguator, through estnltk's public API."""

from typing import Any

from estnltk.vabamorf.morf import Vabamorf
from streaming import fill_lemmas


def lemmatize_sentence(forms: list[str]) -> list[str]:
    """Return Vabamorf's disambiguated lemma for each of `forms`, or the form if it has none."""
    words = Vabamorf.instance().analyze(forms, disambiguate=True, guess=True, propername=True)
    return [get_lemma(word["analysis"]) or form for form, word in zip(forms, words, strict=True)]


def get_lemma(analyses: list[dict[str, Any]]) -> str:
    """Return the lemma of the first of `analyses` in the treebank's conventions, or an empty string.

    The `lemma` field lacks the treebank's marks. `root` has them, but lacks a verb's infinitive ending.
    """
    if not analyses:
        return ""
    root = analyses[0]["root"]
    return root + "ma" if analyses[0]["partofspeech"] == "V" and root not in ("ei", "ära") else root


if __name__ == "__main__":
    fill_lemmas(lemmatize_sentence)
