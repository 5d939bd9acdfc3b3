"""A job's ready partitions go to the library in one call, where they share streamed bases."""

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
from pysupraseal._prover import ProverView
from support.engine import PATIENCE, intercept_starts, proves
from support.probe import TARGETS
from support.waiting import eventually

pytestmark = pytest.mark.filterwarnings("ignore::pysupraseal.NoCeremonyWarning")

SQUARE = Circuit.from_rows([({2: 1}, {2: 1}, {1: 1})], input_count=2, aux_count=1)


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
        ready = min(len(partitions), 10 * devices) if limit != 1 << 30 else devices
        eventually(lambda: engine.stats().queues["ready"] == ready)
        self._gate.open()
        return self.job


@pytest.fixture
def held(make_engine, gate, monkeypatch):
    return Held(make_engine, gate, monkeypatch)


def assignments(tiny, count):
    return [witness.assignment for witness in tiny[1][:count]]


def test_up_to_ten_ready_partitions_make_one_call(held, tiny):
    assert proves(held.submit(tiny[0], assignments(tiny, 11)), tiny[0], *tiny[1][:11])
    assert (held.calls, len(held.alone)) == ([10], 1)
    assert held.engine.stats().devices[0].proofs == 12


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
def test_witnesses_go_together_and_an_unsatisfied_one_is_named(held, satisfied):
    params, roots = setup(SQUARE, device="cpu"), [3, 4, 5 if satisfied else 6]
    partitions = [Witness([1, *pair]) for pair in zip([9, 16, 25], roots, strict=True)]
    job = held.submit(params, partitions, limit=least_for(4), circuit=SQUARE)
    if satisfied:
        assert verify(params.verifying_key, job.result(PATIENCE), [[9], [16], [25]])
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
    loaded = engine.stats().params_bytes
    engine.submit(params, partitions, circuit=circuit).result(PATIENCE)
    assert engine.stats().params_bytes - loaded >= 4 * 1024 * 32

    tight = make_engine(vram_limit=least_for(1024), memory=(loaded + 1024) * 8 // 7)
    with pytest.raises(OutOfMemoryError, match=f"needs {engine.stats().params_bytes} bytes"):
        tight.submit(params, partitions, circuit=circuit).result(PATIENCE)
    assert tight.stats().in_flight_bytes == 0
