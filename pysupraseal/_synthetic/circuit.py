"""Parameter files whose discrete logarithms are known."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from py_arkworks_bls12381 import G1Point, G2Point

from pysupraseal._core.layout import Density
from pysupraseal._core.params import Progress
from pysupraseal._core.points import G1_BYTES, G2_BYTES, GeneratorTable, to_file
from pysupraseal._core.scalars import MODULUS, root_of_unity
from pysupraseal._core.verifier import KEY_BYTES, KEY_POINTS
from pysupraseal._synthetic.shapes import Shape

PERIOD = 10177  # a prime factor of MODULUS - 1
TAU = root_of_unity(PERIOD)
OFFSETS = {"ic": 11, "h": 1000, "l": 3000, "a": 5000, "b": 7000}
ALPHA, BETA, GAMMA, DELTA = (pow(5, 1000 + i, MODULUS) for i in range(4))

_POINT_BYTES: dict[type, int] = {G1Point: G1_BYTES, G2Point: G2_BYTES}


@cache
def _generator(group: type) -> GeneratorTable[Any]:
    return GeneratorTable[Any](group)


@cache
def _point(group: type, exponent: int) -> bytes:
    """Made on demand, so that a small file does not pay for the whole period."""
    return to_file(_generator(group).times(pow(TAU, exponent, MODULUS)))


class Circuit:
    """The query densities of one shape, and the parameter file that fits them."""

    def __init__(self, shape: Shape) -> None:
        rng = np.random.default_rng(shape.aux)
        self.shape = shape
        self.a_aux = Density.from_flags(rng.random(shape.aux, np.float32) < shape.a_density)
        self.b_aux = Density.from_flags(rng.random(shape.aux, np.float32) < shape.b_density)
        self.b_input = Density.from_flags(np.arange(shape.inputs) % 3 == 0)

    def _sections(self) -> list[tuple[str, type, int]]:
        shape, b_count = self.shape, self.b_input.set_bits + self.b_aux.set_bits
        return [
            ("ic", G1Point, shape.inputs),
            ("h", G1Point, shape.domain - 1),
            ("l", G1Point, shape.aux),
            ("a", G1Point, shape.inputs + self.a_aux.set_bits),
            ("b", G1Point, b_count),
            ("b", G2Point, b_count),
        ]

    @property
    def params_bytes(self) -> int:
        return KEY_BYTES + sum(4 + n * _POINT_BYTES[group] for _, group, n in self._sections())

    def write_params(self, path: Path, progress: Progress | None = None) -> None:
        """Overwrites `path` in place."""
        logs = {"alpha": ALPHA, "beta": BETA, "gamma": GAMMA, "delta": DELTA}
        with path.open("wb") as file:
            for name, group in KEY_POINTS:
                file.write(to_file(_generator(group).times(logs[name])))
            for query, group, count in self._sections():
                file.write(count.to_bytes(4, "big"))
                exponents = range(OFFSETS[query], OFFSETS[query] + min(count, PERIOD))
                cycle = b"".join(_point(group, exponent % PERIOD) for exponent in exponents)
                for done in range(0, count, PERIOD):
                    file.write(cycle[: (count - done) * _POINT_BYTES[group]])
                    if progress:
                        progress(file.tell(), self.params_bytes)
