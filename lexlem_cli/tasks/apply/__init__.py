"""Writes reviewed findings into the LEMMA column of their files, or into a dictionary."""
