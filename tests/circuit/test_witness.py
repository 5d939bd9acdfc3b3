import numpy as np
import pytest

from pysupraseal import MODULUS, ArgumentError, AssignmentError, Circuit, Witness, to_scalars
from pysupraseal._circuit import witness as witness_module
from support.systems import random_system, unpacked, wtns


def packed_arguments(values, input_count):
    aux = values[input_count:]
    return {
        "inputs": to_scalars(values[:input_count]),
        "aux_count": len(aux),
        "ones": np.array([value == 1 for value in aux]),
        "others": np.array([value > 1 for value in aux]),
        "other_values": to_scalars(value for value in aux if value > 1),
    }


@pytest.mark.parametrize("seed", range(4))
def test_every_form_gives_the_values_that_the_circuit_uses(seed, file_of, monkeypatch):
    monkeypatch.setattr(witness_module, "_CHUNK", 10)
    system = random_system(seed, inputs=1 + 23 * seed)
    circuit, values = system.circuit(), system.values
    for witness in (
        Witness(iter(values)),
        Witness(to_scalars(values)),
        Witness.load(file_of(wtns(values))),
        Witness.from_packed(**packed_arguments(values, system.input_count)),
    ):
        assert len(witness) == len(values)
        assert unpacked(circuit._fit(witness)) == system.expected()[1]
        assert circuit.public_inputs(witness) == values[1 : system.input_count]


def test_machine_integers_are_packed(monkeypatch):
    monkeypatch.setattr(witness_module, "_CHUNK", 2)
    assert unpacked(Witness(np.array([1, 0, 255, 1, 2], np.uint8))._packed) == [1, 0, 255, 1, 2]


def test_packed_arrays_reach_the_library_uncopied():
    circuit = Circuit.from_rows([({1: 1}, {2: 1}, {3: 1})], input_count=2, aux_count=2)
    words = {"ones": np.array([1], np.uint64), "others": np.array([2], np.uint64)}
    arrays = {"inputs": to_scalars([1, 5]), "other_values": to_scalars([5]), **words}
    packed = circuit._fit(Witness.from_packed(aux_count=2, **arrays))
    assert all(np.shares_memory(array, getattr(packed, name)) for name, array in arrays.items())


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([], "must begin with the constant one"),
        ([0, 1], "must begin with the constant one"),
        ([1, MODULUS], r"values\[1\] is not below the modulus"),
        (np.array([1, -1]), r"values\[1\] is negative"),
        ([1, "2"], r"values\[1\] must be an integer"),
        ("input.wtns", "must be a sequence of integers"),
        (np.ones((2, 4)), "holds float64"),
        (np.full((2, 4), 2**64 - 1, np.uint64), "value 0 is not below the modulus"),
    ],
)
def test_bad_values_are_named(values, cause):
    with pytest.raises(AssignmentError, match=cause):
        Witness(values)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"other_values": to_scalars([])}, "others has 1 bits set, and there are 0"),
        ({"ones": np.ones(3, bool)}, "both have the bits of 1 values set"),
        ({"ones": np.zeros(2, np.uint64)}, "ones has 2 words, and 3 variables need 1"),
        ({"inputs": [1]}, "inputs is a list"),
        ({"aux_count": 3.0}, "aux_count must be an integer"),
    ],
)
def test_bad_packed_arrays_are_named(change, cause):
    with pytest.raises((AssignmentError, ArgumentError), match=cause):
        Witness.from_packed(**packed_arguments([1, 0, 1, 7], 1) | change)


def test_a_witness_of_another_circuit_is_refused(system):
    circuit = system.circuit()
    with pytest.raises(AssignmentError, match="has 95 values, and the circuit takes 94"):
        circuit.public_inputs(Witness([*system.values, 0]))
    with pytest.raises(AssignmentError, match="has 3 inputs, and the circuit has 4"):
        circuit.public_inputs(Witness.from_packed(**packed_arguments(system.values, 3)))
    with pytest.raises(ArgumentError, match="expected a Witness, not list"):
        circuit.public_inputs(system.values)
