"""Runs, stores and trains networks. Each network is defined once, in torch, beside the model that uses it."""
