"""A job's ready partitions go to the library in one call, where they share work."""

import threading

import pytest

from pysupraseal import (
    Circuit,
    DeviceError,
    OutOfMemoryError,
    Priority,
    UnsatisfiedError,
    Witness,
    setup,
    verify,
)
from pysupraseal._engine import scheduler
from pysupraseal._prover import ProverView
from support.engine import PATIENCE, intercept_starts, proves
from support.probe import TARGETS
from support.row_systems import bit_system
from support.waiting import eventually

pytestmark = pytest.mark.filterwarnings("ignore::pysupraseal.NoCeremonyWarning")

SYSTEM = bit_system(400)


def least_for(domain):
    """Under this limit, the CPU back end streams every base."""
    return TARGETS["cpu"].plan([1, domain - 1, 1, 1, 1, 1]).least_budget


class Held:
    """An engine whose workers are each kept busy with a partition, until the rest are ready."""

    def __init__(self, make_engine, gate, monkeypatch):
        self._make_engine, self._gate, self._monkeypatch = make_engine, gate, monkeypatch
        self.calls, self.alone, self.hook = [], [], lambda batch: batch

    def submit(self, params, partitions, devices=1, limit=None, **options):
        self.engine = engine = self._make_engine(
            ["cpu"] * devices, workers_per_device=1, vram_limit=limit or least_for(8)
        )
        real = ProverView.start_each

        def start_each(prover, batch, mutex):
            self.calls.append(len(batch))
            return real(prover, self.hook(batch), mutex)

        self._monkeypatch.setattr(ProverView, "start_each", start_each)
        intercept_starts(self._monkeypatch, engine, lambda _, each: self._gate(each))
        for _ in range(devices):
            engine.submit(params, partitions[:1], **options)
        eventually(lambda: len(self._gate.arrivals) == devices)
        self.alone = self._gate.arrivals
        self.alone.clear()
        self.job = engine.submit(params, partitions, **options)
        ready = min(len(partitions), 16 * devices) if limit != 1 << 30 else devices
        eventually(lambda: engine.stats().queues["ready"] == ready)
        self._gate.open()
        return self.job


@pytest.fixture
def held(make_engine, gate, monkeypatch):
    return Held(make_engine, gate, monkeypatch)


def assignments(tiny, count):
    return [witness.assignment for witness in tiny[1][:count]]


def test_up_to_sixteen_ready_partitions_make_one_call(held, tiny):
    witnesses = (tiny[1] * 2)[:17]
    assert proves(
        held.submit(tiny[0], [each.assignment for each in witnesses]), tiny[0], *witnesses
    )
    assert (held.calls, len(held.alone)) == ([16], 1)
    assert held.engine.stats().devices[0].proofs == 18


def test_with_nothing_to_share_they_go_one_by_one(held, tiny):
    job = held.submit(tiny[0], assignments(tiny, 4), limit=1 << 30)
    assert proves(job, tiny[0], *tiny[1][:4])
    assert (held.calls, len(held.alone)) == ([], 4)


def test_another_device_is_left_its_share(held, tiny):
    assert proves(held.submit(tiny[0], assignments(tiny, 8), devices=2), tiny[0], *tiny[1][:8])
    assert max(held.calls) == 4  # the two devices' threads note their calls in either order


def test_only_the_partition_that_was_wrong_is_retried(held, tiny, unsatisfied):
    held.hook = lambda batch: [*batch[:2], unsatisfied, *batch[3:]]
    assert proves(held.submit(tiny[0], given := assignments(tiny, 4)), tiny[0], *tiny[1][:4])
    assert (held.calls, held.alone, held.engine.stats().retries) == ([4], [given[2]], 1)


def test_a_failed_call_counts_once_against_its_device(held, tiny):
    def fail(_):
        raise DeviceError("fell off the bus")

    held.hook = fail
    assert proves(held.submit(tiny[0], assignments(tiny, 5)), tiny[0], *tiny[1][:5])
    stats = held.engine.stats()
    assert (held.calls, len(held.alone)) == ([5], 5)
    assert (stats.retries, stats.devices[0].out_because) == (1, None)


def test_cancelling_stops_them_all(held, tiny):
    held.hook = lambda batch: held.job.cancel() and batch
    job = held.submit(tiny[0], assignments(tiny, 5))
    eventually(lambda: job.cancelled() and not any(held.engine.stats().queues.values()))
    assert (held.calls, held.alone, job.progress) == ([5], [], (0, 5))


def test_a_critical_job_does_not_wait_for_them(held, tiny):
    def overtake(batch):
        job = held.engine.submit(tiny[0], assignments(tiny, 1), priority=Priority.CRITICAL)
        overtaken.append(proves(job, tiny[0], tiny[1][0]))
        return batch

    overtaken, held.hook = [], overtake
    assert proves(held.submit(tiny[0], assignments(tiny, 5)), tiny[0], *tiny[1][:5])
    assert overtaken == [True]


@pytest.mark.parametrize("satisfied", [True, False])
def test_witnesses_go_together_and_an_unsatisfied_one_is_named(held, bits, satisfied):
    (params, circuit, good), values = bits, SYSTEM.inputs + SYSTEM.with_aux(0, 2).aux
    partitions = [good, good, good if satisfied else Witness(values)]
    job = held.submit(params, partitions, limit=1 << 31, circuit=circuit)
    if satisfied:
        assert verify(params.verifying_key, job.result(PATIENCE), [SYSTEM.inputs[1:]] * 3)
    else:
        assert isinstance(error := job.exception(PATIENCE), UnsatisfiedError)
        assert error.__notes__ == [f"In partition 2 of job {job.name!r}."]
    assert (held.calls, held.engine.stats().retries) == ([3], 0)


def test_the_budget_counts_evaluation_on_the_host(make_engine):
    bits = [({index: 1}, {index: 1}, {index: 1}) for index in range(1, 1001)]
    circuit = Circuit.from_rows(bits, input_count=1, aux_count=1000)
    params, partitions = setup(circuit, device="cpu"), [Witness([1] * 1001)]
    engine = make_engine(vram_limit=least_for(1024))
    engine.preload(params)
    loaded = engine.stats().params_bytes - 96 * 1000  # B in G1 is not needed
    engine.submit(params, partitions, circuit=circuit).result(PATIENCE)
    assert engine.stats().params_bytes - loaded >= 4 * 1024 * 32

    tight = make_engine(vram_limit=least_for(1024), memory=(least_for(1024) + 1024) * 8 // 7)
    with pytest.raises(OutOfMemoryError, match="bytes of host memory for its parameters"):
        tight.submit(params, partitions, circuit=circuit).result(PATIENCE)
    assert tight.stats().in_flight_bytes == 0


@pytest.fixture(scope="module")
def bits():
    circuit = Circuit.from_rows(SYSTEM.rows[:-3], input_count=3, aux_count=400)
    return setup(circuit, device="cpu"), circuit, Witness(SYSTEM.inputs + SYSTEM.aux)


@pytest.fixture
def calls(monkeypatch):
    sizes, real = [], ProverView._begin
    monkeypatch.setattr(
        ProverView,
        "_begin",
        lambda self, batch, *rest: sizes.append(len(batch)) or real(self, batch, *rest),
    )
    return sizes


def test_an_idle_device_waits_for_a_job_whose_bases_stream(make_engine, bits, calls, monkeypatch):
    monkeypatch.setattr(scheduler, "GATHER_SECONDS", PATIENCE)
    params, circuit, witness = bits
    engine = make_engine(vram_limit=least_for(512) + 60_000, producers=1)
    engine.submit(params, [lambda _: witness] * 5, circuit=circuit).result(PATIENCE)
    assert calls == [5]


@pytest.mark.parametrize("streams", [False, True])
def test_a_slow_maker_holds_up_no_other(make_engine, bits, calls, monkeypatch, streams):
    """With resident bases there is no wait at all, and otherwise a bounded one."""
    monkeypatch.setattr(scheduler, "GATHER_SECONDS", 0.05 if streams else 10 * PATIENCE)
    (params, circuit, witness), go = bits, threading.Event()
    engine = make_engine(vram_limit=least_for(512) + 60_000 if streams else None, producers=2)
    partitions = [lambda _: witness, lambda _: go.wait(PATIENCE) and witness]
    job = engine.submit(params, partitions, circuit=circuit)
    eventually(lambda: job.progress[0] == 1)
    go.set()
    job.result(PATIENCE)
    assert calls == [1, 1]


def test_a_budget_too_small_for_copies_streams_from_the_file(make_engine, bits):
    params, circuit, witness = bits
    roomy = make_engine(vram_limit=(limit := least_for(512) + 60_000))
    roomy.submit(params, [witness], circuit=circuit).result(PATIENCE)
    budget = (roomy.stats().params_bytes - 100_000) * 8 // 7
    engine = make_engine(vram_limit=limit, memory=budget)
    assert (
        len(engine.submit(params, [lambda _: witness] * 3, circuit=circuit).result(PATIENCE)) == 576
    )
    assert engine.stats().params_bytes <= budget * 7 // 8
