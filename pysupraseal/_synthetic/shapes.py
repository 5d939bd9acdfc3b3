"""The sizes of circuits."""

from dataclasses import dataclass, replace
from typing import Self


@dataclass(frozen=True)
class Shape:
    constraints: int
    inputs: int
    aux: int
    a_density: float = 0.9
    b_density: float = 0.4
    wide: float = 0.1  # the share of witness values that are neither 0 nor 1

    @property
    def domain(self) -> int:
        return 1 << (self.constraints - 1).bit_length()

    def shrunk(self, halvings: int) -> Self:
        return replace(
            self,
            constraints=self.constraints >> halvings,
            inputs=max(2, self.inputs >> halvings),
            aux=self.aux >> halvings,
        )


# One partition of each Filecoin proof, for 32 GiB sectors unless named. PoRep's sizes and densities
# are those that Curio publishes. The others' aux counts and densities are estimated from file
# sizes, and every share of wide values from gadget counts.
SHAPES = {
    "porep": Shape(130_278_869, 328, 130_169_893, 0.9968, 0.2544, 0.013),
    "snap": Shape(81_049_504, 5, 81_000_000, 0.9968, 0.3, 0.011),
    "window-post": Shape(125_305_057, 25_840, 125_000_000, 0.8, 0.74, 0.99),
    "window-post-64": Shape(129_913_201, 25_301, 129_600_000, 0.8, 0.74, 0.99),
    "winning-post": Shape(370_723, 133, 370_000, 0.8, 0.74, 0.99),
}
