"""Finds the lemmas of a file that are probably wrong, whichever tool or person wrote them."""
