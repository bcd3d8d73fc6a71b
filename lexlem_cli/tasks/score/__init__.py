"""Scores lemmas against a gold file, and tests whether one system is better than another."""
