"""The first failing constraint and its values, against Python's integers."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from pysupraseal import (
    MODULUS,
    AssignmentError,
    Circuit,
    Prover,
    UnsatisfiedError,
    Witness,
    setup,
    to_scalars,
)
from support.refusals import NOT_A_SCALAR
from support.systems import System, evaluate

pytestmark = pytest.mark.filterwarnings("ignore::pysupraseal.NoCeremonyWarning")


def first_failure(system):
    for number, row in enumerate(system.rows):
        a, b, c = (evaluate(side, system.values) for side in row)
        if a * b % MODULUS != c:
            return number, (a, b, c)
    return None


def finding(function, *arguments):
    try:
        function(*arguments)
    except UnsatisfiedError as error:
        copy = pickle.loads(pickle.dumps(error))
        assert str(copy).endswith(f"the witness does not satisfy constraint {copy.constraint}")
        return copy.constraint, copy.values
    return None


def spoiled(system, variable):
    values = list(system.values)
    values[variable] = (values[variable] + 1) % MODULUS
    return replace(system, values=values)


def test_a_check_finds_what_integers_find(system, limits):
    circuit = system.circuit()
    systems = [system, *(spoiled(system, at) for at in range(1, len(system.values)))]
    wanted = list(map(first_failure, systems))
    assert wanted[0] is None
    assert len({each[0] for each in wanted if each}) > 20
    assert [finding(circuit.check, each.witness()) for each in systems] == wanted


def test_a_proof_tells_the_same_of_the_batch_member_that_fails(system, limits, device):
    circuit = system.circuit()
    systems = (spoiled(system, at) for at in range(1, len(system.values)))
    bad = max(filter(first_failure, systems), key=first_failure)
    with Prover(setup(circuit, device="cpu"), circuit=circuit, device=device) as prover:
        assert finding(prover.prove, bad.witness()) == first_failure(bad)
        assert finding(prover.prove_batch, [system.witness(), bad.witness()]) == first_failure(bad)


def test_a_block_with_wide_coefficient_ids():
    count = 2**16 + 2
    rows = [([(1, k)], [(0, 1)], [(2, k)]) for k in range(1, count)]
    system = System([*rows, ([(1, count)], [(0, 1)], [(2, 1)])], 2, [1, 5, 5])
    assert finding(system.circuit().check, system.witness()) == (count - 1, (5 * count, 1, 5))


@pytest.mark.parametrize(
    ("inputs", "other", "cause"),
    [
        (to_scalars([1, 9]), NOT_A_SCALAR, r"other_values\[0\] is not below"),
        (np.stack([*to_scalars([1]), NOT_A_SCALAR]), to_scalars([3]), r"inputs\[1\] is not below"),
        (to_scalars([0, 9]), to_scalars([3]), "not the constant one"),
        (to_scalars([1]), to_scalars([3]), "has 2 values, and the circuit takes 3"),
    ],
)
def test_a_check_refuses_what_a_proof_would(inputs, other, cause):
    circuit = Circuit.from_rows([({2: 1}, {2: 1}, {1: 1})], input_count=2, aux_count=1)
    bits = {"ones": np.array([False]), "others": np.array([True])}
    witness = Witness.from_packed(
        inputs=inputs, aux_count=1, other_values=other.reshape(1, 4), **bits
    )
    with pytest.raises(AssignmentError, match=cause):
        circuit.check(witness)
