"""Checkers: classifiers of a lemma and its UPOS, without the sentence."""
