"""Readers and writers of CoNLL-U, plain text and tables. They do not depend on any model."""
