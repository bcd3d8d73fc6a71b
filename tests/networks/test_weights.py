"""The quantization of stored weights."""

import numpy as np
import pytest

from lexlem_cli.networks.weights import pack_weights, unpack_weights


@pytest.mark.parametrize(
    ("use_4_bits", "width", "max_level", "bytes_per_weight"),
    [(False, 64, 127, 1), (True, 64, 7, 0.5), (True, 63, 127, 1)],
)
def test_a_table_is_restored_to_within_half_a_step(use_4_bits, width, max_level, bytes_per_weight):
    table = np.random.default_rng(0).normal(size=(2000, width)).astype(np.float32)
    table[0] = 0
    data = pack_weights({"table": table}, use_4_bits)
    steps = np.abs(table).max(axis=1, keepdims=True) / max_level
    assert (np.abs(unpack_weights(data)["table"] - table) <= 0.51 * steps).all()
    assert len(data) == pytest.approx(table.size * bytes_per_weight, rel=0.1)
