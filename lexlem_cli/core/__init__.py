"""Errors, records, string functions and array functions. This package imports no other package of lexlem."""
