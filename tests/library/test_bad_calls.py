"""Every bad call gets an error that names its cause, and the next call works."""

import ctypes
import itertools
import operator

import numpy as np
import pytest

from pysupraseal._synthetic import Witness
from support.c_abi import ARGUMENT, ASSIGNMENT, NO_DEVICE, RefusedError, expected, pack
from support.probe import TARGETS, section_sizes
from support.refusals import NOT_A_SCALAR, refused

CPU = TARGETS["cpu"]


@pytest.fixture
def srs(params_path):
    with CPU.open(params_path) as opened:
        yield opened


def packed_with(witness, field, value):
    batch = pack([witness])
    owner, _, name = field.rpartition(".")
    setattr(operator.attrgetter(owner)(batch[0]) if owner else batch[0], name, value)
    return batch


@pytest.mark.parametrize("streamed", [False, True], ids=["resident", "streamed"])
def test_scalars_that_are_not_below_the_modulus(target, circuit, params_path, witness, streamed):
    limit = target.plan(section_sizes(circuit)).least_budget if streamed else 0
    with target.open(params_path, limit=limit) as srs:
        for name in ("a", "b", "c", "inputs", "aux"):
            spoiled = Witness(circuit)
            vector = getattr(spoiled, name)
            for index, value in ((len(vector) - 1, NOT_A_SCALAR), (3, 2**64 - 1)):
                vector[index] = value
                pattern = rf"assignment 1: {name}\[{index}\] is not below the modulus"
                refused(ASSIGNMENT, pattern, target.prove, srs, witness, spoiled)
        assert target.prove(srs, witness) == expected(witness)


@pytest.mark.parametrize(
    ("field", "value", "pattern"),
    [
        ("input_count", 6, "has 6 inputs, and the parameters are for 5"),
        ("aux_count", 189, "has 189 aux values, and the parameters are for 190"),
        ("aux_count", 2**64 - 1, "has 18446744073709551615 aux values"),
        ("constraint_count", 257, "has 257 constraints, and the parameters are for at most 256"),
        ("a_aux.bit_length", 191, "a_aux_density has 191 bits for 190 variables"),
        ("b_input.bit_length", 4, "b_input_density has 4 bits for 5 variables"),
        ("b_input.set_bits", 3, "b_input_density has 2 bits set, but is said to have 3"),
        ("b_aux.words", None, "b_aux_density is null"),
        ("aux", 4097, "aux is not aligned"),
        *((name, None, f"{name} is null") for name in ("a", "b", "c", "inputs", "aux")),
    ],
)
def test_assignments_that_do_not_fit(srs, witness, field, value, pattern):
    refused(ASSIGNMENT, pattern, CPU.library.start, srs, packed_with(witness, field, value))
    assert CPU.prove(srs, witness) == expected(witness)


def test_a_count_that_is_off_by_one_is_refused_before_any_cuda_call(emulated, params_path, witness):
    densities = [
        f"{name}.{count}"
        for name in ("a_aux", "b_input", "b_aux")
        for count in ("bit_length", "set_bits")
    ]
    fail_after, batch = emulated.library.c.emulated_fail_after, pack([witness])
    with emulated.open(params_path) as srs:
        emulated.library.wait_for_load(srs)
        fail_after(1)
        for field, step in itertools.product(("input_count", "aux_count", *densities), (-1, 1)):
            value = operator.attrgetter(field)(batch[0]) + step
            refused(
                ASSIGNMENT,
                f" {value}",
                emulated.library.start,
                srs,
                packed_with(witness, field, value),
            )
        assert fail_after(-1) == 1


def test_a_density_of_another_circuit(srs, circuit, witness):
    batch, none = pack([witness]), np.zeros(3, np.uint64)
    batch[0].b_aux.words, batch[0].b_aux.set_bits = none.ctypes.data, 0
    pattern = f"has 2 variables in B, and the parameters are for {section_sizes(circuit)[-1]}"
    refused(ASSIGNMENT, pattern, CPU.library.start, srs, batch)


def test_bad_arguments_write_no_proof(srs, witness):
    out, zero = ctypes.create_string_buffer(384), bytes(32)
    good = [pack([witness]), 1, zero, zero, out, srs, None, -1]
    for place, value, code, pattern in [
        (0, None, ARGUMENT, "assignments is null"),
        (1, 0, ARGUMENT, "no assignments"),
        (2, None, ARGUMENT, "r is null"),
        (3, NOT_A_SCALAR.tobytes(), ASSIGNMENT, "s is not below the modulus"),
        (4, None, ARGUMENT, "proofs is null"),
        (5, None, ARGUMENT, "SRS is null"),
        (5, ctypes.c_void_p(), ARGUMENT, "SRS is null"),
        (6, 12345, ARGUMENT, "mutex is used up, or is not one of ours"),
        (7, 1, NO_DEVICE, "no GPU 1"),
        (7, -2, NO_DEVICE, "no GPU -2"),
    ]:
        arguments = [*good[:place], value, *good[place + 1 :]]
        refused(code, pattern, CPU.library.c.generate_groth16_proofs_c, *arguments)
    assert out.raw == bytes(384)
    CPU.library.c.generate_groth16_proofs_c(*good)
    assert out.raw != bytes(384)


def test_stale_handles(srs, witness):
    library = CPU.library
    finished, abandoned, failed = (library.start(srs, pack([witness])) for _ in range(3))
    assert library.finish(finished) == expected(witness)
    library.c.destroy_pending_proof(abandoned)
    refused(ARGUMENT, "null", library.c.finalize_groth16_proof_c, failed, None)
    for handle in (finished, abandoned, failed, srs):
        refused(ARGUMENT, "used up", library.finish, handle)
        library.c.destroy_pending_proof(handle)

    clone = ctypes.c_void_p(library.c.clone_SRS(srs))
    library.c.drop_SRS(ctypes.c_void_p(clone.value))
    refused(ARGUMENT, "used up", library.prove, clone, witness)
    for nothing in (clone, ctypes.c_void_p(), None):
        assert library.c.clone_SRS(nothing) is None
        library.c.evict_SRS(nothing)
        library.c.drop_SRS(nothing)
    assert CPU.prove(srs, witness) == expected(witness)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("BACKEND", "gpu0"),
        *(("VRAM_LIMIT", size) for size in ("lots", "-1", "9,5GiB", "1.2.3GB", "9G", "1e400")),
        *(("IDLE_SECONDS", seconds) for seconds in ("soon", "-1", "nan")),
    ],
)
def test_bad_settings_are_named(params_path, monkeypatch, name, value):
    monkeypatch.setenv("PYSUPRASEAL_BACKEND", "cpu")
    monkeypatch.setenv(f"PYSUPRASEAL_{name}", value)
    create = CPU.library.c.create_SRS
    pattern = f'PYSUPRASEAL_{name} is "{value}"'
    refused(ARGUMENT, pattern, create, ctypes.c_void_p(), bytes(params_path), False)


@pytest.mark.parametrize(
    ("text", "size"), [("1000", 1000), (" 1.5 KiB\r", 1536), ("0.002mb", 2000)]
)
def test_the_memory_limit_is_read_as_people_write_it(params_path, witness, monkeypatch, text, size):
    monkeypatch.setenv("PYSUPRASEAL_VRAM_LIMIT", text)
    with CPU.open(params_path) as srs, pytest.raises(RefusedError, match=f"is {size}$"):
        CPU.prove(srs, witness)
