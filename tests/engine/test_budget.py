"""The host memory budget."""

import math
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from pysupraseal import Engine, OutOfMemoryError, Params, ParamsError, Priority
from pysupraseal._engine import engine as engine_module
from pysupraseal._engine.needs import needs_of
from pysupraseal._engine.task import aux_bytes
from pysupraseal._synthetic import Circuit, Shape, Witness
from pysupraseal._system import host
from pysupraseal._system.devices import DeviceId
from support.apart import run_apart
from support.engine import PATIENCE, filling, proves
from support.memory import peak_resident_bytes, resident_bytes
from support.probe import TARGETS, section_sizes
from support.samples import flipped
from support.waiting import eventually

BUFFERS = 4 * 4096  # of one partition of the tiny circuit


def open_bytes(path):
    return needs_of(Params(path), [DeviceId("cpu")], None).host_bytes(math.inf)


def budget_leaving(room):
    """An eighth is held back for critical jobs."""
    return -(-room // 7) * 8


def test_producers_wait_for_room_and_critical_jobs_have_their_own(make_engine, tiny, gate):
    path, witnesses = tiny
    engine = make_engine(memory=budget_leaving(open_bytes(path) + 2 * BUFFERS), producers=8)
    job = engine.submit(path, [filling(witness, gate) for witness in witnesses])
    eventually(lambda: len(gate.arrivals) == 2)
    urgent = engine.submit(path, [filling(witnesses[0])], priority=Priority.CRITICAL)
    assert proves(urgent, path, witnesses[0])
    assert (len(gate.arrivals), engine.stats().in_flight_bytes) == (2, 2 * BUFFERS)
    gate.open()
    assert proves(job, path, *witnesses)


def test_a_job_that_can_never_fit_is_refused_at_once(make_engine, tiny):
    path, (witness, *_) = tiny
    engine = make_engine(memory=budget_leaving(open_bytes(path) + BUFFERS - 8))
    with pytest.raises(OutOfMemoryError, match=f"needs {open_bytes(path)} bytes.* {BUFFERS} for"):
        engine.submit(path, [witness.assignment, filling(witness)])
    assert proves(engine.submit(path, [witness.assignment]), path, witness)


def test_parameters_load_once_and_are_evicted_when_room_is_needed(
    make_engine, tiny, copies, monkeypatch
):
    witness, size, opened = tiny[1][0], open_bytes(tiny[0]), []
    real_prover = engine_module.EngineProver
    monkeypatch.setattr(
        engine_module,
        "EngineProver",
        lambda path, *rest, **more: opened.append(path.stem) or real_prover(path, *rest, **more),
    )
    engine = make_engine(memory=budget_leaving(2 * size + 2 * BUFFERS))
    engine.preload(copies[0])
    assert (opened, engine.stats().params_bytes) == (["0"], size)
    for number in (0, 1, 0, 2, 0, 1):
        engine.submit(copies[number], [filling(witness)] * 2).result(PATIENCE)
    assert opened == ["0", "1", "2", "1"]
    assert (engine.stats().params_bytes, engine.stats().completed_jobs) == (2 * size, 6)


def test_idle_parameters_are_bounded_in_number(make_engine, copies):
    engine = make_engine()
    for path in copies:
        engine.preload(path)
    assert engine.stats().params_bytes == 17 * open_bytes(copies[0])


def test_a_damaged_file_fails_and_its_repair_loads(make_engine, tiny, copies):
    (good, (witness, *_)), engine = tiny, make_engine()
    copies[0].write_bytes(flipped(good.read_bytes(), -5))
    with pytest.raises(ParamsError, match="b_g2 is not on the curve"):
        engine.preload(copies[0])
    with pytest.raises(ParamsError, match="b_g2 is not on the curve"):
        engine.submit(copies[0], [witness.assignment]).result(PATIENCE)
    shutil.copy(good, copies[1]).replace(copies[0])
    assert proves(engine.submit(copies[0], [witness.assignment]), good, witness)


@pytest.mark.parametrize("seed", range(3))
def test_no_order_of_arrivals_deadlocks_or_passes_the_budget(
    make_engine, tiny, params_path, witness, copies, seed
):
    kinds = [(params_path, witness), *((path, tiny[1][0]) for path in copies[:2])]
    total = budget_leaving(open_bytes(params_path) + 4 * 8192)
    engine, peaks = make_engine(["cpu"] * 2, memory=total, producers=4), []

    def note_peak(_):
        stats = engine.stats()
        peaks.append(stats.params_bytes + stats.in_flight_bytes)

    def client(number):
        rng = random.Random(8 * seed + number)
        path, chosen = rng.choice(kinds)
        forms = [chosen.assignment, filling(chosen, note_peak), filling(chosen, note_peak)]
        partitions = rng.choices(forms, k=rng.randint(1, 3))
        job = engine.submit(path, partitions, priority=rng.choice(list(Priority)))
        return proves(job, path, *[chosen] * len(partitions))

    with ThreadPoolExecutor(8) as clients:
        assert all(clients.map(client, range(8)))
    assert 0 < max(peaks) <= total
    stats = engine.stats()
    assert stats.in_flight_bytes == 0
    assert stats.params_bytes + stats.pool_idle_bytes <= total


def prove_within_a_budget(path, circuit):
    witness = Witness(circuit, small=[0])
    with Engine(devices="cpu", memory="64MiB", vram_limit="24MiB", producers=126) as engine:
        before = resident_bytes()
        for count in (1, 10, 126):
            assert len(engine.submit(path, [filling(witness)] * count).result()) == 192 * count
            assert peak_resident_bytes() - before <= engine.stats().memory_budget, count


def test_the_peak_stays_within_the_budget_for_any_number_of_partitions(tmp_path):
    """The partitions of the last job come to eight times the budget."""
    circuit = Circuit(Shape(constraints=7, inputs=2, aux=2**17, a_density=0, b_density=0, wide=0))
    circuit.write_params(tmp_path / "long.params")
    run_apart(prove_within_a_budget, tmp_path / "long.params", circuit)


def test_the_default_follows_the_memory_that_is_available(make_engine, monkeypatch):
    assert engine_module.available_memory is host.available_memory  # which obeys cgroups
    monkeypatch.setattr(engine_module, "available_memory", lambda: 8 << 30)
    assert make_engine().stats().memory_budget == 7 << 30


@pytest.mark.parametrize(
    "shape", [Shape(7, 2, 6), Shape(4000, 70, 3900), Shape(100, 4, 9000), Shape(60000, 3, 10)]
)
def test_the_budget_counts_the_librarys_plan_on_the_cpu(shape, tmp_path):
    circuit, path = Circuit(shape), tmp_path / "circuit.params"
    circuit.write_params(path)
    planned = TARGETS["cpu"].plan(section_sizes(circuit)).total_bytes
    assert open_bytes(path) == planned
    assert Witness(circuit).aux.nbytes <= aux_bytes(Params(path))
