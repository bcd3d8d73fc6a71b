"""The ranker: a network that scores each word's candidate lemmas in context, and predicts UPOS and FEATS.

Prediction starts in ranker.py. It gets each distinct form from cache.py, which calls candidates.py and
features.py once for that form. Training starts in examples.py and continues in training.py.
"""
