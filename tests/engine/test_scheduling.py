"""Priorities, overlap, and the choice of device."""

import threading

import pytest

from pysupraseal import Engine, Error, NoDeviceError, PendingProof, Priority, devices
from support.apart import emulated_controls, run_on_emulated_gpus
from support.engine import PATIENCE, filling, intercept_starts, proves
from support.waiting import eventually


def proofs_by_device(engine):
    return [device.proofs for device in engine.stats().devices]


def test_jobs_start_by_priority_and_then_by_arrival(make_engine, tiny, gate, monkeypatch):
    (path, witnesses), engine = tiny, make_engine(workers_per_device=1)
    assignments = [witness.assignment for witness in witnesses]
    intercept_starts(monkeypatch, engine, lambda _, each: gate(assignments.index(each)))
    jobs = [engine.submit(path, assignments[:1])]
    eventually(lambda: gate.arrivals)
    for first, priority in ((1, Priority.LOW), (3, Priority.NORMAL), (5, Priority.NORMAL)):
        jobs.append(engine.submit(path, assignments[first : first + 2], priority=priority))
    jobs.append(engine.submit(path, assignments[7:8], priority=Priority.HIGH))
    eventually(lambda: any(t.job is jobs[-1] and t.stage == "ready" for t in admitted(engine)))
    gate.open()
    assert all(job.result(PATIENCE) for job in jobs)
    assert gate.arrivals[:2] == [0, 7]
    # The first partition of the low job may have been lined up early, and fill a gap.
    assert [index for index in gate.arrivals[2:] if index != 1] == [3, 4, 5, 6, 2]


def admitted(engine):
    with engine._pipeline.changed:
        return list(engine._scheduler.admitted)


def test_a_critical_job_has_a_producer_and_a_worker_of_its_own(
    make_engine, tiny, gate, monkeypatch
):
    (path, (busy, urgent, *_)), engine = tiny, make_engine(producers=1)
    held = busy.assignment
    intercept_starts(monkeypatch, engine, lambda _, each: gate() if each is held else None)
    engine.submit(path, [filling(busy, gate), *[held] * 8], priority=Priority.HIGH)
    eventually(lambda: len(gate.arrivals) == 3)
    assert proves(engine.submit(path, [filling(urgent)], priority=Priority.CRITICAL), path, urgent)
    assert len(gate.arrivals) == 3


def test_finishing_holds_no_worker_and_no_a_b_or_c(make_engine, tiny, gate, monkeypatch):
    (path, witnesses), engine = tiny, make_engine(workers_per_device=1, producers=1)
    real_finish = PendingProof.finish
    monkeypatch.setattr(PendingProof, "finish", lambda pending: gate() or real_finish(pending))
    job = engine.submit(path, map(filling, witnesses))
    eventually(lambda: len(gate.arrivals) == 12)
    only_aux = 12 * 4096
    assert engine.stats().in_flight_bytes == engine._pipeline.pool.used_bytes == only_aux
    gate.open()
    assert proves(job, path, *witnesses)


def test_producers_run_together_up_to_their_number(make_engine, tiny):
    (path, witnesses), engine = tiny, make_engine(producers=3)
    together, most = threading.Barrier(3), []

    def meet(_):
        together.wait(PATIENCE)
        most.append(engine.stats().queues["produce"])

    assert proves(engine.submit(path, [filling(w, meet) for w in witnesses]), path, *witnesses)
    assert max(most) == 3


def test_devices_work_at_the_same_time(make_engine, tiny, gate, monkeypatch):
    (path, witnesses), engine = tiny, make_engine(["cpu"] * 3)
    intercept_starts(monkeypatch, engine, lambda device, _: gate(device))
    job = engine.submit(path, [witness.assignment for witness in witnesses])
    eventually(lambda: sorted(gate.arrivals) == [0, 0, 1, 1, 2, 2])
    gate.open()
    assert proves(job, path, *witnesses)
    assert [device.device for device in engine.stats().devices] == ["cpu#0", "cpu#1", "cpu#2"]


def test_a_partition_goes_where_its_bases_are(
    make_engine, tiny, params_path, witness, monkeypatch, gate
):
    (path, (small, *_)), engine = tiny, make_engine(["cpu"] * 2)
    intercept_starts(monkeypatch, engine, lambda device, _: gate(device))
    jobs = [engine.submit(path, [small.assignment])]
    eventually(lambda: gate.arrivals == [0])
    jobs.append(engine.submit(params_path, [witness.assignment]))
    eventually(lambda: gate.arrivals == [0, 1])
    gate.open()
    assert all(job.result(PATIENCE) for job in jobs)
    for _ in range(3):
        engine.submit(params_path, [witness.assignment]).result(PATIENCE)
    engine.submit(path, [small.assignment]).result(PATIENCE)
    assert proofs_by_device(engine) == [2, 4]


def test_a_reserved_device_takes_critical_jobs_only(make_engine, tiny):
    (path, witnesses), engine = tiny, make_engine(["cpu"] * 2, reserved=["cpu"])
    assignments = [witness.assignment for witness in witnesses]
    engine.submit(path, assignments, priority=Priority.HIGH).result(PATIENCE)
    assert proofs_by_device(engine) == [12, 0]
    engine.submit(path, assignments[:1], priority=Priority.CRITICAL).result(PATIENCE)
    assert proofs_by_device(engine) == [12, 1]
    assert [device.reserved for device in engine.stats().devices] == [False, True]


def choose_gpus(path, witness):
    def cards_used(chosen, partitions=1, **options):
        with Engine(devices=chosen, **options) as engine:
            job = engine.submit(path, [witness.assignment] * partitions)
        return {timings.device for timings in job.timings}, controls.emulated_contexts()

    controls, uuid = emulated_controls(), devices()[1].uuid
    assert cards_used([uuid.upper()]) == cards_used(1) == ({1}, 0b10)
    assert cards_used("all", 4, reserved=[0]) == ({1}, 0b10)
    assert cards_used("all", 12) == ({0, 1}, 0b11)
    for chosen, pattern in [
        (2, "no cuda:2"),
        ("GPU-0", "no visible GPU has the UUID 'GPU-0'"),
        ([0, "cpu"], "not on both"),
    ]:
        with pytest.raises(Error, match=pattern):
            Engine(devices=chosen)


def test_gpus_are_chosen_by_index_or_uuid_and_others_get_no_context(tiny):
    run_on_emulated_gpus(choose_gpus, tiny[0], tiny[1][0])


def print_uuids():
    print(*(each.uuid for each in devices()[:-1]))


def choose_the_only_visible_gpu(hidden, visible):
    emulated_controls()
    for chosen in ("all", 0, visible):
        with Engine(devices=chosen) as engine:
            assert [each.device for each in engine.stats().devices] == ["cuda:0"]
    for chosen in (1, hidden):
        with pytest.raises(NoDeviceError):
            Engine(devices=chosen)


def test_indices_and_uuids_count_visible_gpus_only():
    uuids = run_on_emulated_gpus(print_uuids).split()
    run_on_emulated_gpus(choose_the_only_visible_gpu, *uuids, CUDA_VISIBLE_DEVICES=uuids[1])
