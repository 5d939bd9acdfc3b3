"""Fp and Fp2 in Python integers."""

from typing import NamedTuple

from pysupraseal._core.points import FP_MODULUS

BITS = 384
_UNIT = pow(2**BITS, -1, FP_MODULUS)


class Coordinate(NamedTuple):
    """c0 + c1 u, where u^2 = -1. In Fp, c1 is zero."""

    c0: int
    c1: int = 0

    @classmethod
    def reduced(cls, c0, c1):
        return cls(c0 % FP_MODULUS, c1 % FP_MODULUS)

    @classmethod
    def from_stored(cls, stored):
        c1, c0 = divmod(stored, 2**BITS)
        assert max(c0, c1) < FP_MODULUS
        return cls.reduced(c0 * _UNIT, c1 * _UNIT)

    @property
    def stored(self):
        c0, c1 = self.reduced(self.c0 << BITS, self.c1 << BITS)
        return c0 | c1 << BITS

    def __add__(self, other):
        return self.reduced(self.c0 + other.c0, self.c1 + other.c1)

    def __sub__(self, other):
        return self.reduced(self.c0 - other.c0, self.c1 - other.c1)

    def __mul__(self, other):
        (a, b), (c, d) = self, other
        return self.reduced(a * c - b * d, a * d + b * c)


ZERO, ONE = Coordinate(0), Coordinate(1)
