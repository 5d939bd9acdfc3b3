"""Critical jobs under load, and stopping work that is on a device."""

import random
import signal
from concurrent.futures import CancelledError

import pytest

from pysupraseal import Priority, Prover
from pysupraseal._synthetic import Circuit, Shape, Witness
from support.engine import filling, proves
from support.waiting import eventually


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    circuit = Circuit(Shape(constraints=8000, inputs=3, aux=8000))
    path = tmp_path_factory.mktemp("engine") / "large.params"
    circuit.write_params(path)
    return path, Witness(circuit)


def test_critical_jobs_pass_a_full_queue_and_the_interrupted_proofs_are_right(
    make_engine, device, tiny, large
):
    (path, witness), engine, rng = large, make_engine(device, memory="96MiB"), random.Random(1)
    load = engine.submit(path, [filling(witness)] * 4096, priority=Priority.HIGH)
    eventually(lambda: load.progress[0] > 0)
    for _ in range(100):
        small = rng.choice(tiny[1])
        job = engine.submit(tiny[0], [filling(small)], priority=Priority.CRITICAL)
        assert proves(job, tiny[0], small)
    same_circuit = engine.submit(path, [witness.assignment], priority=Priority.CRITICAL)
    assert proves(same_circuit, path, witness)
    so_far = load.progress[0]
    eventually(lambda: load.progress[0] > so_far + 2)
    assert not load.done()
    assert engine.stats().retries == 0, "the engine verifies every proof"


def test_cancelling_stops_a_proof_that_is_on_its_device(make_engine, large, monkeypatch):
    (path, witness), engine, real_start = large, make_engine(), Prover.start
    jobs, endings = [], []

    def start(*arguments, **options):
        eventually(lambda: jobs)
        jobs[0].cancel()
        try:
            return real_start(*arguments, **options)
        except BaseException as error:
            endings.append(type(error))
            raise

    monkeypatch.setattr(Prover, "start", start)
    jobs.append(engine.submit(path, [filling(witness)]))
    eventually(lambda: endings and not any(engine.stats().queues.values()))
    monkeypatch.undo()
    assert (endings, engine.stats().in_flight_bytes) == ([CancelledError], 0)
    assert proves(engine.submit(path, [witness.assignment]), path, witness)


def test_ctrl_c_stops_a_provers_call(device, large):
    path, witness = large
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    with Prover(path, device=device, verify=False) as prover:
        signal.setitimer(signal.ITIMER_REAL, 0.5)
        with pytest.raises(KeyboardInterrupt):
            prover.prove_batch([witness.assignment] * 3000)  # minutes of work for a CPU
        signal.signal(signal.SIGALRM, previous)
        assert prover.prove(witness.assignment, r=1, s=2) == witness.proof(1, 2)
