"""A witness in the layout of g16_witness."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from pysupraseal._circuit.variables import Variables
from pysupraseal._core.assignment import public_inputs
from pysupraseal._core.layout import (
    SCALAR_BYTES,
    AnyBuffer,
    Density,
    Limbs,
    as_bitmap,
    as_flags,
    as_scalars,
)
from pysupraseal._core.scalars import encode, to_montgomery, to_scalars
from pysupraseal._native import sparse
from pysupraseal.errors import AssignmentError


class Packed(NamedTuple):
    inputs: Limbs
    aux_count: int
    ones: Limbs
    others: Limbs
    other_values: Limbs

    @classmethod
    def viewing(
        cls, inputs: AnyBuffer, aux: int, ones: AnyBuffer, others: AnyBuffer, values: AnyBuffer
    ) -> Self:
        return cls(
            as_scalars("inputs", inputs),
            aux,
            as_bitmap("ones", ones, aux),
            as_bitmap("others", others, aux),
            as_scalars("other_values", values),
        )

    @classmethod
    def from_chunks(cls, chunks: Iterable[Limbs], *, montgomery: bool) -> Self:
        """Packs every value but the first as aux. Only a circuit knows how many are inputs."""
        one = encode(1) if montgomery else (1).to_bytes(SCALAR_BYTES, "little")
        ones, others, values, done = [], [], [], 0
        for chunk in chunks:
            if (index := sparse.first_unreduced(chunk)) is not None:
                raise AssignmentError(f"value {done + index} is not below the modulus")
            is_one, is_other = sparse.classify(chunk, one)
            ones.append(is_one)
            others.append(is_other)
            values.append(chunk[is_other] if montgomery else to_montgomery(chunk[is_other]))
            done += len(chunk)
        if not (done and ones[0][0]):
            raise AssignmentError("a witness must begin with the constant one")
        bitmaps = (Density.from_flags(np.concatenate(each)[1:]).words for each in (ones, others))
        return cls(to_scalars([1]), done - 1, next(bitmaps), next(bitmaps), np.concatenate(values))

    @property
    def public_inputs(self) -> list[int]:
        return public_inputs(self.inputs)

    def check(self) -> None:
        marked = Density.from_words(self.others, self.aux_count).set_bits
        if marked != len(self.other_values):
            raise AssignmentError(
                f"others has {marked} bits set, and there are {len(self.other_values)} other_values"
            )
        if both := Density.from_words(self.ones & self.others, self.aux_count).set_bits:
            raise AssignmentError(f"ones and others both have the bits of {both} values set")

    def check_values(self) -> None:
        """What the library checks before a proof."""
        self.check()
        for name in ("inputs", "other_values"):
            if (index := sparse.first_unreduced(getattr(self, name))) is not None:
                raise AssignmentError(f"{name}[{index}] is not below the modulus")
        if self.inputs[:1].tobytes() != encode(1):
            raise AssignmentError("inputs[0] is not the constant one")

    def fitted(self, variables: Variables) -> Self:
        """With the circuit's inputs apart and its unused values gone. Copies only if it must."""
        length, inputs = len(self.inputs) + self.aux_count, variables.input_count
        if length != variables.witness_length:
            raise AssignmentError(
                f"the witness has {length} values, and the circuit takes "
                f"{variables.witness_length}, counting the constant one"
            )
        if (len(self.inputs), self.aux_count) == (inputs, variables.aux_count):
            return self
        if len(self.inputs) not in (1, inputs):
            raise AssignmentError(
                f"the witness has {len(self.inputs)} inputs, and the circuit has {inputs}"
            )
        self.check()
        moved = inputs - len(self.inputs)
        ones, others = (as_flags(words, self.aux_count) for words in (self.ones, self.others))
        taken = np.count_nonzero(others[:moved])
        more_inputs = to_scalars(ones[:moved])
        more_inputs[others[:moved]] = self.other_values[:taken]
        ones, others, values = ones[moved:], others[moved:], self.other_values[taken:]
        if variables.aux_count < variables.kept.bits:
            kept = as_flags(variables.kept.words, variables.kept.bits)
            ones, others, values = ones[kept], others[kept], values[kept[others]]
        return type(self)(
            np.concatenate([self.inputs, more_inputs]),
            variables.aux_count,
            Density.from_flags(ones).words,
            Density.from_flags(others).words,
            values,
        )
