"""Constraints that a caller holds as arrays in compressed sparse row form."""

import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pysupraseal._circuit.blocks import SIDES
from pysupraseal._circuit.csr import Csr
from pysupraseal._core.layout import SCALAR, SCALAR_BYTES, Limbs
from pysupraseal._core.scalars import MODULUS, to_montgomery
from pysupraseal.errors import CircuitError

Integers: TypeAlias = Sequence[SupportsIndex] | NDArray[Any]
CsrArrays: TypeAlias = tuple[Integers, Integers, Integers]

_MODULUS_LIMBS = np.frombuffer(MODULUS.to_bytes(SCALAR_BYTES, "little"), np.uint64)


def coefficient_bytes(value: SupportsIndex) -> bytes:
    """A plain integer in 32 bytes. Raises ValueError with the rest of a sentence about it."""
    try:
        number = operator.index(value)
    except TypeError:
        raise ValueError(f"is a {type(value).__name__}, not an integer") from None
    if abs(number) >= MODULUS:
        raise ValueError("is not between -MODULUS and MODULUS")
    return (number % MODULUS).to_bytes(SCALAR_BYTES, "little")


def as_matrices(sides: Sequence[CsrArrays]) -> tuple[list[Csr], int]:
    """Views of A, B and C, and their number of rows."""
    matrices, row_counts = zip(*map(_as_matrix, SIDES, sides), strict=True)
    if len(set(row_counts)) > 1:
        raise CircuitError("A, B and C have {}, {} and {} rows".format(*row_counts))
    return list(matrices), row_counts[0]


def _as_matrix(name: str, arrays: CsrArrays) -> tuple[Csr, int]:
    if not (isinstance(arrays, tuple | list) and len(arrays) == 3):
        raise CircuitError(f"{name} must be a tuple of row starts, columns and coefficients")
    starts = _indices(f"the row starts of {name}", arrays[0])
    columns, values = _indices(f"the columns of {name}", arrays[1]), _values(name, arrays[2])
    if not len(starts):
        raise CircuitError(f"{name} has no row starts; there is one more of them than of rows")
    if len(columns) != len(values):
        raise CircuitError(f"{name} has {len(columns)} columns and {len(values)} coefficients")
    matrix = Csr(
        starts.__getitem__, columns.__getitem__, lambda span: _scalars(values[span]), len(columns)
    )
    matrix.check_ends(name, len(starts) - 1)
    return matrix, len(starts) - 1


def _indices(what: str, given: Integers) -> NDArray[Any]:
    fault = CircuitError(f"{what} must be a flat array of integers from 0 to 2^32 - 1")
    try:
        array = np.asarray(given)
    except ValueError:
        raise fault from None
    if array.ndim != 1 or (
        array.size and (array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= 1 << 32)
    ):
        raise fault
    return array


def _values(name: str, given: Integers) -> NDArray[Any]:
    """Machine integers as they are, or else scalars."""
    if isinstance(given, np.ndarray):
        is_scalars = given.dtype == np.uint64 and given.shape[1:] == SCALAR.shape
        if is_scalars or (given.ndim == 1 and given.dtype.kind in "iu"):
            return given
    plain = bytearray()
    try:
        for value in given:
            plain += coefficient_bytes(value)
    except TypeError:
        raise CircuitError(f"the coefficients of {name} must be a sequence or an array") from None
    except ValueError as error:
        raise CircuitError(f"coefficient {len(plain) // SCALAR_BYTES} of {name} {error}") from None
    return to_montgomery(np.frombuffer(plain, SCALAR))


def _scalars(values: NDArray[Any]) -> Limbs:
    if values.ndim == 2:
        return np.require(values, requirements=["C", "A"])
    plain = np.zeros((len(values), 4), np.uint64)
    plain[values < 0] = _MODULUS_LIMBS
    # A negative value wraps around. The modulus's low limb is above 2^63, so nothing is borrowed.
    plain[:, 0] += values.astype(np.uint64)
    return to_montgomery(plain)
