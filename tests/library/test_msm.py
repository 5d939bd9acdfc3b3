"""MSMs against arkworks. Bases come from a few points, their opposites and infinity, so every adder
meets its special cases."""

import random

import numpy as np
import pytest
from py_arkworks_bls12381 import G1Point, G2Point

from pysupraseal._points import FP_MODULUS, scalar
from pysupraseal._scalars import MODULUS
from support.curves import known_points, montgomery_bytes, plain_scalars

EDGES = (0, 1, 2, MODULUS - 1, MODULUS - 2, MODULUS // 2, MODULUS // 2 + 1, 2**128, 2**254 - 1)
SCALARS = {
    "uniform": lambda rng: rng.randrange(MODULUS),
    "zeros": lambda rng: 0,
    "ones": lambda rng: 1,
    "minus-ones": lambda rng: MODULUS - 1,
    "one-wide-value": lambda rng: MODULUS // 7,
    "edges": lambda rng: rng.choice(EDGES),
    "mostly-bits": lambda rng: rng.randrange(MODULUS if rng.random() < 0.05 else 2),
}

both_groups = pytest.mark.parametrize("group", [G1Point, G2Point], ids=["G1", "G2"])
both_adders = pytest.mark.parametrize("affine", [-1, 1], ids=["xyzz", "affine"])


def check(target, group, count, kind="uniform", distinct=41, **overrides):
    """With no `kind`, checks the plain sum of the bases."""
    rng = random.Random(count)
    logs, points = known_points(group)
    picks = [rng.randrange(distinct) for _ in range(count)]
    values = [SCALARS[kind or "ones"](rng) for _ in picks]
    total = sum(logs[pick] * value for pick, value in zip(picks, values, strict=True))
    got, _ = target.msm(points[picks], kind and plain_scalars(values), **overrides)
    assert got == montgomery_bytes(group() * scalar(total)), (count, overrides)


@both_groups
def test_short_lengths(target, group):
    lengths = range(301) if group is G1Point else [*range(34), 63, 64, 65, 237]
    for count in lengths:
        check(target, group, count, "mostly-bits" if count % 7 else "uniform", affine=count % 3 - 1)


@pytest.mark.parametrize("power", [9, 10, 12])
def test_lengths_around_a_power_of_two(target, power):
    for count in (2**power - 1, 2**power, 2**power + 1):
        check(target, G1Point, count)


@pytest.mark.parametrize("width", range(3, 25))
def test_every_window_width(target, width):
    windows = -(-255 // width)
    if width > 14:
        # Folding millions of buckets takes long, so only the lowest window is filled.
        check(
            target,
            G1Point,
            50,
            "mostly-bits" if width < 18 else "minus-ones",
            windows=windows,
            scratch_bytes=(1 << 20) + (256 << width - 1),
        )
    else:
        check(target, G1Point, 100, windows=windows, scratch_bytes=8 << 20)
        check(target, G1Point, 100, "edges", windows=windows, scratch_bytes=8 << 20)


@both_groups
@both_adders
@pytest.mark.parametrize("kind", SCALARS)
def test_skewed_scalars(target, group, affine, kind):
    check(target, group, 700 if group is G1Point else 250, kind, affine=affine)


@both_groups
@both_adders
@pytest.mark.parametrize("distinct", [1, 2, 3], ids=["infinity", "one-point", "opposites"])
def test_few_distinct_points(target, group, affine, distinct):
    check(target, group, 150, distinct=distinct, affine=affine)
    check(target, group, 150, None, distinct=distinct, affine=affine)


@both_groups
@both_adders
def test_plain_sums(target, group, affine):
    for count in (0, 1, 2, 8, 9, 63, 64, 65, 511, 513, 5000):
        check(target, group, count, None, affine=affine)
    check(target, group, 5000, None, affine=affine, tile_entries=777)


@both_adders
@pytest.mark.parametrize("kind", ["uniform", "edges"])
def test_tiles_and_pieces(target, affine, kind):
    check(target, G1Point, 600, kind, affine=affine, tile_entries=97, windows=51)
    check(target, G1Point, 2500, kind, affine=affine, scratch_bytes=96 << 10)


@both_adders
def test_a_point_whose_x_is_zero_is_not_infinity(target, affine):
    """(0, 2) is on the curve, with order three."""
    point = bytes(48) + (2 * 2**384 % FP_MODULUS).to_bytes(48, "little")
    other = known_points(G1Point)[1][1].tobytes()

    def total(raw):
        return target.msm(np.frombuffer(raw, np.uint8).reshape(-1, 96), None, affine=affine)[0]

    assert total(point * 64) == point
    assert total((point + other) * 63) == total(other * 63)
