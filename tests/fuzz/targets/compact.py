"""The compact circuit, through the library's checks and its evaluation."""

import struct
import zlib
from copy import deepcopy

from fuzz.circuits import SYSTEMS, check_verdict, loaded, prover_of, saved

from pysupraseal import Circuit, CircuitError, Witness
from pysupraseal._circuit.compact import MAGIC, _Entry, _offsets

_ENTRY = struct.Struct("<6Q")


def seeds():
    return [saved(system.circuit()) for system in SYSTEMS]


def accepts(data):
    if not (data.startswith(MAGIC) and (mapped := loaded(_with_true_checksums(data)))):
        return False
    # In the mapping, ASan would not see a read that runs from one array into the next.
    circuit = Circuit._of(*deepcopy((mapped._variables, mapped._blocks)))
    witness = Witness([1] * circuit.witness_length)
    assert circuit.public_inputs(witness) == [1] * (circuit.input_count - 1)
    try:
        circuit._owner()
    except CircuitError:
        return False
    assert saved(loaded(saved(circuit))) == saved(circuit)
    with prover_of(circuit) as prover:
        check_verdict(prover, witness)
    return True


def _with_true_checksums(data):
    raw = bytearray(data.ljust(64, b"\0"))
    index, block_count = struct.unpack_from("<QQ", raw, 16)
    start = 64
    for at in range(index, min(index + block_count * _ENTRY.size, len(raw) - 47), _ENTRY.size):
        stop = start + _offsets(_Entry(*_ENTRY.unpack_from(raw, at)).layout())[-1]
        struct.pack_into("<Q", raw, at, zlib.crc32(raw[start:stop]))
        start = stop
    struct.pack_into("<I", raw, 12, zlib.crc32(raw[index:]))
    struct.pack_into("<I", raw, 60, zlib.crc32(raw[:60]))
    return bytes(raw)
