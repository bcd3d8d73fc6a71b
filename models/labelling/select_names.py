"""Prints the names that the bundled models are trained on: half of DATA/names/names.txt.xz.

    python models/labelling/select_names.py DATA

The names with an odd CRC-32 are held out for benchmarks/robustness.py.
"""

import lzma
import sys
import zlib
from pathlib import Path

if __name__ == "__main__":
    names = lzma.decompress(Path(sys.argv[1], "names/names.txt.xz").read_bytes()).split()
    sys.stdout.buffer.writelines(name + b"\n" for name in names if zlib.crc32(name) % 2 == 0)
