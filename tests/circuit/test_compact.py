"""The compact file is what the manual says, so that other programs can write it."""

import struct
import zlib

import numpy as np

from pysupraseal import Circuit, to_scalars
from support.systems import contents


def padded(*arrays):
    return b"".join(array.tobytes() + bytes(-array.nbytes % 64) for array in arrays)


def matrix(columns, ids):
    return np.array([len(columns)], "<u4"), np.array(columns, "<u4"), np.array(ids, "<u2")


def test_the_layout(tmp_path):
    Circuit.from_rows([({2: 5}, {0: 7, 2: 5}, {})], input_count=1, aux_count=2).save(tmp_path / "x")
    first = padded(to_scalars([5, 7]), *matrix([1], [0]), *matrix([0, 1], [1, 0]), *matrix([], []))
    last = padded(to_scalars([1]), *matrix([0], [0]), *matrix([], []), *matrix([], []))
    table = [[zlib.crc32(first), 1, 2, 1, 2, 0], [zlib.crc32(last), 1, 1, 1, 0, 0]]
    index = padded(*(np.array(each, "<u8") for each in (table, [0b10], [1], [1], [1])))
    fields = 1, zlib.crc32(index), 64 + len(first + last), 2, 1, 1, 2, 0
    header = b"G16CIRC\n" + struct.pack("<II5QI", *fields)
    header += struct.pack("<I", zlib.crc32(header))
    assert (tmp_path / "x").read_bytes() == header + first + last + index


def test_a_loaded_circuit_borrows_its_file_and_outlives_its_name(system, tmp_path):
    system.circuit().save(tmp_path / "x")
    circuit = Circuit.load(tmp_path / "x")
    Circuit.from_rows([], input_count=1, aux_count=0).save(tmp_path / "x")
    assert not any(array.flags.writeable for block in circuit._blocks for array in block.arrays)
    assert contents(circuit) == system.expected()[0]
