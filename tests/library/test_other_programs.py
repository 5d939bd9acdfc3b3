"""Leaving an emulated card to other programs, and waiting for them."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pysupraseal._synthetic import Shape, Witness
from support.c_abi import ARGUMENT, CANCELLED, CANCELLER, MEMORY, expected
from support.probe import section_sizes
from support.refusals import refused
from support.waiting import eventually

SHAPE = Shape(constraints=1000, inputs=4, aux=3000, wide=0.01)
SMALL = Shape(constraints=20, inputs=2, aux=20)
CARD, RESERVE = 8 << 30, 256 << 20


@pytest.fixture
def controls(emulated, monkeypatch):
    monkeypatch.setenv("PYSUPRASEAL_BACKEND", "cuda")
    monkeypatch.delenv("PYSUPRASEAL_WAIT_SECONDS", raising=False)
    return emulated.library.c


@pytest.fixture
def job(write_circuit):
    circuit, path = write_circuit(SHAPE)
    return Witness(circuit), path


def test_preloaded_bases_outlast_the_workspace_until_their_first_proof(
    emulated, controls, job, monkeypatch
):
    (witness, path), used = job, lambda: controls.emulated_used_bytes(0)
    _, h, aux, a, b_g1, b_g2 = section_sizes(witness.circuit)
    bases = 96 * (h + aux + a + b_g1) + 192 * b_g2
    monkeypatch.setenv("PYSUPRASEAL_IDLE_SECONDS", "0.3")
    with emulated.library.create(path) as srs:
        emulated.library.wait_for_load(srs)
        eventually(lambda: used() <= bases)
        assert used() == bases
        path.write_bytes(b"")  # a second load would fail
        assert emulated.prove(srs, witness) == expected(witness)
        eventually(lambda: used() == 0)


def test_bases_that_no_proof_asks_for_go_in_the_end(emulated, controls, job, monkeypatch):
    monkeypatch.setenv("PYSUPRASEAL_IDLE_SECONDS", "0.001")
    with emulated.library.create(job[1]) as srs:
        emulated.library.wait_for_load(srs)
        eventually(lambda: controls.emulated_used_bytes(0) == 0)


def test_a_proof_waits_for_a_full_card_and_lets_a_small_one_pass(
    emulated, controls, job, write_circuit
):
    (witness, path), (small, small_path) = job, write_circuit(SMALL, "small")
    least = emulated.plan(section_sizes(witness.circuit)).least_budget
    controls.emulated_set_taken(CARD - RESERVE - least + 1)
    with emulated.library.create(path) as srs, ThreadPoolExecutor(1) as pool:
        refused(MEMORY, "are free$", emulated.library.wait_for_load, srs)
        waiting = pool.submit(emulated.prove, srs, witness)
        time.sleep(0.25)
        with emulated.open(small_path) as other:
            assert emulated.prove(other, Witness(small)) == expected(Witness(small))
        assert not waiting.done()
        controls.emulated_set_taken(0)
        assert waiting.result() == expected(witness)


def test_a_waiting_proof_keeps_no_memory_and_can_be_cancelled(
    emulated, controls, job, write_circuit
):
    (witness, path), (_, small_path) = job, write_circuit(SMALL, "small")
    with emulated.open(small_path) as kept:
        emulated.library.wait_for_load(kept)
        controls.emulated_set_taken(CARD)
        looks = itertools.count()
        cancelled = CANCELLER(lambda _: controls.emulated_used_bytes(0) == 0 and next(looks) > 20)
        with emulated.library.create(path) as srs:
            refused(CANCELLED, "cancelled", emulated.prove, srs, witness, cancelled=cancelled)


def test_the_wait_is_bounded_and_the_next_proof_works(emulated, controls, job, monkeypatch):
    witness, path = job
    controls.emulated_set_taken(CARD)
    monkeypatch.setenv("PYSUPRASEAL_WAIT_SECONDS", "0.05")
    with emulated.open(path) as srs:
        cause = r"0 are free; .* in 0\.05 seconds \(PYSUPRASEAL_WAIT_SECONDS\)"
        refused(MEMORY, cause, emulated.prove, srs, witness)
        controls.emulated_set_taken(0)
        assert emulated.prove(srs, witness) == expected(witness)
    monkeypatch.setenv("PYSUPRASEAL_WAIT_SECONDS", "soon")
    refused(ARGUMENT, 'PYSUPRASEAL_WAIT_SECONDS is "soon"', emulated.open(path).__enter__)


def test_only_the_drop_in_waits_unasked(emulated, controls, job):
    witness, path = job
    controls.emulated_set_taken(CARD)
    with emulated.open(path) as srs:
        refused(MEMORY, "0 are free$", emulated.prove, srs, witness)


def test_a_card_or_a_limit_that_is_too_small_is_not_waited_for(
    emulated, controls, job, monkeypatch
):
    witness, path = job
    monkeypatch.setenv("PYSUPRASEAL_WAIT_SECONDS", "inf")
    with emulated.open(path, limit=1000) as srs:
        refused(MEMORY, "limit is 1000$", emulated.prove, srs, witness)
    controls.emulated_set_memory(1000, 1000)
    with emulated.open(path) as srs:
        refused(MEMORY, "1000 are free$", emulated.prove, srs, witness)
