"""Copies and kernels give the same result however they are cut up or waited for."""

import numpy as np
import pytest

from pysupraseal import PinnedPool
from support.apart import run_apart
from support.c_abi import expected
from support.probe import TARGETS, real_targets, section_sizes

MIB = 1 << 20


@pytest.mark.parametrize("part", [2 * MIB, 4 * MIB, 32 * MIB, 64 * MIB])
def test_uploads_on_both_sides_of_the_size_of_a_part(target, part):
    """On a real GPU, the pool's memory takes the pinned path and the rest the pageable one."""
    device = "cuda" if target == TARGETS["cuda"] else "cpu"
    pageable = np.frombuffer(np.random.default_rng(part).bytes(part + 32), np.uint8)
    with PinnedPool(len(pageable), device=device) as pool:
        pooled = pool.scalars(len(pageable) // 32).view(np.uint8).ravel()
        pooled[:] = pageable
        for source in (pageable, pooled) if pool.pinned else (pageable,):
            for size in (part - 1, part, part + 1):
                target.upload(source[:size], copy := np.zeros(size, np.uint8))
                assert np.array_equal(copy, source[:size]), size


def prove_resident_and_streamed(target, path, witness):
    for limit in (0, target.plan(section_sizes(witness.circuit)).least_budget):
        with target.open(path, limit=limit) as srs:
            assert target.prove(srs, witness, witness) == expected(witness, witness)


@pytest.mark.parametrize("blocking", [None, "1"], ids=["queued", "blocking"])
def test_blocking_launches_change_no_byte(params_path, witness, blocking):
    arguments = TARGETS["cuda" if "cuda" in real_targets() else "emulated"], params_path, witness
    run_apart(prove_resident_and_streamed, *arguments, CUDA_LAUNCH_BLOCKING=blocking)
