"""Constraints that a caller gives one by one."""

from array import array
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from pysupraseal._circuit import blocks
from pysupraseal._circuit.arrays import coefficient_bytes
from pysupraseal._circuit.blocks import SIDES, Block, BlockBuilder, Terms
from pysupraseal._core.layout import SCALAR
from pysupraseal._core.scalars import is_collection
from pysupraseal.errors import CircuitError

Combination: TypeAlias = Mapping[int, SupportsIndex] | Iterable[tuple[int, SupportsIndex]]
Row: TypeAlias = tuple[Combination, Combination, Combination]


class _Side:
    def __init__(self, name: str) -> None:
        self._name = name
        self.row_ends, self.columns, self._values = array("I"), array("I"), bytearray()

    def add(self, row: int, combination: Any) -> None:
        place = f"{self._name} of constraint {row}"
        if not is_collection(combination):
            raise CircuitError(f"{place} must be a dict, or pairs of variable and coefficient")
        for term in combination.items() if isinstance(combination, Mapping) else combination:
            try:
                column, value = term
                self.columns.append(column)
            except (TypeError, ValueError, OverflowError):
                raise CircuitError(
                    f"{place} has a term that is not a variable's number with a coefficient"
                ) from None
            try:
                self._values += coefficient_bytes(value)
            except ValueError as error:
                raise CircuitError(f"in {place}, a coefficient {error}") from None
        self.row_ends.append(len(self.columns))

    def terms(self) -> Terms:
        ends, columns = (np.frombuffer(each, np.uint32) for each in (self.row_ends, self.columns))
        return Terms(ends, columns, np.frombuffer(self._values, SCALAR))


def row_blocks(rows: Iterable[Row], variable_count: int) -> Iterator[Block]:
    if not is_collection(rows):
        raise CircuitError(f"rows must be a sequence of (a, b, c), not {type(rows).__name__}")
    builder, sides = BlockBuilder(variable_count, montgomery=False), list(map(_Side, SIDES))
    for number, row in enumerate(rows):
        if not (isinstance(row, tuple | list) and len(row) == len(SIDES)):
            raise CircuitError(f"constraint {number} must be a tuple (a, b, c)")
        for side, combination in zip(sides, row, strict=True):
            side.add(number, combination)
        terms = sum(len(side.columns) for side in sides)
        if len(sides[0].row_ends) == blocks.MOST_ROWS or terms >= blocks.MOST_TERMS:
            yield from builder.build([side.terms() for side in sides])
            sides = list(map(_Side, SIDES))
    if sides[0].row_ends:
        yield from builder.build([side.terms() for side in sides])
