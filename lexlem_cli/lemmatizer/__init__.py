"""The `Lemmatizer` of the Python API, which the commands also use to run a model."""
