"""Points and scalars in the form that the probe takes, with arkworks as the reference."""

import random
from functools import cache

import numpy as np
from py_arkworks_bls12381 import G1Point

from pysupraseal._core.points import FP_MODULUS, scalar
from pysupraseal._core.scalars import MODULUS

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


def montgomery_bytes(point):
    size = 96 if isinstance(point, G1Point) else 192
    if point == type(point).identity():
        return bytes(size)
    raw = point.to_xy_bytes_be()
    values = (int.from_bytes(raw[at : at + 48], "big") for at in range(0, size, 48))
    return b"".join(((value << 384) % FP_MODULUS).to_bytes(48, "little") for value in values)


@cache
def known_points(group, count=40):
    """Discrete logarithms and their points: infinity, then random points and their opposites."""
    rng = random.Random(count)
    halves = [rng.randrange(MODULUS) for _ in range(count // 2)]
    logs = [0, *(signed for log in halves for signed in (log, -log))]
    rows = b"".join(montgomery_bytes(group() * scalar(log)) for log in logs)
    return logs, np.frombuffer(rows, np.uint8).reshape(len(logs), -1)


def plain_scalars(values):
    raw = b"".join(value.to_bytes(32, "little") for value in values)
    return np.frombuffer(raw, np.uint8).reshape(-1, 32)


def check_sum(target, group, picks, values, **overrides):
    """`picks` are places among the known points. With no `values`, checks their plain sum."""
    logs, points = known_points(group)
    factors = [1] * len(picks) if values is None else values
    total = sum(logs[pick] * factor for pick, factor in zip(picks, factors, strict=True))
    scalars = None if values is None else plain_scalars(values)
    got, _ = target.msm(points[picks], scalars, **overrides)
    assert got == montgomery_bytes(group() * scalar(total)), (len(picks), overrides)


def check_msm(target, group, count, kind="uniform", distinct=41, **overrides):
    """With no `kind`, checks the plain sum of the bases."""
    rng = random.Random(count)
    picks = [rng.randrange(distinct) for _ in range(count)]
    values = kind and [SCALARS[kind](rng) for _ in picks]
    check_sum(target, group, picks, values, **overrides)
