"""Splits running text into sentences and words, by rules or with a classifier trained on a treebank."""
