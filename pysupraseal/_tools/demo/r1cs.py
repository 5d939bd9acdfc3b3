"""A rank-1 constraint system in plain integers. It suits a few thousand constraints."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pysupraseal._circuit import Circuit, Witness
from pysupraseal._core.assignment import Assignment
from pysupraseal._core.scalars import MODULUS, to_scalars


class Variable(NamedTuple):
    kind: Literal["input", "aux"]
    number: int


Combination: TypeAlias = dict[Variable, int]

ONE = Variable("input", 0)


class ConstraintSystem:
    """Constraints a * b = c over linear combinations, with a value for each variable."""

    def __init__(self) -> None:
        self.inputs = [ONE]
        self.aux: list[Variable] = []
        self.values = {ONE: 1}
        self._constraints: list[tuple[Combination, Combination, Combination]] = []

    def new_variable(self, value: int, *, public: bool = False) -> Variable:
        peers = self.inputs if public else self.aux
        peers.append(Variable("input" if public else "aux", len(peers)))
        self.values[peers[-1]] = value % MODULUS
        return peers[-1]

    def enforce(self, a: Combination, b: Combination, c: Combination) -> None:
        self._constraints.append((a, b, c))

    def circuit(self) -> Circuit:
        columns = {variable: column for column, variable in enumerate(self.inputs + self.aux)}

        def numbered(combination: Combination) -> dict[int, int]:
            return {columns[variable]: factor for variable, factor in combination.items()}

        rows = ((numbered(a), numbered(b), numbered(c)) for a, b, c in self._constraints)
        return Circuit.from_rows(rows, input_count=len(self.inputs), aux_count=len(self.aux))

    def witness(self) -> Witness:
        return Witness(self.values[variable] for variable in self.inputs + self.aux)

    def assignment(self) -> Assignment:
        """With every row evaluated, and bellperson's row x * 0 = 0 for each input x."""
        rows = self._constraints + [({variable: 1}, {}, {}) for variable in self.inputs]
        a, b, c = map(list, zip(*rows, strict=True))
        return Assignment(
            a=to_scalars(map(self._evaluate, a)),
            b=to_scalars(map(self._evaluate, b)),
            c=to_scalars(map(self._evaluate, c)),
            inputs=to_scalars(self.values[variable] for variable in self.inputs),
            aux=to_scalars(self.values[variable] for variable in self.aux),
            a_aux_density=_occurring(self.aux, a),
            b_input_density=_occurring(self.inputs, b),
            b_aux_density=_occurring(self.aux, b),
        )

    def _evaluate(self, row: Combination) -> int:
        return sum(self.values[variable] * factor for variable, factor in row.items()) % MODULUS


def _occurring(variables: list[Variable], matrix: list[Combination]) -> NDArray[np.bool_]:
    used = {variable for row in matrix for variable in row}
    return np.array([variable in used for variable in variables], np.bool_)
