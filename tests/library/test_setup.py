"""g16_setup: exact files for known secrets, valid proofs for unknown ones, and its refusals."""

import itertools
import random
import re
import threading

import numpy as np
import pytest

from pysupraseal import MODULUS, VerifyingKey, to_scalars, verify
from support.c_abi import ARGUMENT, CANCELLED, DEVICE, MEMORY, NO_DEVICE, RefusedError
from support.circuit_abi import CIRCUIT, WRITE, LentCircuit, LentWitness
from support.probe import TARGETS
from support.refusals import NOT_A_SCALAR, refused
from support.row_systems import parameters, random_system, short_rows, with_input_rows

CPU = TARGETS["cpu"]
SECRETS = [random.Random(seed).randrange(MODULUS) for seed in range(5)]
SMALL = random_system(short_rows(5), inputs=2, aux=6)
SYSTEMS = {
    "constant alone": with_input_rows([1], [], []),
    "full domain": random_system(short_rows(28), aux=20),
    "one row past": random_system(short_rows(29), aux=20),
    "long rows": random_system([(300, 2, 1), (0, 0, 0), (1, 40, 500)], inputs=66, aux=70),
    "zero coefficient": with_input_rows([1], [1, 1], [([(1, 1), (2, 0)], [(0, 1)], [(2, 1)])]),
}


@pytest.mark.parametrize("name", SYSTEMS)
def test_known_secrets_give_the_exact_file(target, name):
    right = parameters(SYSTEMS[name], *SECRETS)
    with LentCircuit(SYSTEMS[name], block_rows=(2, 0, 11)).on(target) as circuit:
        assert circuit.setup(draws=to_scalars(SECRETS)) == right
        assert circuit.setup(draws=to_scalars(SECRETS), points_per_piece=33) == right


def test_secrets_at_the_edges_of_the_field(target):
    secrets = [2, 1, MODULUS - 1, MODULUS // 2, MODULUS // 2 + 1]
    with LentCircuit(SMALL).on(target) as circuit:
        assert circuit.setup(draws=to_scalars(secrets)) == parameters(SMALL, *secrets)


def test_unusable_secrets_are_drawn_again():
    zero, in_the_domain = to_scalars([0]), to_scalars([MODULUS - 1])
    draws = np.vstack([zero, NOT_A_SCALAR, in_the_domain, to_scalars(SECRETS)])
    with LentCircuit(SMALL).on(CPU) as circuit:
        assert circuit.setup(draws=draws) == parameters(SMALL, *SECRETS)


def test_proofs_under_a_setup_pass_the_pairing_check(target, tmp_path):
    system, path = random_system([*short_rows(600), (200, 3, 90)], aux=500), tmp_path / "a.params"
    with LentCircuit(system, block_rows=(256,)).on(target) as circuit:
        path.write_bytes(circuit.setup())
        with target.open(path) as srs:
            (proof,) = circuit.prove(srs, LentWitness(system))
    first, second = system.inputs[1:]
    assert verify(VerifyingKey(path), proof, [first, second])
    assert not verify(VerifyingKey(path), proof, [first, second + 1])


def test_no_secret_is_used_twice():
    with LentCircuit(SMALL).on(CPU) as circuit:
        files = circuit.setup(), circuit.setup()
    alpha, beta, delta = slice(0, 96), slice(96, 192), slice(576, 672)
    assert len({file[point] for file in files for point in (alpha, beta, delta)}) == 6


def test_the_callback_runs_on_the_callers_thread_and_may_use_the_device(target):
    threads, witness = set(), LentWitness(SMALL)
    with LentCircuit(SMALL).on(target) as circuit:

        def on_write():
            threads.add(threading.get_ident())
            return circuit.evaluate(witness)[:3] == SMALL.vectors()

        circuit.setup(on_write=on_write)
    assert threads == {threading.get_ident()}


@pytest.mark.parametrize("allowed", [0, 3, 6, 17])
def test_the_callback_cancels(emulated, allowed):
    calls = itertools.count()
    with LentCircuit(SMALL).on(emulated) as circuit:
        refused(CANCELLED, "cancelled", circuit.setup, on_write=lambda: next(calls) < allowed)
    assert next(calls) == allowed + 1
    assert emulated.library.c.emulated_used_bytes(0) == 0


def test_an_unused_variable_is_named_before_anything_is_written(target):
    system = with_input_rows([1, 5], [1, 0, 0], [([(2, 1)], [(0, 1)], [(2, 1)])])
    with LentCircuit(system).on(target) as circuit:
        pattern = r"aux\[1\] would be the point at infinity in section l"
        refused(CIRCUIT, pattern, circuit.setup, on_write=lambda: False)


@pytest.mark.parametrize(("matrix", "section"), [(0, "a"), (1, "b_g1")])
def test_terms_that_cancel_are_named(target, matrix, section):
    row = [[], [], [(1, 1)]]
    row[matrix] = [(1, 3), (1, MODULUS - 3)]
    with LentCircuit(with_input_rows([1], [0], [row])).on(target) as circuit:
        refused(CIRCUIT, rf"aux\[0\] would be .* in section {section}:", circuit.setup)


def test_a_small_card_is_refused_with_what_would_do(emulated, monkeypatch):
    set_memory = emulated.library.c.emulated_set_memory
    with LentCircuit(SMALL).on(emulated) as circuit:
        set_memory(1000, 1000)
        with pytest.raises(RefusedError, match=r"\[5\].* and 1000 are free") as refusal:
            circuit.setup()
        needed = int(re.search(r"needs (\d+) bytes", str(refusal.value))[1])
        set_memory(needed, 1000)
        refused(MEMORY, r"needs \d+ bytes .* could not be had", circuit.setup)
        set_memory(needed, needed)
        assert circuit.setup(draws=to_scalars(SECRETS)) == parameters(SMALL, *SECRETS)
        monkeypatch.setenv("PYSUPRASEAL_VRAM_LIMIT", "4096")
        refused(MEMORY, r"needs \d+ bytes .* the limit is 4096", circuit.setup)


def test_a_cuda_call_may_fail(emulated):
    right, fail_after = parameters(SMALL, *SECRETS), emulated.library.c.emulated_fail_after
    codes = set()
    with LentCircuit(SMALL).on(emulated) as circuit:
        # The first calls allocate. The later ones repeat a pattern, so they are sampled.
        for calls in itertools.chain(range(6), itertools.count(6, 17)):
            fail_after(calls)
            try:
                assert circuit.setup(draws=to_scalars(SECRETS)) == right
            except RefusedError as error:
                codes.add(error.code)
            assert emulated.library.c.emulated_used_bytes(0) == 0
            if fail_after(-1) >= 0:
                break
    assert DEVICE in codes
    assert codes <= {DEVICE, MEMORY}


def test_bad_options():
    with LentCircuit(SMALL).on(CPU) as circuit:
        refused(ARGUMENT, "options is null", circuit.c.g16_setup, circuit.handle, None)
        refused(ARGUMENT, "write callback is null", circuit.setup, write=WRITE())
        refused(ARGUMENT, "reserved", circuit.setup, reserved=(0, 1))
        refused(ARGUMENT, "no back end number 9", circuit.setup, backend=9)
        refused(NO_DEVICE, "no GPU 1", circuit.setup, gpu=1)
        assert len(circuit.setup(gpu=-1)) == len(parameters(SMALL, *SECRETS))
    refused(ARGUMENT, "the circuit is used up", circuit.setup)
