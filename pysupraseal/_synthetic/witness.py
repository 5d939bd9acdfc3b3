"""Seeded assignments, and their exact proofs."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Self

import numpy as np
from py_arkworks_bls12381 import G1Point, G2Point

from pysupraseal._core.assignment import Assignment
from pysupraseal._core.layout import Limbs
from pysupraseal._core.points import scalar
from pysupraseal._core.proof import Proof, proof_from_points
from pysupraseal._core.scalars import MODULUS, to_scalars
from pysupraseal._synthetic.circuit import ALPHA, BETA, DELTA, GAMMA, OFFSETS, TAU, Circuit
from pysupraseal._synthetic.vectors import evaluate, fill, interpolate, multiply


def pageable(count: int) -> Limbs:
    return np.empty((count, 4), np.uint64)


def _tau(exponent: int) -> int:
    return pow(TAU, exponent, MODULUS)


class Witness:
    """The vectors a, b, c, inputs and aux, with c = a * b in every row.

    Aux values that are not wide are drawn from `small`. `allocate` makes the arrays behind a, b and
    c, which have one spare row for `shifted`.
    """

    def __init__(
        self,
        circuit: Circuit,
        seed: int = 0,
        small: Sequence[int] = (0, 1),
        *,
        allocate: Callable[[int], Limbs] = pageable,
    ) -> None:
        self.circuit, shape = circuit, circuit.shape
        rows = shape.constraints + 1
        a = fill(allocate(rows), 4 * seed + 2, shape.wide, (0, 1, 2, MODULUS - 1))
        b = fill(allocate(rows), 4 * seed + 3, shape.wide, (0, 1))
        aux = fill(pageable(shape.aux + 1), 4 * seed + 1, shape.wide, small)
        self.storage = a, b, multiply(allocate(rows), a, b), aux
        self.a, self.b, self.c, self.aux = (vector[:-1] for vector in self.storage)
        self.inputs = fill(pageable(shape.inputs), 4 * seed, 0.7, (0, 1))
        self.inputs[:1] = to_scalars([1])
        self._solve()

    def shifted(self) -> Self:
        """A different witness in the same memory: every vector starts one row later."""
        other = copy(self)
        other.a, other.b, other.c, other.aux = (vector[1:] for vector in self.storage)
        other.inputs = self.inputs.copy()
        other._solve()
        return other

    @property
    def assignment(self) -> Assignment:
        return Assignment(
            a=self.a,
            b=self.b,
            c=self.c,
            inputs=self.inputs,
            aux=self.aux,
            a_aux_density=self.circuit.a_aux.words,
            b_input_density=self.circuit.b_input.words,
            b_aux_density=self.circuit.b_aux.words,
        )

    def proof(self, r: int, s: int) -> Proof:
        """The one right proof. Proof._from_abi makes a g16_proof comparable with it."""
        a = ALPHA + self._logs["a"] + r * DELTA
        b = BETA + self._logs["b"] + s * DELTA
        c = self._logs["h"] + self._logs["l"] + s * a + r * b - r * s * DELTA
        return proof_from_points(
            G1Point() * scalar(a), G2Point() * scalar(b), G1Point() * scalar(c)
        )

    def _solve(self) -> None:
        """Finds each query's discrete logarithm, and the input 1 that passes the pairing check."""
        circuit, domain = self.circuit, self.circuit.shape.domain
        self.inputs[1:2] = 0
        a, b, c = (interpolate(vector, domain, TAU) for vector in (self.a, self.b, self.c))
        inputs = evaluate(self.inputs, TAU)
        sums = {
            "ic": inputs,
            "h": (a * b - c) * pow(_tau(domain) - 1, -1, MODULUS),
            "l": evaluate(self.aux, TAU),
            "a": inputs + _tau(len(self.inputs)) * evaluate(self.aux, TAU, circuit.a_aux.words),
            "b": evaluate(self.inputs, TAU, circuit.b_input.words)
            + _tau(circuit.b_input.set_bits) * evaluate(self.aux, TAU, circuit.b_aux.words),
        }
        self._logs = logs = {query: sums[query] * _tau(OFFSETS[query]) % MODULUS for query in sums}
        if len(self.inputs) > 1:
            # Input 1 is absent from B, so the check is linear in it.
            in_a, in_ic, b = _tau(OFFSETS["a"] + 1), _tau(OFFSETS["ic"] + 1), BETA + logs["b"]
            excess = (ALPHA + logs["a"]) * b - ALPHA * BETA
            excess -= DELTA * (logs["h"] + logs["l"]) + GAMMA * logs["ic"]
            value = excess * pow(GAMMA * in_ic - in_a * b, -1, MODULUS) % MODULUS
            self.inputs[1:2] = to_scalars([value])
            logs["a"] += value * in_a
