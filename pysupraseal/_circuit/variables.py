"""Which of a witness's values a circuit uses, and where."""

from typing import NamedTuple

from pysupraseal._core.layout import Density


class Variables(NamedTuple):
    """`kept` has a bit for each aux value of a witness. The densities cover the kept ones."""

    kept: Density
    a_aux: Density
    b_input: Density
    b_aux: Density

    @property
    def input_count(self) -> int:
        return self.b_input.bits

    @property
    def aux_count(self) -> int:
        return self.kept.set_bits

    @property
    def witness_length(self) -> int:
        return self.input_count + self.kept.bits
