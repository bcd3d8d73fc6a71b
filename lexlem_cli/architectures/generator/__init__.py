"""The generator: LexEnLem's dual-encoder network, which decodes a lemma one character at a time."""
