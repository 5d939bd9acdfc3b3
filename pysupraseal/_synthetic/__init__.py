"""Synthetic parameters and assignments of any size whose exact proof is known.

    circuit = Circuit(Shape(constraints=3000, inputs=5, aux=2900))
    circuit.write_params(path)
    witness = Witness(circuit, seed=1)
    assert Prover(path).prove(witness.assignment, r=2, s=3) == witness.proof(2, 3)

Point i of every query is TAU^(i + offset) times the generator, so each multi-scalar multiplication
collapses to one polynomial evaluation at TAU. TAU has a small order, so a 44 GiB file is a short
table repeated. No circuit stands behind these parameters, but with two inputs or more, input 1 is
chosen so that the proof also passes the pairing check.
"""

from pysupraseal._synthetic.circuit import Circuit
from pysupraseal._synthetic.shapes import SHAPES, Shape
from pysupraseal._synthetic.witness import Witness

__all__ = ["SHAPES", "Circuit", "Shape", "Witness"]
