"""Sixteen clients of mixed priority, with faults at one stage after another."""

import itertools
import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from pysupraseal import (
    DeviceError,
    Engine,
    OutOfMemoryError,
    ParamsError,
    PendingProof,
    Priority,
    Prover,
)
from pysupraseal._core.pool import PinnedPool
from pysupraseal._engine import engine as engine_module
from pysupraseal._engine import pipeline
from support.apart import run_apart
from support.engine import PATIENCE, filling, proves
from support.waiting import eventually

STAGES = {
    "thread": (pipeline, "_in_background", None),
    "open": (engine_module, "EngineProver", ParamsError),
    "buffers": (PinnedPool, "scalars", OutOfMemoryError),
    "start": (Prover, "start", DeviceError),
    "finish": (PendingProof, "finish", DeviceError),
}


def meet_faults(engine, stage, path, witnesses):
    owner, name, kind = STAGES[stage]
    real, calls, faults = getattr(owner, name), itertools.count(), []

    def faulty(*arguments, **options):
        if next(calls) % 11 or len(faults) == 6:
            return real(*arguments, **options)
        faults.append(stage)
        if kind:
            raise kind("an injected fault")
        return False

    def client(number):
        rng = random.Random(number)
        chosen = rng.sample(witnesses, 3)
        job = engine.submit(path, map(filling, chosen), priority=rng.choice(list(Priority)))
        if error := job.exception(PATIENCE):
            assert isinstance(error, kind or OutOfMemoryError)
        else:
            assert proves(job, path, *chosen)
        return bool(error)

    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(16) as clients:
        patch.setattr(owner, name, faulty)
        failed = sum(clients.map(client, range(16)))
        eventually(lambda: not any(engine.stats().queues.values()))
    assert faults
    assert failed <= len(faults)
    assert (engine.stats().in_flight_bytes, engine._pipeline.pool.used_bytes) == (0, 0)
    assert proves(engine.submit(path, [filling(witnesses[0])]), path, witnesses[0])


def meet_faults_at_every_stage(cores, path, witnesses):
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    for stage in STAGES:
        with Engine(devices=["cpu"] * 2, producers=3) as engine:
            meet_faults(engine, stage, path, witnesses)


@pytest.mark.parametrize("cores", [1, 2, 32])
def test_every_job_ends_and_only_those_that_met_a_fault_fail(tiny, cores):
    """The library's pool has that many threads even where the machine has fewer cores."""
    run_apart(meet_faults_at_every_stage, cores, *tiny, CUZK_GPU_THREADS=str(cores))
