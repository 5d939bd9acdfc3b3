"""The formulas of G1 and G2 against arkworks, on equal, opposite and infinite points too."""

import itertools
import random

import pytest
from py_arkworks_bls12381 import G1Point, G2Point

from pysupraseal._core.points import FP_MODULUS, scalar
from pysupraseal._core.scalars import MODULUS, encode
from support.coordinates import BITS, ONE, ZERO, Coordinate
from support.curves import EDGES, montgomery_bytes
from support.formulas import apply
from support.probe import TARGETS
from support.samples import outside_subgroup


class Curve:
    """Takes arkworks's points to the library's forms, and checks what comes back."""

    def __init__(self, name):
        self.name, self.rng = name, random.Random(name)
        self.group, self.degree = {"G1": (G1Point, 1), "G2": (G2Point, 2)}[name]
        drawn = [self.group() * scalar(self.rng.randrange(MODULUS)) for _ in range(6)]
        finite = [self.group(), drawn[0] + drawn[0], *drawn, outside_subgroup(self.group)]
        if name == "G1":  # of order three, and the only points whose x is zero
            finite.append(G1Point.from_compressed_bytes_unchecked(b"\x80" + bytes(47)))
        self.points = [self.group.identity(), *finite, *(-point for point in finite)]

    def split(self, stored, count=4):
        bits = BITS * self.degree
        return [Coordinate.from_stored((stored >> bits * at) % 2**bits) for at in range(count)]

    def join(self, *coordinates):
        return sum(each.stored << BITS * self.degree * at for at, each in enumerate(coordinates))

    def affine(self, point):
        return int.from_bytes(montgomery_bytes(point), "little")

    def xyzz(self, point):
        """With a new denominator each time. Infinity is any x and y over zero."""
        x, y, z = (self._draw() for _ in range(3))
        if point == self.group.identity():
            return self.rng.choice([0, self.join(x, y, ZERO, ZERO)])
        (x, y), z = self.split(self.affine(point), 2), self.rng.choice([z, z, ONE, ZERO - ONE])
        return self.join(x * z * z, y * z * z * z, z * z, z * z * z)

    def _draw(self):
        return Coordinate(*(self.rng.randrange(FP_MODULUS) for _ in range(self.degree)))

    def check(self, target, operation, operands, wanted):
        results = apply(target, self.name, operation, operands)
        for place, (result, point) in enumerate(zip(results, wanted, strict=True)):
            x, y, zz, zzz = self.split(result)
            assert (zz == ZERO) == (point == self.group.identity()), place
            if zz != ZERO:
                plain_x, plain_y = self.split(self.affine(point), 2)
                assert (x, y, zz * zz * zz) == (plain_x * zz, plain_y * zzz, zzz * zzz), place


@pytest.fixture(params=["G1", "G2"])
def curve(request):
    return Curve(request.param)


@pytest.mark.parametrize("operation", ["add", "add affine"])
def test_every_pair_of_points_is_added(target, curve, operation):
    pairs = list(itertools.product(curve.points, repeat=2)) * 3
    second = curve.xyzz if operation == "add" else curve.affine
    operands = [(curve.xyzz(p), second(q)) for p, q in pairs]
    curve.check(target, operation, operands, [p + q for p, q in pairs])


def test_doubling(target, curve):
    points = curve.points * 10
    curve.check(target, "double", [(curve.xyzz(p), 0) for p in points], [p + p for p in points])


def test_the_affine_form_is_exact(target, curve):
    points = curve.points * 10
    results = apply(target, curve.name, "to affine", [(curve.xyzz(p), 0) for p in points])
    assert [curve.join(*curve.split(each, 2)) for each in results] == [*map(curve.affine, points)]


def test_no_point_with_a_flipped_bit_is_on_the_curve(target, curve):
    infinity, *finite = map(curve.affine, curve.points)
    flipped = [finite[2] ^ 1 << bit for bit in range(2 * BITS * curve.degree) if bit % BITS < 370]
    operands = [(point, 0) for point in (*finite, infinity, *flipped)]
    answers = apply(target, curve.name, "is on curve", operands)
    assert list(map(bool, answers)) == [True] * len(finite) + [False] * (1 + len(flipped))


def test_the_hosts_product_with_a_scalar(curve):
    factors = [*EDGES, *(curve.rng.randrange(MODULUS) for _ in range(10))]
    cases = list(itertools.product(curve.points[:4], factors))
    operands = [(curve.xyzz(p), int.from_bytes(encode(factor), "little")) for p, factor in cases]
    curve.check(TARGETS["cpu"], "times", operands, [p * scalar(factor) for p, factor in cases])
