"""Quantizes weights for the model file: large matrices to integers with row scales, others to float16."""

from collections.abc import Iterable, Mapping

import numpy as np
import safetensors.numpy

from lexlem_cli.core.arrays import Array

_SCALE_SUFFIX = ".scale"
_MIN_INTEGER_ROW_COUNT = 2000
# A matrix of unsigned bytes holds two 4-bit integers in each, which are stored with this offset.
_NIBBLE_OFFSET = 8
_NIBBLES_BY_BYTE = np.stack(np.divmod(np.arange(256), 16), 1).astype(np.float32) - _NIBBLE_OFFSET


def pack_weights(weights: Mapping[str, Array], use_4_bits: bool = False) -> bytes:
    """Return `weights` quantized, in the safetensors format. Integers have 8 bits, unless `use_4_bits`."""
    tensors = {}
    for name, values in weights.items():
        if values.ndim == 2 and len(values) >= _MIN_INTEGER_ROW_COUNT:
            is_packed = use_4_bits and values.shape[1] % 2 == 0
            scale = np.maximum(np.abs(values).max(axis=1, keepdims=True), 1e-12) / (7 if is_packed else 127)
            tensors[name] = np.rint(values / scale).astype(np.int8)
            if is_packed:
                nibbles = (tensors[name] + _NIBBLE_OFFSET).astype(np.uint8)
                tensors[name] = nibbles[:, ::2] * 16 + nibbles[:, 1::2]
            tensors[name + _SCALE_SUFFIX] = scale.astype(np.float16 if is_packed else np.float32)
        else:
            tensors[name] = values.astype(np.float16)
    return safetensors.numpy.save(tensors)


def unpack_weights(data: bytes, names: Iterable[str] | None = None) -> dict[str, Array]:
    """Return the weights `names`, by default all, as float32. `data` is the result of `pack_weights`."""
    tensors = safetensors.numpy.load(data)
    names = [name for name in tensors if not name.endswith(_SCALE_SUFFIX)] if names is None else names
    return {name: _dequantize(tensors[name], tensors.get(name + _SCALE_SUFFIX, 1)) for name in names}


def _dequantize(values: Array, scale: Array | int) -> Array:
    if values.dtype != np.uint8:
        return np.multiply(values, scale, dtype=np.float32)
    # Indexing with bytes, unlike `take`, does not first copy them to 64-bit integers.
    matrix = _NIBBLES_BY_BYTE.view(np.uint64)[:, 0][values].view(np.float32)
    matrix *= np.asarray(scale, np.float32)
    return matrix
