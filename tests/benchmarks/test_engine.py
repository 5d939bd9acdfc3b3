"""What each of the engine's mechanisms buys. A round is three jobs of ten partitions."""

import math

import pytest

from pysupraseal import Assignment, Engine, PinnedPool, Priority, Prover
from pysupraseal._synthetic import SHAPES, Circuit, Witness
from support.engine import proves
from support.samples import fields
from support.waiting import eventually

JOBS, PARTITIONS = 3, 10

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
    with Engine(devices=device, workers_per_device=workers, idle_seconds=math.inf) as engine:
        engine.preload(path)

        def prove_all():
            jobs = [engine.submit(path, [assignment] * PARTITIONS) for _ in range(JOBS)]
            return [job for job in jobs if job.result()]

        jobs = benchmark.pedantic(prove_all)
        benchmark.extra_info["busy_share"] = [each.busy_share for each in engine.stats().devices]
    assert all(proves(job, path, *[witness] * PARTITIONS) for job in jobs)


def test_one_synchronous_call_after_another(benchmark, workload, device, assignment):
    with Prover(workload[0], device=device, idle_seconds=math.inf) as prover:
        prover.wait_until_loaded()
        proofs = benchmark.pedantic(
            lambda: [prover.prove(assignment) for _ in range(JOBS * PARTITIONS)]
        )
    assert len(set(proofs)) == JOBS * PARTITIONS


def test_a_critical_job_under_load(benchmark, workload, device, log_size, tmp_path):
    (path, witness), urgent_path = workload, tmp_path / "urgent.params"
    urgent = Witness(Circuit(SHAPES["winning-post"].shrunk(0 if log_size >= 24 else 10)))
    urgent.circuit.write_params(urgent_path)
    with Engine(devices=device, idle_seconds=math.inf) as engine:
        engine.preload(urgent_path)
        load = engine.submit(path, [witness.assignment] * 4096)
        eventually(lambda: load.progress[0] > 0, patience_seconds=600)

        def prove_urgently():
            job = engine.submit(urgent_path, [urgent.assignment], priority=Priority.CRITICAL)
            return job.result() and job

        job = benchmark.pedantic(prove_urgently, rounds=10)
        load.cancel()
    assert proves(job, urgent_path, urgent)
