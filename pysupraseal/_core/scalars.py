"""Integers, and the scalars of the ABI: four 64-bit limbs in Montgomery form."""

import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex, TypeGuard

import numpy as np
from numpy.typing import NDArray

from pysupraseal._core.layout import SCALAR_BYTES, AnyBuffer, Limbs, as_scalars
from pysupraseal._native import fr
from pysupraseal.errors import ArgumentError

MODULUS = 0x73EDA753299D7D483339D80809A1D80553BDA402FFFE5BFEFFFFFFFF00000001

_RADIX_INVERSE = pow(1 << 256, -1, MODULUS)


def root_of_unity(order: int) -> int:
    """bellperson's, for an order that divides MODULUS - 1."""
    return pow(7, (MODULUS - 1) // order, MODULUS)


def encode(value: int) -> bytes:
    return ((value << 256) % MODULUS).to_bytes(SCALAR_BYTES, "little")


def decode(raw: bytes) -> int:
    return int.from_bytes(raw, "little") * _RADIX_INVERSE % MODULUS


def is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | bytearray)


def field_elements(name: str, values: Iterable[SupportsIndex]) -> list[int]:
    """Refuses what is out of range: reducing it would let two statements share one proof."""
    if not is_collection(values):
        raise ArgumentError(f"{name} must be a sequence of integers, not {type(values).__name__}")
    elements: list[int] = []
    for value in values:
        try:
            element = operator.index(value)
        except TypeError:
            raise ArgumentError(
                f"{name}[{len(elements)}] must be an integer, not {type(value).__name__}"
            ) from None
        if not 0 <= element < MODULUS:
            fault = "negative" if element < 0 else "not below the modulus"
            raise ArgumentError(f"{name}[{len(elements)}] is {fault}")
        elements.append(element)
    return elements


def is_natural_array(values: object) -> TypeGuard[NDArray[Any]]:
    return (
        isinstance(values, np.ndarray)
        and values.ndim == 1
        and values.dtype.kind in "biu"
        and bool(values.min(initial=0) >= 0)
    )


def plain_limbs(values: Iterable[SupportsIndex]) -> Limbs:
    """As to_scalars, but not in Montgomery form."""
    if is_natural_array(values):
        limbs = np.zeros((len(values), 4), np.uint64)
        limbs[:, 0] = values
        return limbs
    plain = (v.to_bytes(SCALAR_BYTES, "little") for v in field_elements("values", values))
    return as_scalars("values", bytearray().join(plain))


def to_montgomery(limbs: Limbs) -> Limbs:
    """Converts in place."""
    fr.scale(limbs, encode(1 << 256))
    return limbs


def to_scalars(values: Iterable[SupportsIndex]) -> Limbs:
    """An (n, 4) array of scalars from integers in the range 0 to MODULUS - 1."""
    return to_montgomery(plain_limbs(values))


def from_scalars(scalars: AnyBuffer) -> list[int]:
    """The integers that an array or buffer of scalars stands for."""
    raw = as_scalars("scalars", scalars).tobytes()
    stored = (
        int.from_bytes(raw[at : at + SCALAR_BYTES], "little")
        for at in range(0, len(raw), SCALAR_BYTES)
    )
    return [value * _RADIX_INVERSE % MODULUS for value in field_elements("scalars", stored)]
