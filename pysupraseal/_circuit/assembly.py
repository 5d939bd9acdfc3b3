"""Makes of any source's constraints the circuit that bellperson would make of them."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple, Protocol

import numpy as np

from pysupraseal._circuit.blocks import MOST_ROWS, Block, BlockBuilder, Terms
from pysupraseal._circuit.variables import Variables
from pysupraseal._core.layout import Density
from pysupraseal._core.scalars import to_scalars
from pysupraseal._native import sparse
from pysupraseal.errors import CircuitError

_IN_A, _IN_B, _IN_C = 1, 2, 4


class Source(NamedTuple):
    """Constraints that are read as they are needed. The inputs' own rows are not among them."""

    input_count: int
    aux_count: int
    blocks: Iterable[Block]


class BlockStore(Protocol):
    """A list, or a file that is being written."""

    def append(self, block: Block, /) -> None: ...
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Block: ...
    def __setitem__(self, index: int, block: Block, /) -> None: ...


def assemble(source: Source, store: BlockStore) -> Variables:
    """Adds the inputs' rows, finds the densities, and drops the variables that no row uses."""
    inputs, count = source.input_count, source.input_count + source.aux_count
    if not inputs:
        raise CircuitError("there are no inputs, not even the constant one")
    if count >= 1 << 32:
        raise CircuitError(f"there are {count} variables, and a column has 32 bits")

    usage = np.zeros(count, np.uint8)
    for block in chain(source.blocks, _input_rows(inputs)):
        for matrix, flag in zip(block.matrices, (_IN_A, _IN_B, _IN_C), strict=True):
            sparse.mark(usage, matrix.columns, flag)
        store.append(block)

    used = usage != 0
    if not used.all():
        usage, new_columns = usage[used], np.cumsum(used, dtype=np.uint32)
        new_columns -= 1
        for index in range(len(store)):
            block = store[index]
            store[index] = block.with_columns([new_columns[m.columns] for m in block.matrices])
    return Variables(
        kept=Density.from_flags(used[inputs:]),
        a_aux=Density.from_flags(usage[inputs:] & _IN_A != 0),
        b_input=Density.from_flags(usage[:inputs] & _IN_B != 0),
        b_aux=Density.from_flags(usage[inputs:] & _IN_B != 0),
    )


def input_rows(first: int, stop: int) -> list[Terms]:
    """x * 0 = 0 for each of these inputs, which makes their polynomials independent."""
    columns, ones = np.arange(first, stop, dtype=np.uint32), to_scalars([1]).repeat(stop - first, 0)
    empty = Terms(np.zeros_like(columns), columns[:0], ones[:0])
    return [Terms(np.arange(1, len(columns) + 1, dtype=np.uint32), columns, ones), empty, empty]


def _input_rows(count: int) -> Iterator[Block]:
    builder = BlockBuilder(count, montgomery=True)
    for first in range(0, count, MOST_ROWS):
        yield from builder.build(input_rows(first, min(first + MOST_ROWS, count)))
