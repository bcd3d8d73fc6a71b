"""The models that are trained on a treebank: the ranker with its generator, and LexEnLem."""
