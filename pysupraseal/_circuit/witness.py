"""The values of a circuit's variables."""

from collections.abc import Iterable
from typing import Any, Self, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from pysupraseal._circuit.circom import read_wtns
from pysupraseal._circuit.counts import as_count
from pysupraseal._circuit.packed import Packed
from pysupraseal._circuit.reader import opened
from pysupraseal._core.file_kinds import FileKind, naming_mistakes
from pysupraseal._core.layout import AnyBuffer, Limbs, as_scalars
from pysupraseal._core.scalars import is_natural_array, plain_limbs
from pysupraseal._system.files import AnyPath
from pysupraseal.errors import ArgumentError, AssignmentError

_CHUNK = 1 << 20  # values


class Witness:
    """A value for every variable: the constant one, the public inputs, then the private values.

    `values` are integers, or an (n, 4) array of scalars. Each 0 or 1 is kept in two bits.
    """

    __slots__ = ("_packed",)

    def __init__(self, values: Iterable[SupportsIndex] | NDArray[Any]) -> None:
        if isinstance(values, np.ndarray) and values.ndim > 1:
            self._packed = Packed.from_chunks([as_scalars("values", values)], montgomery=True)
            return
        try:
            self._packed = Packed.from_chunks(_plain_chunks(values), montgomery=False)
        except ArgumentError as error:
            raise AssignmentError(str(error)) from None

    @classmethod
    def load(cls, path: AnyPath) -> Self:
        """Reads circom's .wtns file."""
        with (
            naming_mistakes(path, AssignmentError, FileKind.WTNS),
            opened(path, AssignmentError) as reader,
        ):
            return cls._of(Packed.from_chunks(read_wtns(reader, _CHUNK), montgomery=False))

    @classmethod
    def from_packed(
        cls,
        *,
        inputs: AnyBuffer,
        aux_count: int,
        ones: AnyBuffer,
        others: AnyBuffer,
        other_values: AnyBuffer,
    ) -> Self:
        """Views the caller's buffers. `inputs` are scalars, and begin with the constant one.

        Aux value i is 1 if bit i of `ones` is set, the next scalar of `other_values` if bit i of
        `others` is set, and otherwise 0.
        """
        count = as_count("aux_count", aux_count)
        packed = Packed.viewing(inputs, count, ones, others, other_values)
        packed.check()
        return cls._of(packed)

    @classmethod
    def _of(cls, packed: Packed) -> Self:
        witness = cls.__new__(cls)
        witness._packed = packed
        return witness

    def __len__(self) -> int:
        return len(self._packed.inputs) + self._packed.aux_count

    def __repr__(self) -> str:
        return f"<Witness of {len(self)} values>"


def packed_of(witness: Witness) -> Packed:
    return witness._packed


def unchecked_witness(packed: Packed) -> Witness:
    """For arrays of our own making. The library checks them before a proof."""
    return Witness._of(packed)


def _plain_chunks(values: Iterable[SupportsIndex]) -> Iterable[Limbs]:
    if is_natural_array(values):  # which may be 32 times smaller than its limbs
        return (plain_limbs(values[at : at + _CHUNK]) for at in range(0, len(values), _CHUNK))
    return [plain_limbs(values)]
