"""What only an emulated GPU can show: failing calls, damaged memory, and several cards."""

import ctypes
import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from pysupraseal import DeviceError, OutOfMemoryError, Prover, devices
from pysupraseal._core.scalars import encode
from pysupraseal._synthetic import Shape, Witness
from support.apart import emulated_controls, run_on_emulated_gpus
from support.c_abi import CUDA, DEVICE, MEMORY, NO_DEVICE, Options, RefusedError, expected, pack
from support.circuit_abi import LentCircuit, LentWitness, prove_from_vectors
from support.probe import TARGETS, section_sizes
from support.refusals import refused
from support.row_systems import parameters, random_system, short_rows
from support.samples import first_base
from support.waiting import eventually

TINY = Shape(constraints=3, inputs=1, aux=3, a_density=1, b_density=1, wide=0.3)


def fail_calls_in_turn(emulated, path, prove, right, step, **options):
    """Most calls are kernel launches that differ in nothing, so the later ones are sampled."""
    codes, fail_after = set(), emulated.library.c.emulated_fail_after
    for calls in itertools.chain(range(100), itertools.count(100, step)):
        fail_after(calls)
        with emulated.open(path, **options) as srs:
            try:
                emulated.library.wait_for_load(srs)
                assert prove(srs) == right
            except RefusedError as error:
                codes.add(error.code)
                assert prove(srs) == right
        if fail_after(-1) >= 0:
            break
    assert DEVICE in codes
    assert codes <= {DEVICE, MEMORY}


@pytest.mark.parametrize("way", ["resident", "streamed", "on two GPUs"])
def test_each_cuda_call_may_fail(emulated, write_circuit, way):
    circuit, path = write_circuit(TINY)
    batch = [Witness(circuit)] * (2 if way == "on two GPUs" else 1)
    limit = emulated.plan(section_sizes(circuit)).least_budget if way == "streamed" else 0

    def prove(srs):
        return emulated.library.prove(srs, *batch, gpu=-1 if len(batch) > 1 else 0)

    step = 3 if len(batch) == 1 else 17
    fail_calls_in_turn(emulated, path, prove, expected(*batch), step, limit=limit)


@pytest.fixture
def system_and_path(tmp_path):
    system, path = random_system(short_rows(2), inputs=1, aux=4, wide=1), tmp_path / "rows.params"
    path.write_bytes(parameters(system, 3**150, 5, 7**80, 11, 13))
    return system, path


def test_each_cuda_call_of_a_proof_from_a_witness_may_fail(emulated, system_and_path):
    (system, path), cpu = system_and_path, TARGETS["cpu"]
    with cpu.open(path) as srs:
        right, witness = [prove_from_vectors(cpu, srs, system)], LentWitness(system)
    with LentCircuit(system).on(emulated) as circuit:
        fail_calls_in_turn(emulated, path, lambda srs: circuit.prove(srs, witness), right, 17)


def fail_under_a_prover(path, witness):
    controls, right, raised = emulated_controls(), witness.proof(1, 2), set()
    for calls in range(0, 200, 7):  # the first are those that set the card up
        controls.emulated_fail_after(calls)
        with Prover(path, device="cuda:0", verify=False) as prover:
            try:
                prover.wait_until_loaded()
                assert prover.prove(witness.assignment, r=1, s=2) == right
            except (DeviceError, OutOfMemoryError) as error:
                raised.add(str(error).endswith(("an injected fault", "out of memory")))
                assert prover.prove(witness.assignment, r=1, s=2) == right
    assert raised == {True}


def test_a_prover_raises_for_a_failed_call_and_then_proves(write_circuit):
    circuit, path = write_circuit(TINY)
    run_on_emulated_gpus(fail_under_a_prover, path, Witness(circuit))


def test_failures_and_reopening_leave_nothing_with_the_driver(emulated, write_circuit):
    circuit, path = write_circuit(TINY)
    controls, witness = emulated.library.c, Witness(circuit)
    least = emulated.plan(section_sizes(circuit)).least_budget

    def held():
        return [*map(controls.emulated_used_bytes, (-1, 0)), controls.emulated_streams_and_events()]

    def prove(limit, calls_until_failure):
        with emulated.open(path, limit=limit) as srs, suppress(RefusedError):
            controls.emulated_fail_after(calls_until_failure)
            emulated.prove(srs, witness)
        controls.emulated_fail_after(-1)

    emulated.upload(witness.a)  # the card's streams and its ring are made once
    eventually(lambda: held()[1] == 0)
    before = held()
    for limit, calls in itertools.product((0, least), (-1, *range(0, 400, 23))):
        prove(limit, calls)
    eventually(lambda: all(now <= then for now, then in zip(held(), before, strict=True)))


def test_a_damaged_base_gives_an_error_and_is_loaded_again(emulated, write_circuit):
    circuit, path = write_circuit(Shape(constraints=60, inputs=3, aux=50))
    witness = Witness(circuit)
    with emulated.open(path) as srs:
        emulated.library.wait_for_load(srs)
        assert emulated.library.c.emulated_flip(first_base(path), 48)
        refused(DEVICE, "point C of the proof is not on the curve", emulated.prove, srs, witness)
        assert emulated.prove(srs, witness) == expected(witness)


def test_damaged_matrices_do_not_pass_for_an_unsatisfied_witness(emulated, system_and_path):
    system, path = system_and_path
    lent, witness = LentCircuit(system), LentWitness(system)
    in_c = next(factor for _, _, c in system.rows for _, factor in c if factor)
    with emulated.open(path) as srs, lent.on(emulated) as circuit:
        right = circuit.prove(srs, witness)
        assert emulated.library.c.emulated_flip(encode(in_c), 32)
        refused(DEVICE, "but the host finds that it holds", circuit.prove, srs, witness)
        assert circuit.prove(srs, witness) == right


def test_no_driver_no_visible_card_and_a_bad_index_are_told_apart(
    emulated, params_path, witness, monkeypatch
):
    controls, out, zero = emulated.library.c, ctypes.create_string_buffer(384), bytes(32)

    def check(gpu, pattern):
        opened = ctypes.c_void_p()
        options = Options(CUDA, gpu)
        refused(NO_DEVICE, pattern, controls.g16_open_srs, opened, bytes(params_path), options)
        arguments = pack([witness]), 1, zero, zero, out, srs, None, gpu
        refused(NO_DEVICE, pattern, controls.generate_groth16_proofs_c, *arguments)
        assert (opened.value, out.raw) == (None, bytes(384))

    with emulated.open(params_path) as srs:
        emulated.library.wait_for_load(srs)
        check(2, "there is no GPU 2: this process sees 2 devices")
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
        check(0, "no GPU is visible; check CUDA_VISIBLE_DEVICES")
        controls.emulated_set_driver(False)
        check(0, "no NVIDIA driver was found")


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


def prove_on_the_second_gpu(path, witness):
    assert len(devices()) == 3
    with Prover(path, device="cuda:1") as prover:
        assert prover.prove(witness.assignment).timings.device == 1
    assert emulated_controls().emulated_contexts() == 0b10


def test_a_gpu_that_was_not_chosen_gets_no_context(params_path, witness):
    run_on_emulated_gpus(prove_on_the_second_gpu, params_path, witness)


def test_dropping_parameters_in_mid_load_frees_them(emulated, params_path):
    for gpu in (0, 1) * 10:
        with emulated.library.open(params_path, CUDA, gpu):
            pass
    used_bytes = emulated.library.c.emulated_used_bytes
    eventually(lambda: used_bytes(0) == used_bytes(1) == 0)
