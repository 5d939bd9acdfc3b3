"""Curve points in the encodings of .params files and of the ABI, through arkworks."""

from typing import Generic, TypeVar

from py_arkworks_bls12381 import G1Point, G2Point, Scalar

from pysupraseal._core.layout import SCALAR_BYTES
from pysupraseal._core.scalars import MODULUS

Point = TypeVar("Point", G1Point, G2Point)

FP_BYTES = 48
G1_BYTES = 2 * FP_BYTES
G2_BYTES = 4 * FP_BYTES
FP_MODULUS = int(
    "1a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf"
    "6730d2a0f6b0f6241eabfffeb153ffffb9feffffffffaaab",
    16,
)

_FP_RADIX_INVERSE = pow(1 << 384, -1, FP_MODULUS)


def scalar(value: int) -> Scalar:
    # Many times faster than Scalar(value).
    return Scalar.from_le_bytes((value % MODULUS).to_bytes(SCALAR_BYTES, "little"))


def coordinates(raw: bytes) -> list[bytes]:
    return [raw[at : at + FP_BYTES] for at in range(0, len(raw), FP_BYTES)]


def _swap_halves(raw: bytes) -> bytes:
    """In G2, files hold c1 before c0 and arkworks c0 before c1."""
    if len(raw) == G1_BYTES:
        return raw
    x0, x1, y0, y1 = coordinates(raw)
    return x1 + x0 + y1 + y0


def _on_curve(group: type[Point], raw: bytes) -> Point:
    if any(int.from_bytes(part, "big") >= FP_MODULUS for part in coordinates(raw)):
        raise ValueError("has a flag set or a coordinate that is not below the modulus")
    try:
        return group.from_xy_bytes_unchecked_be(raw)  # leaves out only the subgroup check
    except ValueError:
        raise ValueError("is not on the curve") from None


def in_subgroup(point: Point) -> Point:
    if not point.is_in_subgroup():
        raise ValueError("is not in the prime-order subgroup")
    return point


def _checked(group: type[Point], raw: bytes) -> Point:
    return in_subgroup(_on_curve(group, raw))


def from_xy(group: type[Point], values: list[int]) -> Point:
    """As from_file, for coordinates in arkworks' order."""
    if not any(values) or not all(0 <= value < FP_MODULUS for value in values):
        raise ValueError("is all zeros, or has a coordinate that is not below the modulus")
    return _checked(group, b"".join(value.to_bytes(FP_BYTES, "big") for value in values))


def to_file(point: G1Point | G2Point) -> bytes:
    return _swap_halves(point.to_xy_bytes_be())


def from_file(group: type[Point], raw: bytes) -> Point:
    """Raises ValueError with the rest of a sentence about the point."""
    return in_subgroup(curve_point_from_file(group, raw))


def curve_point_from_file(group: type[Point], raw: bytes) -> Point:
    """As from_file without the subgroup check, which is nearly all of the work."""
    if not any(raw):
        raise ValueError("is all zeros")
    return _on_curve(group, _swap_halves(raw))


def from_abi(group: type[Point], raw: bytes) -> Point:
    """As from_file, for little-endian coordinates in Montgomery form."""
    values = (int.from_bytes(part, "little") for part in coordinates(raw))
    plain = (value * _FP_RADIX_INVERSE % FP_MODULUS for value in values)
    return _checked(group, b"".join(value.to_bytes(FP_BYTES, "big") for value in plain))


class GeneratorTable(Generic[Point]):
    """Multiplies a group's generator with one addition for each byte of the factor."""

    def __init__(self, group: type[Point]) -> None:
        self._identity: Point = group.identity()
        self._rows: list[list[Point]] = []
        base = group()
        for _ in range(SCALAR_BYTES):
            row = [self._identity]
            for _ in range(256):
                row.append(row[-1] + base)
            base = row.pop()
            self._rows.append(row)

    def times(self, factor: int) -> Point:
        digits = (factor % MODULUS).to_bytes(SCALAR_BYTES, "little")
        return sum(map(list.__getitem__, self._rows, digits), self._identity)
