"""Preloading, keeping and evicting parameters, and what the engine tells of them."""

import math

import pytest

from pysupraseal import ArgumentError, OutOfMemoryError, ParamsError, Priority
from pysupraseal._engine import engine as engine_module
from support.engine import PATIENCE, filling, intercept_starts, proves
from support.samples import flipped
from support.waiting import eventually


def open_paths(engine):
    return [each.path for each in engine.stats().params]


def engine_with_room_for(files, make_engine, path):
    (measuring := make_engine()).preload(path)
    return make_engine(memory=int((files + 0.5) * measuring.stats().params_bytes * 8 / 7))


def test_a_preload_passes_queued_partitions(make_engine, tiny, copies, gate, monkeypatch):
    (path, (witness, *_)), engine = tiny, make_engine()
    intercept_starts(monkeypatch, engine, lambda *_: gate())
    job = engine.submit(path, [witness.assignment] * 9, priority=Priority.HIGH, name="held")
    eventually(lambda: engine.stats().queues["ready"] == len(gate.arrivals) == 2)
    told = []
    engine.preload(copies[0], progress=lambda *counts: told.append(counts))
    assert told[-1][0] == told[-1][1] > 0
    stats = engine.stats()
    assert [(each.path, each.users) for each in stats.params] == [(path, 4), (copies[0], 0)]
    assert (stats.devices[0].jobs, job.progress) == (("held",), (0, 9))


def test_kept_parameters_outlast_pressure_and_idleness(make_engine, copies, monkeypatch):
    engine, idle_times = engine_with_room_for(2, make_engine, copies[0]), []
    real_prover = engine_module.EngineProver

    def noting(*arguments, **options):
        idle_times.append(options["idle_seconds"])
        return real_prover(*arguments, **options)

    monkeypatch.setattr(engine_module, "EngineProver", noting)
    engine.preload(copies[0])
    for _ in range(2):
        engine.preload(copies[0], keep=True)
    engine.preload(copies[1])
    engine.preload(copies[2])
    assert open_paths(engine) == [copies[0], copies[2]]
    assert [each.kept for each in engine.stats().params] == [True, False]
    assert idle_times == [None, math.inf, None, None]


def test_a_job_that_cannot_fit_beside_kept_parameters_is_refused(make_engine, tiny, copies):
    engine, witness = engine_with_room_for(1, make_engine, copies[0]), tiny[1][0]
    engine.preload(copies[0], keep=True)
    with pytest.raises(OutOfMemoryError, match="one partition needs"):
        engine.submit(copies[1], [witness.assignment])
    assert engine.evict(copies[0])
    assert proves(engine.submit(copies[1], [witness.assignment]), tiny[0], witness)


def test_a_new_version_of_a_kept_file_frees_the_old(make_engine, copies):
    engine = make_engine()
    engine.preload(copies[0], keep=True)
    copies[1].replace(copies[0])
    engine.preload(copies[0], keep=True)
    assert [each.kept for each in engine.stats().params] == [False, True]


def test_only_idle_parameters_are_evicted(make_engine, tiny, gate):
    (path, (witness, *_)), engine = tiny, make_engine()
    assert not engine.evict(path)
    job = engine.submit(path, [filling(witness, gate)])
    eventually(lambda: gate.arrivals)
    assert not engine.evict(path)
    gate.open()
    job.result(PATIENCE)
    assert job.produce_seconds > 0
    assert job.queued_seconds == job.queued_seconds > 0  # it has stopped counting
    assert engine.evict(path)
    assert (open_paths(engine), engine.stats().params_bytes) == ([], 0)


def test_a_damaged_file_is_not_listed_as_open(make_engine, copies):
    engine = make_engine()
    copies[0].write_bytes(flipped(copies[0].read_bytes(), -5))
    with pytest.raises(ParamsError, match="not on the curve"):
        engine.preload(copies[0], keep=True)
    with pytest.raises(ArgumentError, match="progress must be callable"):
        engine.preload(copies[1], progress=True)
    assert open_paths(engine) == []
