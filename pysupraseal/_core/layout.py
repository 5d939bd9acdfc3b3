"""Views a caller's buffers in the ABI's layout, without copying them."""

from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pysupraseal.errors import AssignmentError

if TYPE_CHECKING:
    from typing_extensions import Buffer

SCALAR_BYTES = 32
SCALAR = np.dtype(("<u8", 4))  # an array of n has the shape (n, 4)

Limbs: TypeAlias = NDArray[np.uint64]
AnyBuffer: TypeAlias = "Buffer | NDArray[Any]"

_RAW_TYPES = (np.dtype("<u8"), np.dtype("u1"), np.dtype("S1"))


def _as_array(name: str, buffer: AnyBuffer) -> NDArray[Any]:
    if isinstance(buffer, np.ndarray):
        return np.asarray(buffer)
    try:
        return np.asarray(memoryview(buffer))
    except (TypeError, ValueError) as error:
        raise AssignmentError(
            f"{name} is a {type(buffer).__name__}, not an array or a buffer; "
            "to_scalars converts integers"
        ) from error


def _as_words(name: str, array: NDArray[Any], unit_bytes: int) -> Limbs:
    if array.dtype not in _RAW_TYPES:
        raise AssignmentError(
            f"{name} holds {array.dtype}, not little-endian uint64 or bytes; "
            "to_scalars converts integers"
        )
    if not array.flags.c_contiguous:
        raise AssignmentError(f"{name} is not contiguous; numpy.ascontiguousarray copies it")
    if array.nbytes % unit_bytes:
        raise AssignmentError(f"{name} has {array.nbytes} bytes, not a multiple of {unit_bytes}")
    if not array.size:
        return np.empty(0, np.uint64)
    if array.ctypes.data % 8:
        raise AssignmentError(f"{name} is not aligned to 8 bytes")
    return array.reshape(-1).view(np.uint64)


def as_scalars(name: str, buffer: AnyBuffer) -> Limbs:
    """An (n, 4) view."""
    array = _as_array(name, buffer)
    words = _as_words(name, array, SCALAR_BYTES)
    if array.ndim > 2 or (array.ndim == 2 and array.shape[1] * array.itemsize != SCALAR_BYTES):
        raise AssignmentError(f"{name} has shape {array.shape}; each row must be one scalar")
    return words.reshape(-1, 4)


def as_bitmap(name: str, buffer: AnyBuffer, bits: int) -> Limbs:
    """A view of 64-bit words. An array of booleans is packed instead."""
    array = _as_array(name, buffer)
    if array.dtype == np.bool_:
        if array.shape != (bits,):
            raise AssignmentError(f"{name} has shape {array.shape}, and there are {bits} variables")
        return Density.from_flags(array).words
    words, needed = _as_words(name, array, 8), -(-bits // 64)
    if len(words) != needed:
        raise AssignmentError(f"{name} has {len(words)} words, and {bits} variables need {needed}")
    return words


def as_flags(words: Limbs, bits: int) -> NDArray[np.bool_]:
    return np.unpackbits(words.view(np.uint8), count=bits, bitorder="little").view(np.bool_)


class Density(NamedTuple):
    """The fields of a g16_density."""

    words: Limbs
    bits: int
    set_bits: int

    @classmethod
    def from_words(cls, words: Limbs, bits: int) -> Self:
        whole, rest = divmod(bits, 64)
        tail = int(words[whole]) % (1 << rest) if rest else 0
        return cls(words, bits, int(np.bitwise_count(words[:whole]).sum()) + tail.bit_count())

    @classmethod
    def from_flags(cls, flags: NDArray[np.bool_]) -> Self:
        packed = np.packbits(flags, bitorder="little")
        return cls.from_words(np.pad(packed, (0, -len(packed) % 8)).view(np.uint64), len(flags))
