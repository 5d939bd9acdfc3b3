"""Knowledge of a preimage of the MiMC hash (Albrecht and others, 2016), in its Feistel form."""

import hashlib

from pysupraseal._core.scalars import MODULUS
from pysupraseal._tools.demo.r1cs import ONE, ConstraintSystem

ROUNDS = 322  # twice the logarithm of the modulus to base 3


def round_constant(index: int) -> int:
    return int.from_bytes(hashlib.sha256(b"pysupraseal mimc %d" % index).digest(), "big") % MODULUS


def preimage_circuit(preimage: tuple[int, int]) -> ConstraintSystem:
    """A round takes (left, right) to (right + (left + k)^3, left). The last left is public."""
    system = ConstraintSystem()
    left, right = map(system.new_variable, preimage)
    for index in range(ROUNDS):
        constant = round_constant(index)
        shifted, base = {left: 1, ONE: constant}, system.values[left] + constant
        square = system.new_variable(base**2)
        result = system.new_variable(system.values[right] + base**3, public=index == ROUNDS - 1)
        system.enforce(shifted, shifted, {square: 1})
        system.enforce({square: 1}, shifted, {result: 1, right: -1})
        left, right = result, left
    return system
