"""Shows how to wrap an analyser as a source of candidates. This one calls `simplemma` for Hungarian.

For simplemma itself, the built-in `--candidates simplemma` is more accurate.

pip install simplemma
PYTHONPATH=examples lexlem train hu-train.conllu --candidates hungarian:lemmas -o hu.lexlem
PYTHONPATH=examples lexlem predict -m hu.lexlem --candidates hungarian:lemmas text.conllu
"""

import simplemma


def lemmas(form: str) -> list[tuple[str, str]]:
    """Return `(lemma, tag)` pairs for `form`. The model learns how reliable each tag is."""
    candidates = []
    if simplemma.is_known(form, lang="hu"):
        candidates.append((simplemma.lemmatize(form, lang="hu"), "dictionary"))
    # A tag that starts with "?" marks a guess.
    guess = simplemma.lemmatize(form, lang="hu", greedy=True)
    return [*candidates, (guess, "?greedy")] if guess != form else candidates


if __name__ == "__main__":
    for word in ("házakban", "olvastam"):
        print(word, lemmas(word))
