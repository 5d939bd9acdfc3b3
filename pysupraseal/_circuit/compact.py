"""Our own file: a header, the blocks as the library takes them, and an index.

README.md, beside it, gives the layout.
"""

import struct
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, pairwise
from typing import Any, BinaryIO, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from zlib_ng.zlib_ng import crc32  # seven times as fast as zlib's

from pysupraseal._circuit.blocks import Block, Matrix, id_type
from pysupraseal._circuit.reader import Reader
from pysupraseal._circuit.variables import Variables
from pysupraseal._core.layout import SCALAR, Density
from pysupraseal._system.host import processor_count
from pysupraseal.errors import CircuitError

MAGIC = b"G16CIRC\n"
HEADER_BYTES = 64

_VERSION = 1
_ALIGNMENT = 64
_CHECKSUM = struct.Struct("<I")
_FIELDS = struct.Struct("<8sIIQQQQQ4x")  # a _Header, which its checksum follows
_INDICES, _WORDS = np.dtype("<u4"), np.dtype("<u8")

_Layout: TypeAlias = list[tuple[np.dtype[Any], int]]  # each array's element type and length


class _Header(NamedTuple):
    magic: bytes
    version: int
    index_checksum: int
    index_offset: int
    block_count: int
    input_count: int
    aux_count: int
    witness_aux_count: int

    def index_layout(self) -> _Layout:
        bitmaps = [(_WORDS, -(-bits // 64)) for bits in self.bitmap_bits()]
        return [(np.dtype((_WORDS, len(_Entry._fields))), self.block_count), *bitmaps]

    def bitmap_bits(self) -> tuple[int, ...]:
        """In the order of Variables."""
        return self.witness_aux_count, self.aux_count, self.input_count, self.aux_count


class _Entry(NamedTuple):
    checksum: int
    rows: int
    coefficients: int
    a_terms: int
    b_terms: int
    c_terms: int

    def layout(self) -> _Layout:
        """In the order of Block.arrays."""
        layout: _Layout = [(SCALAR, self.coefficients)]
        for terms in (self.a_terms, self.b_terms, self.c_terms):
            layout += (_INDICES, self.rows), (_INDICES, terms), (id_type(self.coefficients), terms)
        return layout

    def block(self, raw: NDArray[np.uint8]) -> Block:
        table, *arrays = _views(raw, self.layout())
        return Block(tuple(Matrix(*arrays[at : at + 3]) for at in (0, 3, 6)), table)


def _offsets(layout: _Layout) -> list[int]:
    """Where each array starts, and then where the last one's padding ends."""
    sizes = (dtype.itemsize * count for dtype, count in layout)
    return list(accumulate((size + -size % _ALIGNMENT for size in sizes), initial=0))


def _views(raw: NDArray[np.uint8], layout: _Layout) -> list[NDArray[Any]]:
    return [
        np.frombuffer(raw, *array, at) for array, at in zip(layout, _offsets(layout), strict=False)
    ]


class Writer:
    """Holds no block in memory. A block can be read back, and replaced by one of the same sizes."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._entries: list[_Entry] = []
        self._starts = [_ALIGNMENT]

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, index: int) -> Block:
        self._file.seek(self._starts[index])
        raw = self._file.read(self._starts[index + 1] - self._starts[index])
        return self._entries[index].block(np.frombuffer(raw, np.uint8))

    def __setitem__(self, index: int, block: Block) -> None:
        self._entries[index] = self._write_block(self._starts[index], block)

    def append(self, block: Block) -> None:
        self._entries.append(self._write_block(self._starts[-1], block))
        self._starts.append(self._file.tell())

    def finish(self, variables: Variables) -> None:
        index = [np.array(self._entries, _WORDS), *(bitmap.words for bitmap in variables)]
        checksum = self._write(self._starts[-1], index)
        counts = len(self), variables.input_count, variables.aux_count, variables.kept.bits
        fields = _FIELDS.pack(*_Header(MAGIC, _VERSION, checksum, self._starts[-1], *counts))
        self._file.seek(0)
        self._file.write(fields + _CHECKSUM.pack(crc32(fields)))

    def _write_block(self, start: int, block: Block) -> _Entry:
        checksum = self._write(start, block.arrays)
        return _Entry(checksum, block.row_count, len(block.coefficients), *block.term_counts)

    def _write(self, start: int, arrays: Iterable[NDArray[Any]]) -> int:
        checksum = 0
        self._file.seek(start)
        for array in arrays:
            for piece in (array.reshape(-1).data, bytes(-array.nbytes % _ALIGNMENT)):
                self._file.write(piece)
                checksum = crc32(piece, checksum)
        return checksum


def read_compact(reader: Reader) -> tuple[Variables, list[Block]]:
    """Views of the mapped file, once every checksum is right."""
    header = _read_header(reader)
    end = header.index_offset + _offsets(header.index_layout())[-1]
    reader.require(end, "the blocks or their index")
    reader.require_end(end)
    # A copy: the library counts on its bitmaps, even when the mapping has turned to zeros.
    index = reader.array(header.index_offset, np.uint8, end - header.index_offset, "the index")
    if crc32(index.data) != header.index_checksum:
        raise _damage("the index")
    table, *bitmaps = _views(index, header.index_layout())
    variables = Variables(*map(Density.from_words, bitmaps, header.bitmap_bits()))
    entries = [_Entry(*row) for row in table.tolist()]
    sizes = (_offsets(entry.layout())[-1] for entry in entries)
    starts = list(accumulate(sizes, initial=_ALIGNMENT))
    if starts[-1] != header.index_offset or variables.aux_count != header.aux_count:
        raise CircuitError("its index does not fit its header")
    if not header.input_count:
        raise CircuitError("there are no inputs, not even the constant one")
    raw = np.frombuffer(memoryview(reader.mapping), np.uint8)
    pieces = [raw[start:stop] for start, stop in pairwise(starts)]
    _check_blocks(reader, entries, pieces)
    return variables, list(map(_Entry.block, entries, pieces))


def _read_header(reader: Reader) -> _Header:
    raw = reader.array(0, np.uint8, HEADER_BYTES, "the header").tobytes()
    header = _Header(*_FIELDS.unpack_from(raw))
    if header.version != _VERSION:
        raise CircuitError(f"it has version {header.version}, and {_VERSION} is the one supported")
    if raw[_FIELDS.size :] != _CHECKSUM.pack(crc32(raw[: _FIELDS.size])):
        raise _damage("the header")
    return header


def _check_blocks(
    reader: Reader, entries: Sequence[_Entry], pieces: Sequence[NDArray[np.uint8]]
) -> None:
    pool = ThreadPoolExecutor(processor_count())
    try:
        for index, checksum in enumerate(pool.map(crc32, (piece.data for piece in pieces))):
            if checksum != entries[index].checksum:
                raise _damage(f"block {index}")
            reader.advance(len(pieces[index]))
    finally:
        pool.shutdown(cancel_futures=True)


def _damage(part: str) -> CircuitError:
    return CircuitError(f"the file is damaged: the checksum of {part} is wrong")
