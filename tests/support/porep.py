"""A satisfied circuit with the sizes of one partition of a 32 GiB PoRep, and its witnesses.

    porep = Porep(halvings=10)
    circuit = porep.circuit()
    proof = Prover(setup(circuit), circuit=circuit).prove(porep.witness(seed=1))

It is one tile repeated over different variables, and a last tile that makes the counts exact.
"""

from collections.abc import Iterator
from random import Random

import numpy as np

from pysupraseal._circuit import Circuit, Witness
from pysupraseal._circuit.assembly import Source
from pysupraseal._circuit.blocks import MOST_ROWS, Block, Matrix
from pysupraseal._core.scalars import MODULUS, to_scalars
from pysupraseal._synthetic.shapes import SHAPES
from pysupraseal.errors import ArgumentError
from support.tile import Counts, Tile, chain_values

# As Curio publishes them, with the inputs' rows.
TERMS = 309_405_051, 130_327_340, 282_656_500
A_AUX, B_AUX = 129_753_292, 33_112_281

MOST_HALVINGS = 17
_TILE_ROWS = 1 << 16


class Porep:
    def __init__(self, halvings: int = 0) -> None:
        if not 0 <= halvings <= MOST_HALVINGS:
            raise ArgumentError(f"the circuit can be halved from 0 to {MOST_HALVINGS} times")
        whole = SHAPES["porep"]
        self.shape = shape = whole.shrunk(halvings)
        total = Counts(
            rows=shape.constraints - shape.inputs,
            aux=shape.aux,
            a_terms=(TERMS[0] >> halvings) - shape.inputs,
            b_terms_over_rows=TERMS[1] - (whole.constraints - whole.inputs) >> halvings,
            c_terms=TERMS[2] >> halvings,
            absent_from_a=whole.aux - A_AUX >> halvings,
            present_in_b=B_AUX >> halvings,
            wide=round(shape.aux * shape.wide),
        )
        self._repeats = (total.rows - 1) // _TILE_ROWS
        each = Counts(*(count // (self._repeats + 1) for count in total))
        rest = Counts(*(x - self._repeats * y for x, y in zip(total, each, strict=True)))
        self._last = Tile(rest, shape.inputs)
        self._tile = Tile(each, shape.inputs) if self._repeats else self._last

    def circuit(self) -> Circuit:
        return Circuit._from_source(self.source())

    def source(self) -> Source:
        return Source(self.shape.inputs, self.shape.aux, self._blocks())

    def witness(self, seed: int = 0) -> Witness:
        """The seed decides the inputs and the wide values, which differ in every tile."""
        random, tiles = Random(seed), [self._tile] * self._repeats + [self._last]
        inputs = [1, *(random.randrange(MODULUS) for _ in range(1, self.shape.inputs))]
        wide = [x for tile in tiles for x in chain_values(tile.counts.wide, random)]
        ones, others = np.concatenate([tile.flags for tile in tiles], axis=1)
        return Witness.from_packed(
            inputs=to_scalars(inputs),
            aux_count=self.shape.aux,
            ones=ones,
            others=others,
            other_values=to_scalars(wide),
        )

    def _blocks(self) -> Iterator[Block]:
        together = MOST_ROWS // _TILE_ROWS
        for first in range(0, self._repeats, together):
            yield self._repeated(
                self._tile.block, range(first, min(first + together, self._repeats))
            )
        yield self._repeated(self._last.block, range(self._repeats, self._repeats + 1))

    def _repeated(self, block: Block, places: range) -> Block:
        steps = np.arange(len(places), dtype=np.uint32)[:, None]
        shifts = (steps + places.start) * self._tile.counts.aux
        matrices = (
            Matrix(
                (ends + steps * len(columns)).ravel(),
                (columns + shifts * (columns != 0)).ravel(),
                np.tile(ids, len(places)),
            )
            for ends, columns, ids in block.matrices
        )
        return block._replace(matrices=tuple(matrices))
