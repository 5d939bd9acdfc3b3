"""What each of the engine's mechanisms buys, and how soon it gives way.

A round is three jobs of ten partitions.
"""

import math
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pysupraseal import Assignment, Engine, GpuMutex, PinnedPool, Priority, Prover, verify
from support.engine import proves
from support.memory import peak_resident_bytes
from support.samples import fields
from support.waiting import eventually

JOBS, PARTITIONS = 3, 10
CANCEL_SECONDS = 2

pytestmark = pytest.mark.parametrize("workload", ["porep"], indirect=True)


@pytest.fixture(params=["pageable", "pinned"])
def assignment(request, workload, device):
    vectors = fields(workload[1].assignment)
    with PinnedPool(2**50, device=device) as pool:
        if request.param == "pinned":
            if not pool.pinned:
                pytest.skip("only a GPU has pinned memory")
            for name in "abc":
                vectors[name], rows = pool.scalars(len(vectors[name])), vectors[name]
                vectors[name][:] = rows
        return Assignment(**vectors)


@pytest.mark.parametrize("workers", [1, 2])
def test_through_the_engine(benchmark, workload, device, assignment, workers):
    path, witness = workload
    options = {"workers_per_device": workers, "memory": "64GiB", "idle_seconds": math.inf}
    with Engine(devices=device, **options) as engine:
        engine.preload(path)

        def prove_all():
            jobs = [engine.submit(path, [lambda _: assignment] * PARTITIONS) for _ in range(JOBS)]
            return [job for job in jobs if job.result()]

        jobs = benchmark.pedantic(prove_all)
        benchmark.extra_info["busy_share"] = [each.busy_share for each in engine.stats().devices]
    benchmark.extra_info["peak_rss_gib"] = peak_resident_bytes() / 2**30
    assert all(proves(job, path, *[witness] * PARTITIONS) for job in jobs)


def test_one_synchronous_call_after_another(benchmark, workload, device, assignment):
    with Prover(workload[0], device=device, idle_seconds=math.inf) as prover:
        prover.wait_until_loaded()
        proofs = benchmark.pedantic(
            lambda: [prover.prove(assignment) for _ in range(JOBS * PARTITIONS)]
        )
    assert len(set(proofs)) == JOBS * PARTITIONS


def test_a_critical_job_under_load(workload, device, assignment, urgent, at_random_moments):
    path, witness = urgent
    with Engine(devices=device, memory="64GiB", idle_seconds=math.inf) as engine:
        engine.preload(path)
        load = engine.submit(workload[0], [lambda _: assignment] * 4096)
        eventually(lambda: load.progress[0] > 0 or load.done(), patience_seconds=600)

        def prove():
            job = engine.submit(path, [witness.assignment], priority=Priority.CRITICAL)
            return job.result() and job

        assert proves(at_random_moments(prove), path, witness)
        assert engine.stats().retries == 0
        assert load.cancel()


def test_a_small_proof_under_load_without_priority(
    workload, device, assignment, urgent, at_random_moments
):
    """As a Rust caller has it: two workers and the small proof all pass the same mutex."""
    (path, witness), done = urgent, threading.Event()
    options = {"device": device, "idle_seconds": math.inf}

    def keep_proving():
        while not done.is_set():
            large.prove(assignment, mutex=mutex)

    with (
        GpuMutex() as mutex,
        Prover(path, verify=False, **options) as small,
        Prover(workload[0], **options) as large,
        ThreadPoolExecutor(2) as workers,
    ):
        large.wait_until_loaded()
        loads = [workers.submit(keep_proving) for _ in range(2)]
        try:
            proof = at_random_moments(lambda: small.prove(witness.assignment, mutex=mutex))
        finally:
            done.set()
        assert [load.exception() for load in loads] == [None, None]
    assert verify(small.params.verifying_key, proof, witness.assignment.public_inputs)


def test_cancel_until_memory_is_free(benchmark, workload, device, assignment):
    path, rng = workload[0], random.Random(1)
    with Engine(devices=device, memory="64GiB", idle_seconds=math.inf) as engine:
        engine.preload(path)

        def start_a_job():
            job = engine.submit(path, [lambda _: assignment] * 4096)
            time.sleep(rng.uniform(0.05, 1))
            return (job,), {}

        def cancel(job):
            assert job.cancel()
            eventually(lambda: engine.stats().in_flight_bytes == 0)

        benchmark.pedantic(cancel, setup=start_a_job, rounds=10)
    assert benchmark.stats.stats.max < CANCEL_SECONDS
