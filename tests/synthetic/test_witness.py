import numpy as np
import pytest

from pysupraseal import VerifyingKey, verify
from pysupraseal._synthetic import SHAPES, Circuit, Witness


@pytest.mark.parametrize("name", SHAPES)
def test_exact_proofs_pass_the_pairing_check(tmp_path, name):
    circuit = Circuit(SHAPES[name].shrunk(SHAPES[name].constraints.bit_length() - 7))
    circuit.write_params(tmp_path / "x.params")
    assert (tmp_path / "x.params").stat().st_size == circuit.params_bytes
    first = Witness(circuit, seed=2)
    second = first.shifted()
    assert np.shares_memory(first.a, second.a)
    assert first.proof(3, 4) != second.proof(3, 4)
    for witness in (first, second):
        inputs = witness.assignment.public_inputs
        assert verify(VerifyingKey(tmp_path / "x.params"), witness.proof(3, 4), inputs)
