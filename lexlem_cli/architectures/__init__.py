"""The model architectures. Each has separate modules for prediction and for training."""
