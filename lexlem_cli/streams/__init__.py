"""Byte and text streams: paths, standard input and output, compression, and atomic replacement."""
