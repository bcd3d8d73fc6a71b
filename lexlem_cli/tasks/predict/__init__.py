"""Runs a lemmatizer over a stream or a corpus, in one process, in several, or on a cluster."""
