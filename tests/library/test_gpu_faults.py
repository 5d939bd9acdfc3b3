"""What only an emulated GPU can show: failing calls, damaged memory, and several cards."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from pysupraseal._synthetic import Shape, Witness
from support.c_abi import CUDA, DEVICE, MEMORY, RefusedError, expected
from support.probe import section_sizes
from support.process import python_without_gpu
from support.waiting import eventually

TINY = Shape(constraints=3, inputs=1, aux=3, a_density=1, b_density=1, wide=0.3)


@pytest.mark.parametrize("streamed", [False, True], ids=["resident", "streamed"])
def test_each_cuda_call_may_fail(emulated, write_circuit, streamed):
    circuit, path = write_circuit(TINY)
    witness, fail_after = Witness(circuit), emulated.library.c.emulated_fail_after
    right = expected(witness)
    limit = emulated.plan(section_sizes(circuit)).least_budget if streamed else 0
    codes = set()
    # Most calls are kernel launches that differ in nothing, so the later ones are sampled.
    for calls in itertools.chain(range(100), itertools.count(100, 3)):
        fail_after(calls)
        with emulated.open(path, limit=limit) as srs:
            try:
                emulated.library.wait_for_load(srs)
                assert emulated.prove(srs, witness) == right
            except RefusedError as error:
                codes.add(error.code)
                assert emulated.prove(srs, witness) == right
        if fail_after(-1) >= 0:
            break
    assert DEVICE in codes
    assert codes <= {DEVICE, MEMORY}


def test_damaged_bases_give_an_error_and_no_proof(emulated, write_circuit):
    circuit, path = write_circuit(Shape(constraints=60, inputs=3, aux=50))
    with emulated.open(path) as srs:
        emulated.library.wait_for_load(srs)
        emulated.library.c.emulated_damage(96 * 63)
        with pytest.raises(
            RefusedError, match="point C of the proof is not on the curve"
        ) as refusal:
            emulated.prove(srs, Witness(circuit))
    assert refusal.value.code == DEVICE


@pytest.mark.parametrize("streamed", [False, True], ids=["resident", "streamed"])
def test_a_batch_spreads_over_the_gpus(emulated, circuit, params_path, streamed):
    library, batch = emulated.library, [Witness(circuit, seed) for seed in range(5)]
    limit = emulated.plan(section_sizes(circuit)).least_budget if streamed else 0
    mutex = library.c.create_gpu_mutex()
    with emulated.open(params_path, limit=limit) as srs:
        library.wait_for_load(srs)
        assert library.prove(srs, batch[0], gpu=-1) == expected(batch[0])
        assert library.c.emulated_used_bytes(1) == 0, "one proof goes where the bases are"
        with ThreadPoolExecutor(3) as pool:
            runs = pool.map(
                lambda gpu: library.prove(srs, *batch, mutex=mutex, gpu=gpu), (-1, -1, 0)
            )
            assert list(runs) == [expected(*batch)] * 3
        assert library.c.emulated_used_bytes(1) > 0
    library.c.destroy_gpu_mutex(mutex)


ON_THE_SECOND_GPU = """
import os, sys
del os.environ["CUDA_VISIBLE_DEVICES"]
os.environ["PYSUPRASEAL_LIBRARY"] = sys.argv[1]
import ctypes
from pysupraseal import Prover, devices
from pysupraseal._synthetic import Circuit, Shape, Witness
witness = Witness(Circuit(Shape(constraints=200, inputs=5, aux=190)))
assert len(devices()) == 3
with Prover(sys.argv[2], device="cuda:1") as prover:
    assert prover.prove(witness.assignment).timings.device == 1
print(ctypes.CDLL(sys.argv[1]).emulated_contexts())
"""


def test_a_gpu_that_was_not_chosen_gets_no_context(emulated, params_path):
    outcome = python_without_gpu("-c", ON_THE_SECOND_GPU, emulated.library.c._name, params_path)
    assert (outcome.err, int(outcome.out)) == ("", 0b10)


def test_dropping_parameters_in_mid_load_frees_them(emulated, params_path):
    for gpu in (0, 1) * 10:
        with emulated.library.open(params_path, CUDA, gpu):
            pass
    used_bytes = emulated.library.c.emulated_used_bytes
    eventually(lambda: used_bytes(0) == used_bytes(1) == 0)
