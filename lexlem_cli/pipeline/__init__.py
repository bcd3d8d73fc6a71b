"""Runs a model over input blocks or files: in one process, in a worker pool, or on a Dask cluster."""
