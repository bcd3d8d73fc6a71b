"""Selects the CPU or CUDA. A prediction-only installation has no torch, and therefore no CUDA."""

import ctypes
import sys
from importlib.util import find_spec

from lexlem_cli.core.errors import LexlemError, format_option


def resolve_device(device: str) -> str:
    """Return "cpu" or "cuda". "auto" gives CUDA if it is available, which suits long jobs like training."""
    check_device(device)
    return "cuda" if device != "cpu" and has_cuda() else "cpu"


def check_device(device: str) -> None:
    """Raise `LexlemError` if `device` is invalid or unavailable. Only "cuda" causes torch to be imported."""
    if device not in ("auto", "cpu", "cuda"):
        raise LexlemError(f"device must be auto, cpu or cuda, not {device!r}")
    if device != "cuda" or has_cuda():
        return
    option = format_option("device", device)
    if not find_spec("torch"):
        raise LexlemError(f"{option} needs torch, which is not installed; run `pip install torch`")
    raise LexlemError(f"CUDA is not available: {option} needs an NVIDIA GPU and a CUDA build of torch")


def has_cuda() -> bool:
    """Return whether torch is installed and can use a GPU."""
    try:
        # Look for NVIDIA's driver first, because importing torch takes seconds.
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        import torch
    except OSError, ImportError:
        return False
    return torch.cuda.is_available()
