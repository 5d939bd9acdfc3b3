"""g16_start_witnesses: the same bytes as from a, b and c, and its refusals."""

import ctypes
from dataclasses import replace

import pytest

from pysupraseal import MODULUS
from support.c_abi import ARGUMENT, ASSIGNMENT, NO_DEVICE
from support.circuit_abi import CIRCUIT, UNSATISFIED, LentCircuit, LentWitness, prove_from_vectors
from support.probe import TARGETS
from support.refusals import NOT_A_SCALAR, refused
from support.row_systems import random_system, short_rows, with_input_rows

CPU = TARGETS["cpu"]
SYSTEM = random_system([*short_rows(50), (90, 40, 33)], aux=140)


def write_params(system, folder):
    with LentCircuit(system).on(CPU) as circuit:
        (folder / "circuit.params").write_bytes(circuit.setup())
    return folder / "circuit.params"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write_params(SYSTEM, tmp_path_factory.mktemp("params"))


@pytest.fixture
def prove(path):
    """Proves on the CPU. Whatever the test did, a good call must work afterwards."""
    with CPU.open(path) as srs, LentCircuit(SYSTEM).on(CPU) as circuit:
        yield lambda *witnesses, **options: circuit.prove(srs, *witnesses, **options)
        assert circuit.prove(srs, LentWitness(SYSTEM)) == [prove_from_vectors(CPU, srs, SYSTEM)]


def test_a_batch_gives_the_bytes_of_the_vector_path(target, path):
    systems = [SYSTEM.with_aux(-1, value) for value in (0, 1, MODULUS - 1)]
    mutex = target.library.c.create_gpu_mutex()
    with target.open(path) as srs, LentCircuit(SYSTEM, block_rows=(7, 0, 20)).on(target) as circuit:
        right = [prove_from_vectors(target, srs, system) for system in systems]
        assert circuit.prove(srs, *map(LentWitness, systems), mutex=mutex) == right
        assert circuit.prove(srs, *map(LentWitness, systems), gpu=-1) == right
    target.library.c.destroy_gpu_mutex(mutex)
    assert right[0] != right[1] != right[2]


@pytest.mark.parametrize(
    "system",
    [
        random_system(short_rows(20), aux=64, wide=0),
        random_system(short_rows(20), inputs=65, aux=30, wide=1),
        with_input_rows([1], [], []),
    ],
    ids=["booleans", "wide", "constant alone"],
)
def test_witnesses_of_one_kind(target, system, tmp_path):
    path = write_params(system, tmp_path)
    with target.open(path) as srs, LentCircuit(system).on(target) as circuit:
        assert circuit.prove(srs, LentWitness(system)) == [prove_from_vectors(target, srs, system)]


def test_every_layout_from_the_least_memory_up(target, path):
    """On the host, with streamed matrices and two or three vectors, and with resident ones."""
    witness = LentWitness(SYSTEM)
    least = target.plan([3, 63, 140, 140, 140, 140]).least_budget
    with LentCircuit(SYSTEM, block_rows=(7, 20)).on(target) as circuit:
        with target.open(path) as srs:
            right = [prove_from_vectors(target, srs, SYSTEM)]
        for extra in (*range(0, 24_000, 1000), *range(24_000, 140_000, 9000)):
            with target.open(path, limit=(least + extra) * 16 // 15) as srs:
                assert circuit.prove(srs, witness) == right, extra


def test_matrices_stay_on_the_device_until_something_overwrites_them(emulated, path):
    def uploads_of(circuit):
        before = emulated.library.c.emulated_uploaded_bytes()
        assert circuit.prove(srs, LentWitness(SYSTEM)) == right
        return emulated.library.c.emulated_uploaded_bytes() - before

    with (
        emulated.open(path) as srs,
        LentCircuit(SYSTEM).on(emulated) as one,
        LentCircuit(SYSTEM, block_rows=(9,)).on(emulated) as other,
    ):
        right = [prove_from_vectors(emulated, srs, SYSTEM)]
        cold, warm = uploads_of(one), uploads_of(one)
        assert warm < cold / 2
        assert uploads_of(other) >= cold == uploads_of(one)
        prove_from_vectors(emulated, srs, SYSTEM)
        assert (uploads_of(one), uploads_of(one)) == (cold, warm)


def test_an_unsatisfied_witness_is_named_with_its_constraint(target, path):
    in_c = max(column for column, _ in SYSTEM.rows[50][2]) - len(SYSTEM.inputs)
    spoiled, good = SYSTEM.with_aux(in_c, 12345), LentWitness(SYSTEM)
    reason = f"the witness does not satisfy constraint {spoiled.first_failure()}$"
    with target.open(path) as srs, LentCircuit(SYSTEM, block_rows=(4,)).on(target) as circuit:
        refused(UNSATISFIED, rf"\] {reason}", circuit.prove, srs, LentWitness(spoiled))
        refused(UNSATISFIED, f"witness 1: {reason}", circuit.prove, srs, good, LentWitness(spoiled))
        assert circuit.prove(srs, good) == [prove_from_vectors(target, srs, SYSTEM)]


def test_values_that_are_not_below_the_modulus(target, path):
    wide = [index for index, value in enumerate(SYSTEM.aux) if value > 1]
    cases = [("inputs", 2, r"inputs\[2\]")]
    cases += [("other_values", place, rf"aux\[{index}\]") for place, index in enumerate(wide)]
    with target.open(path) as srs, LentCircuit(SYSTEM).on(target) as circuit:
        for array, place, name in cases:
            witness, pattern = LentWitness(SYSTEM), f"{name} is not below the modulus"
            witness.arrays[array][place] = NOT_A_SCALAR if place % 2 else 2**64 - 1
            refused(ASSIGNMENT, pattern, circuit.prove, srs, witness)
            refused(ASSIGNMENT, pattern, circuit.evaluate, witness)


@pytest.mark.parametrize(
    ("field", "value", "pattern"),
    [
        ("input_count", 4, "has 4 inputs, and the circuit has 3"),
        ("aux_count", 139, "has 139 aux values, and the circuit has 140"),
        ("aux_count", 2**64 - 1, "has 18446744073709551615 aux values"),
        ("other_count", 0, r"others has \d+ bits set, and there are 0 other values"),
        ("other_count", 2**63, "there are 9223372036854775808 other values"),
        *((name, None, f"{name} is null") for name in ("inputs", "ones", "others", "other_values")),
        ("ones", 4, "ones is not aligned to 8 bytes"),
    ],
)
def test_a_malformed_witness(prove, field, value, pattern):
    witness = LentWitness(SYSTEM)
    setattr(witness.struct, field, value)
    refused(ASSIGNMENT, f"witness 1: .*{pattern}", prove, LentWitness(SYSTEM), witness)


def test_a_value_in_both_bitmaps(prove):
    witness = LentWitness(SYSTEM.with_aux(70, 2))
    witness.arrays["ones"][1] |= 1 << 6
    refused(ASSIGNMENT, r"aux\[70\] is set in both", prove, witness)


def test_the_first_input_must_be_one(prove):
    witness = LentWitness(replace(SYSTEM, inputs=[2, *SYSTEM.inputs[1:]]))
    refused(ASSIGNMENT, r"inputs\[0\] is not the constant one", prove, witness)


def test_bad_options(prove):
    witness = LentWitness(SYSTEM)
    refused(ARGUMENT, "no witnesses", prove)
    refused(ARGUMENT, "reserved", prove, witness, reserved=(0, 0, 1))
    refused(ARGUMENT, "the mutex is used up", prove, witness, mutex=12)
    refused(NO_DEVICE, "no GPU 3", prove, witness, gpu=3)


def test_null_arguments(path):
    witness, pending, scalar = LentWitness(SYSTEM), ctypes.c_void_p(), bytes(32)
    with CPU.open(path) as srs, LentCircuit(SYSTEM).on(CPU) as circuit:
        good = [circuit.handle, ctypes.byref(witness.struct), 1, scalar, scalar, srs, None, pending]
        for place in (0, 1, 5, 7):
            arguments = [*good[:place], None, *good[place + 1 :]]
            refused(ARGUMENT, "is null", circuit.c.g16_start_witnesses, *arguments)
            assert pending.value is None
        circuit.c.g16_start_witnesses(*good)
        drawn, proofs = ctypes.c_void_p(), set()
        for r, s in ((None, scalar), (scalar, None), (None, None), (None, None)):
            circuit.c.g16_start_witnesses(*good[:3], r, s, *good[5:7], drawn)
            proofs.update(CPU.library.finish(drawn))
    proofs.update(CPU.library.finish(pending))  # a pending proof outlives its circuit
    assert len(proofs) == 5, "a null r or s is drawn afresh"


def square_of(column):
    return [(column, 1)], [(column, 1)], [(column, 1)]


@pytest.mark.parametrize(
    ("inputs", "aux", "rows", "pattern"),
    [
        (2, 2, [square_of(2)], "2 inputs, and the parameters are for 1"),
        (1, 3, [square_of(1)], "3 aux values, and the parameters are for 2"),
        (1, 2, [square_of(1)] * 4, "5 constraints, and the parameters are for at most 4"),
        (1, 2, [square_of(1)], "2 variables in A, and the parameters are for 3"),
        (
            1,
            2,
            [square_of(1), ([(2, 1)], [], [])],
            "1 variables in B, and the parameters are for 2",
        ),
    ],
)
def test_a_circuit_that_does_not_fit_the_parameters(tmp_path, inputs, aux, rows, pattern):
    path = write_params(with_input_rows([1], [1, 1], [square_of(1), square_of(2)]), tmp_path)
    system = with_input_rows([1] * inputs, [1] * aux, rows)
    with CPU.open(path) as srs, LentCircuit(system).on(CPU) as circuit:
        refused(CIRCUIT, f"the circuit has {pattern}", circuit.prove, srs, LentWitness(system))
