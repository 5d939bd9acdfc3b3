"""cuzk's files of pre-compiled constraints, version 2."""

import struct
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pysupraseal._circuit.assembly import Source, input_rows
from pysupraseal._circuit.blocks import SIDES
from pysupraseal._circuit.csr import Csr, chunks, csr_blocks
from pysupraseal._circuit.reader import Reader
from pysupraseal._core.layout import SCALAR, Density
from pysupraseal.errors import CircuitError

MAGIC = b"PCE"

_VERSION = 2
_HEADER = struct.Struct("<4xIIIIQ4x")  # version, inputs, aux, rows, terms
_LENGTH = struct.Struct("<Q")
_DENSITY_END = struct.Struct("<QQ")  # bits, set bits


class _Cursor:
    """Steps over the arrays, each of which follows its length."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self.at = reader, _HEADER.size

    def _fields(self, layout: struct.Struct, what: str) -> tuple[int, ...]:
        self.at += layout.size
        return self._reader.unpack(self.at - layout.size, layout, what)

    def _array(
        self, dtype: DTypeLike, what: str, expected: int | None = None
    ) -> tuple[Callable[[slice], NDArray[Any]], int]:
        (count,), width = self._fields(_LENGTH, what), np.dtype(dtype).itemsize
        if expected not in (None, count):
            raise CircuitError(f"{what} number {count}, and should number {expected}")
        start = self.at
        self.at += count * width
        self._reader.require(self.at, what)

        def read(span: slice) -> NDArray[Any]:
            return self._reader.array(
                start + span.start * width, dtype, span.stop - span.start, what
            )

        return read, count

    def matrix(self, name: str, rows: int) -> Csr:
        row_starts, _ = self._array("<u4", f"the row starts of {name}", rows + 1)
        columns, terms = self._array("<u4", f"the columns of {name}")
        values, _ = self._array(SCALAR, f"the coefficients of {name}", terms)
        matrix = Csr(row_starts, columns, values, terms)
        matrix.check_ends(name, rows)
        return matrix

    def check_density(self, name: str, bits: int) -> None:
        """The densities are derived again, but their size is what backs the header's counts."""
        words, count = self._array("<u8", f"the words of density {name}", -(-bits // 64))
        stated = self._fields(_DENSITY_END, f"density {name}")
        if stated != Density.from_words(words(slice(0, count)), bits)[1:]:
            raise CircuitError(f"density {name} does not have the length and set bits it states")


def read_pce(reader: Reader) -> Source:
    version, inputs, aux, rows, terms = reader.unpack(0, _HEADER, "the header")
    if version != _VERSION:
        raise CircuitError(f"it has PCE version {version}, and {_VERSION} is the one supported")
    if inputs > rows:
        raise CircuitError(f"its header counts {rows} rows, too few for {inputs} inputs")
    cursor = _Cursor(reader)
    matrices = [cursor.matrix(name, rows) for name in SIDES]
    if (found := sum(matrix.term_count for matrix in matrices)) != terms:
        raise CircuitError(f"its header counts {terms} terms, and its matrices have {found}")
    for name, bits in (("a_aux", aux), ("b_input", inputs), ("b_aux", aux)):
        cursor.check_density(name, bits)
    reader.require_end(cursor.at)
    _check_input_rows(matrices, rows, inputs)
    return Source(inputs, aux, csr_blocks(matrices, rows - inputs, inputs + aux))


def _check_input_rows(matrices: list[Csr], rows: int, inputs: int) -> None:
    done = 0
    for sides in chunks(matrices, rows - inputs, rows):
        first, done = done, done + len(sides[0].row_ends)
        pairs: Iterable[Any] = zip(chain(*sides), chain(*input_rows(first, done)), strict=True)
        if not all(np.array_equal(*pair) for pair in pairs):
            raise CircuitError(f"its last {inputs} rows are not one for each input")
