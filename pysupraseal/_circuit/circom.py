"""circom's .r1cs and .wtns files. Both are numbered sections, whose first names the field."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pysupraseal._circuit import blocks
from pysupraseal._circuit.assembly import Source
from pysupraseal._circuit.blocks import Block, BlockBuilder, Terms
from pysupraseal._circuit.reader import Reader
from pysupraseal._core.layout import SCALAR, SCALAR_BYTES, Limbs
from pysupraseal._core.scalars import MODULUS
from pysupraseal._native import sparse
from pysupraseal.errors import AssignmentError, CircuitError

R1CS_MAGIC, WTNS_MAGIC = b"r1cs", b"wtns"

_BN254 = 0x30644E72E131A029B85045B68181585D2833E84879B9709143E1F593F0000001
_HEADER, _BODY, _CUSTOM_GATE_USES = 1, 2, 5
_FILE_START = struct.Struct("<4xII")  # version, sections
_SECTION_START = struct.Struct("<IQ")  # type, bytes
_COUNT = struct.Struct("<I")
_R1CS_COUNTS = struct.Struct("<III12xI")  # wires, outputs, public inputs, constraints
_TERM_BYTES = 4 + SCALAR_BYTES


class _Section(NamedTuple):
    start: int
    size: int


def _sections(reader: Reader, versions: tuple[int, ...], body: str) -> dict[int, _Section]:
    version, count = reader.unpack(0, _FILE_START, "its first bytes")
    if version not in versions:
        raise reader.failure(f"it has version {version}, and {versions[-1]} is the one supported")
    found, at = {}, _FILE_START.size
    for _ in range(count):
        kind, size = reader.unpack(at, _SECTION_START, "the start of a section")
        at += _SECTION_START.size
        reader.require(at + size, f"section {kind}")
        if kind in found:
            raise reader.failure(f"it has section {kind} twice")
        if kind in (_HEADER, _BODY, _CUSTOM_GATE_USES):
            found[kind] = _Section(at, size)
        at += size
    for kind, name in ((_HEADER, "header"), (_BODY, body)):
        if kind not in found:
            raise reader.failure(f"it lacks section {kind}, the {name}")
    return found


def _counts(reader: Reader, header: _Section, layout: struct.Struct) -> tuple[int, ...]:
    """What follows the field in the header."""
    (width,) = reader.unpack(header.start, _COUNT, "the header")
    if header.size != _COUNT.size + width + layout.size:
        raise reader.failure(f"its header has {header.size} bytes, and {width} for a field element")
    raw = reader.array(header.start + _COUNT.size, np.uint8, width, "the header")
    prime = int.from_bytes(raw.data, "little")
    if (width, prime) != (SCALAR_BYTES, MODULUS):
        field = "BN254, circom's default" if prime == _BN254 else "another field"
        raise reader.failure(
            f"it is over {field}, not BLS12-381; compile the circuit with `circom --prime bls12381`"
        )
    return reader.unpack(header.start + _COUNT.size + width, layout, "the header")


def read_r1cs(reader: Reader) -> Source:
    sections = _sections(reader, (1,), "constraints")
    wires, outputs, public, rows = _counts(reader, sections[_HEADER], _R1CS_COUNTS)
    gates, inputs = sections.get(_CUSTOM_GATE_USES), 1 + outputs + public
    if gates and gates.size > _COUNT.size:  # skipping them would leave wires unconstrained
        raise CircuitError("it uses custom gates, which Groth16 cannot prove")
    if wires > reader.size:  # circom writes eight bytes of label for each
        raise CircuitError(f"its header counts {wires} wires, too many for {reader.size} bytes")
    if inputs > wires:
        raise CircuitError(f"its header counts {inputs} public wires among {wires} in all")
    builder = BlockBuilder(wires, montgomery=False)
    return Source(inputs, wires - inputs, _constraints(reader, sections[_BODY], rows, builder))


def _constraints(
    reader: Reader, section: _Section, rows: int, builder: BlockBuilder
) -> Iterator[Block]:
    at, end = section.start, section.start + section.size
    window = usual_window = blocks.MOST_TERMS * _TERM_BYTES
    while wanted := min(rows - builder.row_count, blocks.MOST_ROWS):
        used, sides = sparse.parse_r1cs(
            reader.array(at, np.uint8, min(window, end - at), "the constraints"), wanted
        )
        if used:
            yield from builder.build([Terms(*side) for side in sides])
            at, window = at + used, usual_window
        elif window < end - at:
            window *= 2
        else:
            raise CircuitError(f"its section ends within constraint {builder.row_count} of {rows}")
    if at < end:
        raise CircuitError(f"{end - at} bytes follow the {rows} constraints that its header counts")


def read_wtns(reader: Reader, chunk: int) -> Iterator[Limbs]:
    """The values as plain integers, `chunk` at a time."""
    if not reader.begins_with(WTNS_MAGIC):
        raise AssignmentError("it is not a .wtns file, which circom's witness generator writes")
    sections = _sections(reader, (1, 2), "values")
    (count,), (start, size) = _counts(reader, sections[_HEADER], _COUNT), sections[_BODY]
    if size != count * SCALAR_BYTES:
        raise AssignmentError(f"its header counts {count} values, and they take {size} bytes")
    for first in range(0, count, chunk):
        yield reader.array(
            start + first * SCALAR_BYTES, SCALAR, min(chunk, count - first), "values"
        )
