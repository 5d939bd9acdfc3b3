import pytest

from pysupraseal import Prover, VerificationError
from pysupraseal._demo.keygen import generate_params
from pysupraseal._demo.r1cs import ONE, ConstraintSystem


def factoring(x, y, product):
    system = ConstraintSystem()
    x, y = system.new_variable(x), system.new_variable(y)
    system.enforce({x: 1, ONE: 1}, {y: 1}, {system.new_variable(product, public=True): 1})
    return system


def test_one_setup_proves_true_statements_and_no_false_one(device, tmp_path):
    (tmp_path / "x.params").write_bytes(generate_params(factoring(0, 0, 0)))
    with Prover(tmp_path / "x.params", device=device) as prover:
        prover.prove_batch([factoring(2, 5, 15).assignment(), factoring(6, 11, 77).assignment()])
        with pytest.raises(VerificationError):
            prover.prove(factoring(2, 5, 16).assignment())
