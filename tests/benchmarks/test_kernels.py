"""The device's own time for each algorithm, without the uploads around it."""

import numpy as np
import pytest
from py_arkworks_bls12381 import G1Point, G2Point

from pysupraseal import PinnedPool
from pysupraseal._core.points import scalar
from pysupraseal._core.scalars import MODULUS, from_scalars
from pysupraseal._synthetic.vectors import fill
from support.curves import known_points, montgomery_bytes
from support.device_clock import ROUNDS, DeviceClock

pytestmark = pytest.mark.benchmark(timer=DeviceClock.now)


def uniform(count):
    return fill(np.empty((count, 4), np.uint64), seed=1, wide=1, small=[0])


def test_ntt(benchmark, target, log_size):
    values = uniform(1 << log_size)
    first = from_scalars(values[:4])
    DeviceClock.run(benchmark, lambda: target.ntt(values, coset=True, to_coefficients=False))
    for _ in range(ROUNDS + 1):
        target.ntt(values, coset=True, to_coefficients=True)
    scale = len(values) ** (ROUNDS + 1)
    assert from_scalars(values[:4]) == [value * scale % MODULUS for value in first]


@pytest.mark.parametrize("group", [G1Point, G2Point], ids=["G1", "G2"])
def test_msm(benchmark, target, log_size, group):
    count = 1 << (log_size if group is G1Point else log_size - 2)
    # Enough points that few additions are doublings. Infinity is left out.
    logs, points = (column[1:] for column in known_points(group, min(count, 4096)))
    bases, scalars, results = np.tile(points, (count // len(points), 1)), uniform(count), set()

    def work():
        point, seconds = target.msm(bases, scalars)
        results.add(point)
        return seconds

    DeviceClock.run(benchmark, work)
    words = scalars.view(np.uint32).reshape(-1, len(points), 8).sum(axis=0, dtype=np.uint64)
    factors = (sum(word << 32 * i for i, word in enumerate(row)) for row in words.tolist())
    total = sum(log * factor for log, factor in zip(logs, factors, strict=True))
    assert results == {montgomery_bytes(group() * scalar(total))}


@pytest.mark.parametrize("pinned", [False, True], ids=["pageable", "pinned"])
def test_upload(benchmark, target, device, log_size, pinned):
    count = 1 << log_size
    with PinnedPool(32 * count, device=device) as pool:
        if pinned and not pool.pinned:
            pytest.skip("only a GPU has pinned memory")
        values = pool.scalars(count) if pinned else np.empty((count, 4), np.uint64)
        values[:] = 1
        DeviceClock.run(benchmark, lambda: target.upload(values))
    assert benchmark.stats.stats.min > 0
