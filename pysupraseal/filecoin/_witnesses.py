"""Has a worker make a partition's witness, and maps the memory that it was made in."""

import ctypes
import mmap
import os
import weakref

import numpy as np

from pysupraseal._circuit.packed import Packed
from pysupraseal._circuit.witness import Witness, unchecked_witness
from pysupraseal._core.layout import SCALAR_BYTES
from pysupraseal.errors import InternalError
from pysupraseal.filecoin._kind import Kind
from pysupraseal.filecoin._payloads import RequestError
from pysupraseal.filecoin._worker import Bytes, Cancelled
from pysupraseal.filecoin._workers import borrow

# Python's mmap holds a descriptor for each mapping, and a program may keep thousands of witnesses.
_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.restype = ctypes.c_ssize_t
_libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long]
_libc.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]


def make_witness(kind: Kind, partition: bytes, cancelled: Cancelled) -> Witness:
    with borrow(kind) as worker:
        command = {"command": "witness"}
        counts = worker.call(command, [partition], cancelled=cancelled, failure=RequestError).head
        descriptor = worker.take_file()
    try:
        memory = _mapped(descriptor)
    finally:
        os.close(descriptor)
    other_values, inputs, bitmaps = np.split(
        memory, np.cumsum([counts["others"], counts["inputs"]]) * SCALAR_BYTES
    )
    ones, others = np.split(bitmaps, 2)
    return unchecked_witness(Packed.viewing(inputs, counts["aux"], ones, others, other_values))


def _mapped(descriptor: int) -> Bytes:
    size = os.fstat(descriptor).st_size
    flags = mmap.MAP_SHARED | mmap.MAP_POPULATE
    address = _libc.mmap(None, size, mmap.PROT_READ, flags, descriptor, 0)
    if address == -1:
        reason = os.strerror(ctypes.get_errno())
        raise InternalError(f"cannot map a witness of {size} bytes: {reason}")
    memory = (ctypes.c_uint8 * size).from_address(address)
    weakref.finalize(memory, _libc.munmap, address, size).atexit = False
    return np.frombuffer(memoryview(memory).toreadonly(), np.uint8)
