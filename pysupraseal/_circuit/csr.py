"""Cuts matrices in compressed sparse row form into blocks, wherever their arrays are kept."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysupraseal._circuit import blocks
from pysupraseal._circuit.blocks import SIDES, Block, BlockBuilder, Terms
from pysupraseal._core.layout import Limbs
from pysupraseal.errors import CircuitError


class Csr(NamedTuple):
    """Each function returns a slice of its array."""

    row_starts: Callable[[slice], NDArray[Any]]
    columns: Callable[[slice], NDArray[Any]]
    values: Callable[[slice], Limbs]
    term_count: int

    def check_ends(self, name: str, row_count: int) -> None:
        first, last = (int(self.row_starts(slice(row, row + 1))[0]) for row in (0, row_count))
        if (first, last) != (0, self.term_count):
            raise CircuitError(
                f"the row starts of {name} run from {first} to {last}, "
                f"not from 0 to its {self.term_count} terms"
            )


def csr_blocks(matrices: Sequence[Csr], row_count: int, variable_count: int) -> Iterator[Block]:
    builder = BlockBuilder(variable_count, montgomery=True)
    for sides in chunks(matrices, 0, row_count):
        yield from builder.build(sides)


def chunks(matrices: Sequence[Csr], row: int, stop: int) -> Iterator[list[Terms]]:
    """The rows from `row` up to `stop`, a block's worth at a time."""
    while row < stop:
        window = slice(row, min(row + blocks.MOST_ROWS, stop) + 1)
        starts = [_row_starts(*named, window) for named in zip(SIDES, matrices, strict=True)]
        totals = np.sum([each[1:] - each[0] for each in starts], axis=0)
        count = max(1, int(np.searchsorted(totals, blocks.MOST_TERMS, side="right")))
        yield [_terms(m, each[: count + 1]) for m, each in zip(matrices, starts, strict=True)]
        row += count


def _row_starts(name: str, matrix: Csr, window: slice) -> NDArray[np.int64]:
    starts = matrix.row_starts(window).astype(np.int64)
    if (wrong := (starts[1:] < starts[:-1]) | (starts[1:] > matrix.term_count)).any():
        row = int(wrong.argmax())
        raise CircuitError(
            f"{name} of constraint {window.start + row} runs from term {starts[row]} "
            f"to {starts[row + 1]}, of {matrix.term_count} in all"
        )
    return starts


def _terms(matrix: Csr, starts: NDArray[np.int64]) -> Terms:
    span = slice(int(starts[0]), int(starts[-1]))
    columns = np.ascontiguousarray(matrix.columns(span), np.uint32)
    return Terms((starts[1:] - starts[0]).astype(np.uint32), columns, matrix.values(span))
