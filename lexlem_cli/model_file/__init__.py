"""The model file: its archive, its stored names, and the migration of older formats."""
