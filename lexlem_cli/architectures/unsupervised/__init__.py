"""Models that are trained on raw text and a source of candidates, without annotated lemmas."""
