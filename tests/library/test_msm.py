"""MSMs against arkworks. Bases come from a few points, their opposites and infinity, so every adder
meets its special cases."""

import itertools
import random

import numpy as np
import pytest
from py_arkworks_bls12381 import G1Point, G2Point

from pysupraseal._core.points import FP_MODULUS
from pysupraseal._core.scalars import MODULUS
from support.curves import EDGES, SCALARS, check_msm, check_sum, known_points
from support.probe import TARGETS

WINDOW_COUNTS = range(11, 128)
DIGIT_BITS = 255

both_groups = pytest.mark.parametrize("group", [G1Point, G2Point], ids=["G1", "G2"])
both_adders = pytest.mark.parametrize("affine", [-1, 1], ids=["xyzz", "affine"])


@both_groups
def test_short_lengths(target, group):
    """On the emulated GPU a product is slow, so fewer scalars have full width."""
    period = 1 if target != TARGETS["emulated"] else 7 if group is G1Point else 31
    for count in range(301):
        kind = "mostly-bits" if count % period else "uniform"
        check_msm(target, group, count, kind, affine=count % 3 - 1)


@both_groups
def test_lengths_around_powers_of_two(target, group):
    most, most_uniform = (
        (17, 17) if target == TARGETS["cuda"] else (13, 12 if group is G1Point else 9)
    )
    for power in range(9, most + 1):
        for count in (2**power - 1, 2**power, 2**power + 1):
            check_msm(target, group, count, "uniform" if power <= most_uniform else "mostly-bits")


def test_the_plan_keeps_to_the_windows_that_are_tested(target):
    chosen = {
        target.windows(point_bytes, terms, scratch_bytes, affine=affine)
        for point_bytes, affine, power in itertools.product((96, 192), (-1, 0), range(31))
        for terms in (2**power, 2**power * 3 // 2)
        for scratch_bytes in (max(terms, 4096), terms << 6, 1 << 40)
    }
    assert (min(chosen), max(chosen)) == (WINDOW_COUNTS[0], WINDOW_COUNTS[-1])


def digits_in_one_window(count, rng):
    """Positive and negative ones from a wide window's first bucket to its last but one."""
    starts = [window * DIGIT_BITS // count for window in range(count)]
    start, end = max(itertools.pairwise(starts), key=lambda ends: (ends[1] - ends[0], ends[0]))
    most = 2 ** (end - start - 1) - 1
    digits = [1, most, *(rng.randrange(most) for _ in range(6))]
    return [sign * (digit << start) % MODULUS for digit in digits for sign in (1, -1)]


@both_groups
@pytest.mark.parametrize(
    "counts",
    [WINDOW_COUNTS[6:], *zip(WINDOW_COUNTS[:6])],
    ids=lambda counts: f"{counts[0]}-{counts[-1]}",
)
def test_every_number_of_windows(target, group, counts):
    for count in counts:
        rng, width = random.Random(count), -(-DIGIT_BITS // count)
        values = [rng.choice(EDGES), *(rng.randrange(MODULUS) for _ in range(3))]
        if target == TARGETS["cuda"]:
            values += [*EDGES, *(rng.randrange(MODULUS) for _ in range(1000))]
        elif width > 17:  # a host takes a second to fold a window of millions of buckets
            values = digits_in_one_window(count, rng)
        picks = [rng.randrange(1, 41) for _ in values]
        bucket_bytes = 2 * known_points(group)[1].shape[1] + 32
        scratch_bytes = (8 << 20) + (bucket_bytes << width - 1)
        check_sum(target, group, picks, values, windows=count, scratch_bytes=scratch_bytes)


@pytest.mark.parametrize("width", range(2, 15))
def test_full_buckets_at_each_width(target, width):
    options = {"windows": min(-(-DIGIT_BITS // width), WINDOW_COUNTS[-1]), "scratch_bytes": 8 << 20}
    for kind in ("uniform", "edges"):
        check_msm(target, G1Point, 100, kind, **options)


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
