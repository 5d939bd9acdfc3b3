"""g16_create_circuit names what is wrong and where, and the next call works."""

import ctypes
import operator
import random

import pytest

from support.c_abi import ARGUMENT
from support.circuit_abi import CIRCUIT, LentCircuit, LentWitness, functions
from support.probe import TARGETS
from support.refusals import NOT_A_SCALAR, refused
from support.row_systems import System, with_input_rows

CPU = TARGETS["cpu"]

# Two inputs and four aux values, of which the last is in C alone. Block 1 has rows 3 to 5.
ROW = [(2, 1), (3, 1)], [(0, 1), (4, 1)], [(5, 2), (1, 2)]
SYSTEM = with_input_rows([1, 1], [1, 1, 1, 1], [ROW] * 6)


def create(lent):
    with lent.on(CPU) as circuit:
        return circuit.evaluate(LentWitness(lent.system))[:3]


@pytest.fixture
def lent():
    yield LentCircuit(SYSTEM, block_rows=(3,))
    assert create(LentCircuit(SYSTEM)) == SYSTEM.vectors()


def assign(struct, path, value):
    owner, _, field = path.rpartition(".")
    setattr(operator.attrgetter(owner)(struct) if owner else struct, field, value)


@pytest.mark.parametrize(
    ("path", "value", "pattern"),
    [
        ("blocks", None, "the array of blocks is null"),
        ("block_count", 0, r"inputs\[0\] has no term in A; .* a row for each input"),
        ("input_count", 0, "no inputs, not even the constant one"),
        ("input_count", 2**30, "1073741824 inputs and 4 aux values; the limit is 1073741823"),
        ("aux_count", 2**64 - 1, "18446744073709551615 aux values; the limit"),
        ("aux_count", 5, "a_aux has 4 bits for 5 variables"),
        ("b_input.bit_length", 3, "b_input has 3 bits for 2 variables"),
        ("b_aux.set_bits", 2, "b_aux has 1 bits set, but is said to have 2"),
        ("a_aux.words", None, "a_aux is null"),
        ("b_aux.words", 4, "b_aux is not aligned to 8 bytes"),
    ],
)
def test_fields_of_the_circuit(lent, path, value, pattern):
    assign(lent.struct, path, value)
    refused(CIRCUIT, pattern, create, lent)


@pytest.mark.parametrize(
    ("path", "value", "pattern"),
    [
        ("row_count", 2**30, " has 1073741824 rows after 3; the limit"),
        ("row_count", 2**64 - 1, " has 18446744073709551615 rows"),
        ("row_count", 0, " has 6 terms in A, and its rows end at term 0"),
        ("b.term_count", 7, " has 7 terms in B, and its rows end at term 6"),
        ("b.term_count", 5, r", row 2 of B \(constraint 5\) ends at term 6 of 5"),
        ("c.term_count", 2**32 + 6, " has 4294967302 terms in C; the limit"),
        ("coefficient_count", 2**32, " has 4294967296 coefficients; the limit"),
        ("coefficient_count", 1, ", row 0 of C .* names coefficient 1 of 1"),
        ("coefficients", None, ": coefficients is null"),
        ("coefficients", 4, ": coefficients is not aligned to 8 bytes"),
        ("a.row_ends", None, ": a.row_ends is null"),
        ("b.columns", None, ": b.columns is null"),
        ("b.columns", 2, ": b.columns is not aligned to 4 bytes"),
        ("c.coefficient_ids", None, ": c.coefficient_ids is null"),
        ("c.coefficient_ids", 1, ": c.coefficient_ids is not aligned to 2 bytes"),
    ],
)
def test_fields_of_a_block(lent, path, value, pattern):
    assign(lent.blocks[1], path, value)
    refused(CIRCUIT, "block 1" + pattern, create, lent)


@pytest.mark.parametrize(
    ("array", "index", "value", "pattern"),
    [
        (("a", "row_ends"), 1, 1, r", row 1 of A \(constraint 4\) begins at term 2 and ends at 1"),
        (("c", "row_ends"), 0, 2**32 - 1, ", row 0 of C .* ends at term 4294967295 of 6"),
        (("b", "columns"), 4, 6, r", row 2 of B \(constraint 5\) names column 6 of 6"),
        (("c", "ids"), 3, 2, ", row 1 of C .* names coefficient 2 of 2"),
        (("coefficients",), 1, NOT_A_SCALAR, ": coefficient 1 is not below the modulus"),
        (("a", "columns"), 2, 5, r", row 1 of A .* uses aux\[3\], whose bit in a_aux is clear"),
        (("b", "columns"), 0, 1, r", row 0 of B .* uses inputs\[1\], whose bit in b_input is"),
        (("b", "columns"), 5, 2, r", row 2 of B .* uses aux\[0\], whose bit in b_aux is clear"),
    ],
)
def test_entries_of_a_block(lent, array, index, value, pattern):
    lent.arrays[1, *array][index] = value
    refused(CIRCUIT, "block 1" + pattern, create, lent)


@pytest.mark.parametrize(
    ("density", "bit", "pattern"),
    [
        ("a_aux", 2, r"aux\[2\] has no term in A"),
        ("b_input", 1, r"inputs\[1\] has no term in B"),
        ("b_aux", 3, r"aux\[3\] has no term in B"),
    ],
)
def test_a_dense_variable_without_a_term(lent, density, bit, pattern):
    lent.arrays[density][0] |= 1 << bit
    getattr(lent.struct, density).set_bits += 1
    refused(CIRCUIT, f"{pattern}, but its bit is set in {density}", create, lent)


@pytest.mark.parametrize("inputs", [3, 64, 70])
@pytest.mark.parametrize("least_factor", [0, 1])
def test_densities_of_scattered_terms(inputs, least_factor):
    chance, variables = random.Random(inputs), 50_000

    def terms():
        return [(chance.randrange(variables), chance.randint(least_factor, 2)) for _ in range(20)]

    rows = [(terms(), terms(), []) for _ in range(300)]
    system = with_input_rows([1] * inputs, [0] * (variables - inputs), rows)
    lent = LentCircuit(system, block_rows=(200,))
    with lent.on(CPU):
        last = max(column for column, is_dense in enumerate(system.dense(1)) if is_dense) - inputs
    lent.arrays["b_aux"][last // 64] ^= 1 << last % 64
    lent.struct.b_aux.set_bits -= 1
    refused(CIRCUIT, rf"uses aux\[{last}\], whose bit in b_aux is clear", create, lent)


def test_the_rows_for_the_inputs_are_missing():
    lent = LentCircuit(System(SYSTEM.inputs, SYSTEM.aux, SYSTEM.rows[:-1]))
    refused(CIRCUIT, r"inputs\[1\] has no term in A", create, lent)


def test_the_first_of_many_faulty_blocks_is_named():
    lent = LentCircuit(with_input_rows(SYSTEM.inputs, SYSTEM.aux, [ROW] * 200), block_rows=(1,))
    for number in range(7, 200):
        lent.arrays[number, "c", "columns"][0] = 99
    refused(CIRCUIT, "block 7, row 0 of C", create, lent)


def test_null_and_stale_handles(lent):
    c, handle = functions(CPU), ctypes.c_void_p(1)
    refused(ARGUMENT, "constraints is null", c.g16_create_circuit, None, handle)
    assert handle.value is None
    refused(ARGUMENT, "the place for the circuit is null", c.g16_create_circuit, lent.struct, None)
    with lent.on(CPU) as circuit:
        c.g16_destroy_circuit(None)
        c.g16_destroy_circuit(circuit.handle)
        refused(ARGUMENT, "the circuit is used up", circuit.setup)
