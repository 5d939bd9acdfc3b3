"""The inner-product SRS, the file of curve points with which SnarkPack aggregates proofs.

It holds the powers of two secrets in G1, and then in G2. Each of the four lists is a count and
compressed points. One sector needs only the first few hundred of each list's half a million.
"""

import os
import secrets
from collections.abc import Iterator
from pathlib import Path

from py_arkworks_bls12381 import G1Point, G2Point

from pysupraseal._core.points import FP_BYTES, scalar
from pysupraseal._core.scalars import MODULUS
from pysupraseal._system.files import reading
from pysupraseal.errors import ParamsError

MOST_PARTITIONS = 126

_COUNT_BYTES = 4
_POINT_BYTES = (FP_BYTES, FP_BYTES, 2 * FP_BYTES, 2 * FP_BYTES)


def srs_path(folder: Path) -> Path:
    return folder / "v28-fil-inner-product-v1.srs"


def read_srs(folder: Path, partition_count: int) -> bytes:
    """In the file's own format, cut down to what these partitions need."""
    path, needed = srs_path(folder), _power_count(partition_count)
    pieces = []
    with reading(path, ParamsError) as file:
        size = os.fstat(file.fileno()).st_size
        for point_bytes in _POINT_BYTES:
            count = int.from_bytes(file.read(_COUNT_BYTES), "big")
            if not count or (end := file.tell() + count * point_bytes) > size:
                raise ParamsError(f"{path} is cut short, or is no inner-product SRS")
            if count < needed:
                raise ParamsError(
                    f"{path} has {count} powers, and {partition_count} partitions need {needed}"
                )
            pieces += [needed.to_bytes(_COUNT_BYTES, "big"), file.read(needed * point_bytes)]
            file.seek(end)
    return b"".join(pieces)


def throwaway_srs(partition_count: int = MOST_PARTITIONS) -> bytes:
    """For development: whoever makes one could forge aggregates under it."""
    count = _power_count(partition_count)
    bases = [1 + secrets.randbelow(MODULUS - 1) for _ in range(2)]

    def pieces() -> Iterator[bytes]:
        for generator in (G1Point(), G2Point()):
            for base in bases:
                yield count.to_bytes(_COUNT_BYTES, "big")
                for exponent in range(count):
                    point = generator * scalar(pow(base, exponent, MODULUS))
                    yield bytes(point.to_compressed_bytes())

    return b"".join(pieces())


def _power_count(partition_count: int) -> int:
    """Two for each proof, once their number is made up to a power of two."""
    return 2 << (partition_count - 1).bit_length()
