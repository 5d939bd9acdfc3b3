"""Blocks of constraints in the layout of g16_row_block, and the one way to build them."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pysupraseal._core.layout import Limbs
from pysupraseal._core.scalars import to_montgomery
from pysupraseal._native import sparse
from pysupraseal.errors import CircuitError

Indices: TypeAlias = NDArray[np.uint32]

SIDES = "ABC"
MOST_ROWS = 1 << 20
# These two give way to a single row that is larger.
MOST_TERMS = 6 << 20
MOST_BYTES = 60 << 20


class Terms(NamedTuple):
    """One side of some rows as a source has it: in any order, with repeats and with zeros."""

    row_ends: Indices
    columns: Indices
    values: Limbs

    def halves(self) -> tuple[Self, Self]:
        ends, columns, values = self
        row = len(ends) // 2
        term = ends[row - 1]
        return (
            type(self)(ends[:row], columns[:term], values[:term]),
            type(self)(ends[row:] - term, columns[term:], values[term:]),
        )


class Matrix(NamedTuple):
    row_ends: Indices
    columns: Indices
    coefficient_ids: NDArray[np.unsignedinteger[Any]]


class Block(NamedTuple):
    matrices: tuple[Matrix, ...]
    coefficients: Limbs

    @property
    def row_count(self) -> int:
        return len(self.matrices[0].row_ends)

    @property
    def term_counts(self) -> list[int]:
        return [len(matrix.columns) for matrix in self.matrices]

    @property
    def arrays(self) -> list[NDArray[Any]]:
        return [self.coefficients, *(array for matrix in self.matrices for array in matrix)]

    def with_columns(self, columns: Sequence[Indices]) -> Self:
        pairs = zip(self.matrices, columns, strict=True)
        return self._replace(matrices=tuple(old._replace(columns=new) for old, new in pairs))


def id_type(coefficient_count: int) -> np.dtype[np.unsignedinteger[Any]]:
    return np.dtype("<u2" if coefficient_count <= 1 << 16 else "<u4")


class BlockBuilder:
    """Checks consecutive rows and compacts them.

    With `montgomery`, the rows' values are scalars already; otherwise they are plain integers.
    """

    def __init__(self, variable_count: int, *, montgomery: bool) -> None:
        self._variable_count, self._montgomery = variable_count, montgomery
        self.row_count = 0

    def build(self, sides: Sequence[Terms]) -> Iterator[Block]:
        """One block, unless it would be too large."""
        for name, terms in zip(SIDES, sides, strict=True):
            self._check(name, terms)
        block = self._compact(sides)
        if block.row_count == 1 or sum(array.nbytes for array in block.arrays) <= MOST_BYTES:
            self.row_count += block.row_count
            yield block
            return
        del block
        for half in zip(*(terms.halves() for terms in sides), strict=True):
            yield from self.build(half)

    def _check(self, name: str, terms: Terms) -> None:
        def place(term: int) -> str:
            row = self.row_count + int(np.searchsorted(terms.row_ends, term, side="right"))
            return f"{name} of constraint {row}"

        if (last := int(terms.columns.max(initial=0))) >= self._variable_count:
            raise CircuitError(
                f"{place(int(terms.columns.argmax()))} uses variable {last}, "
                f"and the last one is {self._variable_count - 1}"
            )
        if (term := sparse.first_unreduced(terms.values)) is not None:
            raise CircuitError(f"{place(term)} has a coefficient that is not below the modulus")

    def _compact(self, sides: Sequence[Terms]) -> Block:
        distinct = sparse.Coefficients(sum(len(terms.columns) for terms in sides))
        merged = [sparse.merge_terms(*terms, distinct) for terms in sides]
        table = distinct.table()
        narrow = id_type(len(table))
        matrices = (Matrix(ends, columns, ids.astype(narrow)) for ends, columns, ids in merged)
        return Block(tuple(matrices), table if self._montgomery else to_montgomery(table))
