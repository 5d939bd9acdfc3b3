"""MSMs against arkworks. Bases come from a few points, their opposites and infinity, so every adder
meets its special cases."""

import numpy as np
import pytest
from py_arkworks_bls12381 import G1Point, G2Point

from pysupraseal._points import FP_MODULUS
from support.curves import SCALARS, check_msm, known_points

both_groups = pytest.mark.parametrize("group", [G1Point, G2Point], ids=["G1", "G2"])
both_adders = pytest.mark.parametrize("affine", [-1, 1], ids=["xyzz", "affine"])


@both_groups
def test_short_lengths(target, group):
    lengths = range(301) if group is G1Point else [*range(34), 63, 64, 65, 237]
    for count in lengths:
        check_msm(
            target, group, count, "mostly-bits" if count % 7 else "uniform", affine=count % 3 - 1
        )


@pytest.mark.parametrize("power", [9, 10, 12])
def test_lengths_around_a_power_of_two(target, power):
    for count in (2**power - 1, 2**power, 2**power + 1):
        check_msm(target, G1Point, count)


@pytest.mark.parametrize("width", range(3, 25))
def test_every_window_width(target, width):
    windows = -(-255 // width)
    if width > 14:
        # Folding millions of buckets takes long, so only the lowest window is filled.
        check_msm(
            target,
            G1Point,
            50,
            "mostly-bits" if width < 18 else "minus-ones",
            windows=windows,
            scratch_bytes=(1 << 20) + (256 << width - 1),
        )
    else:
        check_msm(target, G1Point, 100, windows=windows, scratch_bytes=8 << 20)
        check_msm(target, G1Point, 100, "edges", windows=windows, scratch_bytes=8 << 20)


@both_groups
@both_adders
@pytest.mark.parametrize("kind", SCALARS)
def test_skewed_scalars(target, group, affine, kind):
    check_msm(target, group, 700 if group is G1Point else 250, kind, affine=affine)


@both_groups
@both_adders
@pytest.mark.parametrize("distinct", [1, 2, 3], ids=["infinity", "one-point", "opposites"])
def test_few_distinct_points(target, group, affine, distinct):
    check_msm(target, group, 150, distinct=distinct, affine=affine)
    check_msm(target, group, 150, None, distinct=distinct, affine=affine)


@both_groups
@both_adders
def test_plain_sums(target, group, affine):
    for count in (0, 1, 2, 8, 9, 63, 64, 65, 511, 513, 5000):
        check_msm(target, group, count, None, affine=affine)
    check_msm(target, group, 5000, None, affine=affine, tile_entries=777)


@both_adders
@pytest.mark.parametrize("kind", ["uniform", "edges"])
def test_tiles_and_pieces(target, affine, kind):
    check_msm(target, G1Point, 600, kind, affine=affine, tile_entries=97, windows=51)
    check_msm(target, G1Point, 2500, kind, affine=affine, scratch_bytes=96 << 10)


@both_adders
def test_a_point_whose_x_is_zero_is_not_infinity(target, affine):
    """(0, 2) is on the curve, with order three."""
    point = bytes(48) + (2 * 2**384 % FP_MODULUS).to_bytes(48, "little")
    other = known_points(G1Point)[1][1].tobytes()

    def total(raw):
        return target.msm(np.frombuffer(raw, np.uint8).reshape(-1, 96), None, affine=affine)[0]

    assert total(point * 64) == point
    assert total((point + other) * 63) == total(other * 63)
