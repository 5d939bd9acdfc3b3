"""Failures of witnesses, producers and devices."""

import gc
import math
import random
import threading
from contextlib import suppress
from pathlib import Path

import pytest
from cuda.bindings import runtime

from pysupraseal import (
    ArgumentError,
    AssignmentError,
    DeviceError,
    OutOfMemoryError,
    Priority,
    VerificationError,
)
from support.engine import PATIENCE, ManualTimer, filling, intercept_starts, proves
from support.memory import resident_bytes
from support.waiting import eventually


def raising(error):
    def fail(*_):
        raise error

    return fail


def test_a_wrong_proof_is_retried_once_and_counted(make_engine, tiny, unsatisfied, monkeypatch):
    (path, (witness, *_)), engine, produced = tiny, make_engine(), []
    faults = [unsatisfied]
    intercept_starts(monkeypatch, engine, lambda *_: faults and faults.pop())
    assert proves(engine.submit(path, [filling(witness, produced.append)]), path, witness)
    assert (engine.stats().retries, len(produced)) == (1, 2)


def test_an_unsatisfied_witness_fails_its_own_job_and_no_device(make_engine, tiny, unsatisfied):
    (path, witnesses), engine = tiny, make_engine(["cpu"] * 2)
    bad = [engine.submit(path, [witnesses[0].assignment, unsatisfied]) for _ in range(6)]
    good = engine.submit(path, map(filling, witnesses))
    for job in bad:
        with pytest.raises(VerificationError, match=r"partition 1 .* twice.* likely does not"):
            job.result(PATIENCE)
    assert proves(good, path, *witnesses)
    stats = engine.stats()
    assert (stats.retries, stats.failed_jobs, stats.completed_jobs) == (6, 6, 1)
    assert [device.out_because for device in stats.devices] == [None, None]


def test_a_bad_partition_is_not_retried_and_keeps_no_buffer(make_engine, tiny, witness):
    path, engine, errors = tiny[0], make_engine(), []

    def fails(buffers):
        try:
            raise KeyError("the cause")
        except KeyError as error:
            raise RuntimeError("no such sector") from error

    for partition, kind, pattern in [
        (fails, RuntimeError, "no such sector"),
        (lambda buffers: buffers.a, ArgumentError, "returned ndarray, not an Assignment"),
        (witness.assignment, AssignmentError, "has 5 inputs, and the parameters are for 2"),
    ]:
        with pytest.raises(kind, match=pattern) as caught:
            engine.submit(path, [partition], name="seven").result(PATIENCE)
        assert caught.value.__notes__ == ["In partition 0 of job 'seven'."]
        errors.append(caught.value)
    assert (engine.stats().retries, engine._pipeline.pool.used_bytes) == (0, 0)


@pytest.mark.parametrize("fault", ["error", "wrong proofs"])
def test_a_device_that_keeps_failing_is_taken_out(
    make_engine, tiny, unsatisfied, monkeypatch, fault
):
    (path, (witness, *_)), engine = tiny, make_engine(["cpu"] * 2)
    broken = raising(DeviceError("fell off the bus")) if fault == "error" else lambda: unsatisfied
    intercept_starts(monkeypatch, engine, lambda device, _: broken() if device == 0 else None)
    for _ in range(5):
        assert proves(engine.submit(path, [filling(witness)]), path, witness)
    stats = engine.stats()
    assert stats.devices[0].out_because.startswith("3 failures in a row")
    assert (stats.retries, stats.devices[1].out_because) == (3, None)


def test_with_every_device_out_jobs_fail_and_say_why(make_engine, tiny, monkeypatch):
    (path, (witness, *_)), engine = tiny, make_engine()
    intercept_starts(monkeypatch, engine, lambda *_: raising(DeviceError("fell off the bus"))())
    for pattern in ("^fell off the bus", "taken out.*cpu: 3 failures.*the bus", "taken out"):
        with pytest.raises(DeviceError, match=pattern):
            engine.submit(path, [witness.assignment]).result(PATIENCE)


def test_a_full_card_is_not_a_broken_one(make_engine, tiny, monkeypatch):
    (path, (witness, *_)), engine = tiny, make_engine()
    intercept_starts(monkeypatch, engine, lambda *_: raising(OutOfMemoryError("none free"))())
    for _ in range(3):
        with pytest.raises(OutOfMemoryError, match="none free"):
            engine.submit(path, [witness.assignment]).result(PATIENCE)
    assert engine.stats().devices[0].out_because is None


def test_work_moves_off_a_device_that_stops_answering(make_engine, tiny, gate, monkeypatch):
    (path, witnesses), engine, timers = tiny, make_engine(["cpu"] * 2, device_timeout=7), []
    monkeypatch.setattr(threading, "Timer", lambda _, *call: ManualTimer(timers, *call))
    intercept_starts(monkeypatch, engine, lambda device, _: gate() if device == 0 else None)
    job = engine.submit(path, map(filling, witnesses))
    eventually(lambda: job.progress == (10, 12))
    for timer in list(timers):
        timer.fire()
    assert proves(job, path, *witnesses)
    assert [device.out_because for device in engine.stats().devices] == ["no answer in 7 s", None]
    engine.close()
    gate.open()
    eventually(lambda: engine.stats().in_flight_bytes == 0)
    assert engine.stats().devices[0].proofs == 0


def test_the_only_device_stops_answering(make_engine, tiny, gate, monkeypatch):
    (path, (witness, *_)), engine = tiny, make_engine(device_timeout=0.01)
    intercept_starts(monkeypatch, engine, lambda *_: gate())
    with pytest.raises(DeviceError, match=r"no answer in 0\.01 s"):
        engine.submit(path, [witness.assignment]).result(PATIENCE)


def resources():
    gc.collect()
    tasks, descriptors = (len(list(Path("/proc/self", name).iterdir())) for name in ("task", "fd"))
    return tasks, descriptors, resident_bytes()


def free_on(device):
    """As the driver sees it, so no other program may be using the card."""
    return runtime.cudaMemGetInfo()[1] if device == "cuda" else 0


def test_a_thousand_mixed_partitions_leak_nothing(
    make_engine, device, tiny, unsatisfied, params_path, witness
):
    (path, witnesses), rng = tiny, random.Random(1)
    engine = make_engine([device] * 2, idle_seconds=math.inf)

    def run(rounds):
        for _ in range(rounds):
            good = [*map(filling, witnesses[:3]), witnesses[3].assignment]
            spoilers = [[], [], [unsatisfied], [lambda buffers: 1 / 0], []]
            jobs = [
                engine.submit(path, good + more, priority=rng.choice(list(Priority)))
                for more in spoilers
            ]
            jobs.insert(1, engine.submit(params_path, [witness.assignment]))
            jobs[0].result(PATIENCE)
            jobs[-1].cancel()
            for job in jobs[1:-1]:
                with suppress(VerificationError, ZeroDivisionError):
                    job.result(PATIENCE)
        eventually(lambda: not any(engine.stats().queues.values()))
        # These leave the device in a known state: one owner and one preemptor.
        engine.submit(params_path, [witness.assignment]).result(PATIENCE)
        engine.submit(path, [witnesses[0].assignment]).result(PATIENCE)

    run(10)
    (threads, descriptors, resident), free = resources(), free_on(device)
    run(50)
    eventually(lambda: resources()[0] <= threads)
    assert resources()[1] <= descriptors
    assert resources()[2] <= resident + (32 << 20)
    assert free_on(device) >= free
    stats = engine.stats()
    assert (stats.in_flight_bytes, engine._pipeline.pool.used_bytes) == (0, 0)
    assert stats.pool_idle_bytes <= 1 << 20
    assert stats.failed_jobs == 120
