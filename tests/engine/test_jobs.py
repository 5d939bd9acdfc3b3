"""Submitting, waiting, cancelling and closing."""

import asyncio
import concurrent.futures
import itertools

import pytest

from pysupraseal import (
    ArgumentError,
    ClosedError,
    Engine,
    Params,
    ParamsError,
    PendingProof,
    Priority,
)
from pysupraseal._synthetic import Witness
from support.engine import PATIENCE, filling, intercept_starts, proves
from support.process import python_without_gpu
from support.waiting import eventually


def test_ten_partitions_give_1920_bytes_in_order(make_engine, device, circuit, params_path):
    witnesses = [Witness(circuit, seed) for seed in range(10)]
    partitions = [filling(w) if i % 3 else w.assignment for i, w in enumerate(witnesses)]
    job = make_engine(device).submit(Params(params_path), iter(partitions), name="sector 7")
    assert len(job.result(PATIENCE)) == 1920
    assert proves(job, params_path, *witnesses)
    assert not proves(job, params_path, *reversed(witnesses))
    assert (job.name, job.priority, job.progress) == ("sector 7", Priority.NORMAL, (10, 10))
    assert all(timings.h_msm > 0 for timings in job.timings)


def test_a_job_is_a_future_that_reports_progress(make_engine, tiny, gate):
    path, (first, second, *_) = tiny
    job = make_engine(producers=2).submit(path, [filling(first, gate), second.assignment])
    eventually(lambda: job.progress == (1, 2))
    assert (job.running(), job.done(), job.timings[0]) == (True, False, None)
    with pytest.raises(TimeoutError):
        job.result(0)
    gate.open()
    assert list(concurrent.futures.as_completed([job], PATIENCE)) == [job]
    assert not job.running()
    assert proves(job, path, first, second)


def test_a_job_can_be_awaited_and_cancelled_from_asyncio(make_engine, tiny, gate):
    (path, (witness, *_)), engine = tiny, make_engine()
    quick = engine.submit(path, [witness.assignment])
    stuck = engine.submit(path, [filling(witness, gate)])

    async def wait_for_both():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(stuck, 0.01)
        return await quick

    assert asyncio.run(wait_for_both()) == quick.result()
    assert stuck.cancelled()


def test_cancelling_drops_every_stage_and_frees_the_memory(make_engine, tiny, gate, monkeypatch):
    (path, witnesses), engine = tiny, make_engine(workers_per_device=1, producers=2)
    intercept_starts(monkeypatch, engine, lambda device, assignment: gate())
    told = []

    def slow(buffers):
        eventually(lambda: buffers.cancelled)
        told.append(True)
        raise RuntimeError("given up")

    job = engine.submit(path, [slow, *map(filling, witnesses)])
    every_stage = {"queued": 10, "produce": 1, "ready": 1, "start": 1, "finish": 0}
    eventually(lambda: engine.stats().queues == every_stage)
    assert job.cancel()
    assert concurrent.futures.wait([job], 0).done == {job}
    gate.open()
    eventually(lambda: not any(engine.stats().queues.values()))
    stats = engine.stats()
    assert (stats.in_flight_bytes, stats.cancelled_jobs, stats.failed_jobs) == (0, 1, 0)
    assert (told, len(gate.arrivals), job.progress) == ([True], 1, (0, 13))
    assert proves(engine.submit(path, [witnesses[0].assignment]), path, witnesses[0])


def test_cancelling_during_the_last_stage_gives_no_proof(make_engine, tiny, gate, monkeypatch):
    (path, (witness, *_)), engine, real_finish = tiny, make_engine(), PendingProof.finish
    monkeypatch.setattr(PendingProof, "finish", lambda pending: gate() or real_finish(pending))
    job = engine.submit(path, [filling(witness)])
    eventually(lambda: gate.arrivals)
    assert job.cancel()
    gate.open()
    eventually(lambda: not any(engine.stats().queues.values()))
    assert (job.cancelled(), engine.stats().in_flight_bytes) == (True, 0)
    assert engine._pipeline.pool.used_bytes == 0


def test_closing_drains(tiny):
    path, witnesses = tiny
    with Engine(devices="cpu") as engine:
        jobs = [engine.submit(path, [filling(witness)]) for witness in witnesses]
    assert all(job.done() for job in jobs)
    assert all(proves(job, path, w) for job, w in zip(jobs, witnesses, strict=True))
    stats = engine.stats()
    assert (stats.completed_jobs, stats.params_bytes, stats.pool_idle_bytes) == (12, 0, 0)
    with pytest.raises(ClosedError):
        engine.submit(path, [witnesses[0].assignment])
    engine.close()


def test_ctrl_c_cancels(tiny):
    path, (witness, *_) = tiny
    until_cancelled = filling(witness, lambda buffers: eventually(lambda: buffers.cancelled))
    jobs = []

    def interrupted():
        with Engine(devices="cpu") as engine:
            jobs.append(engine.submit(path, [until_cancelled] * 5))
            eventually(jobs[0].running)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert jobs[0].cancelled()


def test_a_callback_may_submit_and_close(make_engine, tiny):
    (path, (witness, *_)), engine, later = tiny, make_engine(), []

    def submit_and_close(_):
        job = engine.submit(path, [witness.assignment])
        engine.close()
        later.append(job)

    engine.submit(path, [witness.assignment] * 3).add_done_callback(submit_and_close)
    eventually(lambda: later)
    assert proves(later[0], path, witness)


LEFT_OPEN = """
import sys
from pysupraseal import Engine, NoDeviceError
from pysupraseal._synthetic import Circuit, Shape, Witness
try:
    Engine()
except NoDeviceError:
    print("no GPU", flush=True)
witness = Witness(Circuit(Shape(constraints=200, inputs=5, aux=190)))
engine = Engine(devices="cpu")
engine.submit(sys.argv[1], [witness.assignment]).result()
engine.submit(sys.argv[1], [witness.assignment] * 4000)
"""


def test_the_default_needs_a_gpu_and_exit_cancels_what_is_left(params_path):
    outcome = python_without_gpu("-c", LEFT_OPEN, params_path)
    assert (outcome.code, outcome.out, outcome.err) == (0, "no GPU\n", "")


@pytest.mark.parametrize(
    ("options", "pattern"),
    [
        ({"devices": []}, "no device is left"),
        ({"devices": "auto"}, "a device is 'auto'"),
        ({"devices": [-1]}, "a device is -1"),
        ({"devices": "tpu"}, "'tpu'"),
        ({"reserved": ["cpu"]}, "no device is left"),
        ({"memory": "lots"}, "memory is 'lots'"),
        ({"workers_per_device": 0}, "workers_per_device is 0"),
        ({"producers": 1.5}, "producers is 1.5"),
        ({"device_timeout": float("nan")}, "device_timeout is nan"),
        ({"idle_seconds": -1}, "idle_seconds is -1"),
        ({"vram_limit": 0}, "vram_limit is 0"),
        ({"log": "engine.log"}, "log must be a text stream"),
    ],
)
def test_bad_options(options, pattern):
    with pytest.raises(ArgumentError, match=pattern):
        Engine(**{"devices": "cpu"} | options)


def test_bad_submissions_are_refused_at_once(make_engine, tiny, tmp_path):
    (path, (witness, *_)), engine = tiny, make_engine()
    good = [witness.assignment]
    for partitions, options, pattern in [
        (good[0], {}, "must be a list"),
        ([], {}, "from 1 to 4096 partitions"),
        (itertools.repeat(good[0]), {}, "from 1 to 4096 partitions"),
        ([*good, "x.npz"], {}, "partition 1 is str"),
        (good, {"priority": 9}, "priority is 9"),
        (good, {"name": 7}, "name must be text"),
    ]:
        with pytest.raises(ArgumentError, match=pattern):
            engine.submit(path, partitions, **options)
    with pytest.raises(ParamsError, match=r"missing\.params"):
        engine.submit(tmp_path / "missing.params", good)
    assert proves(engine.submit(path, good), path, witness)
