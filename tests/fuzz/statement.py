"""One small true statement, with its parameters and proof."""

from functools import cache

from fuzz.harness import in_memory, written

from pysupraseal import VerifyingKey
from pysupraseal._synthetic import Circuit, Shape, Witness

CIRCUIT = Circuit(Shape(constraints=4, inputs=2, aux=3))
WITNESS = Witness(CIRCUIT, seed=1)
INPUTS = WITNESS.assignment.public_inputs
PROOF = WITNESS.proof(2, 3)


@cache
def params():
    return written(CIRCUIT.write_params)


@cache
def key():
    with in_memory(params()) as path:
        return VerifyingKey(path)
