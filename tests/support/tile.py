"""A satisfied piece of circuit with exactly the counts that are asked for.

Its variables are bits, then a chain of full-width values as an algebraic hash has. A row over bits
takes its terms at random, and one more term in C makes it hold.
"""

from collections.abc import Iterator
from itertools import cycle, islice
from random import Random
from typing import NamedTuple

import numpy as np

from pysupraseal._circuit.rows import Row, row_blocks
from pysupraseal._core.scalars import MODULUS

_ONE = 0
_ROWS_FOR_EACH_SUM = 1000  # one row packs bits into a number, with hundreds of terms
_SUM_TERMS = 100, 250
_SMALL_FACTORS = (1, 1, 1, -1, -1, 2)
_MIXING = [pow(3, 1000 + index, MODULUS) for index in range(128)]
_CHAIN_TERMS = 2, 1, 1


class Counts(NamedTuple):
    """Differences stand for the counts that are nearly equal, so that rounding keeps their sign."""

    rows: int
    aux: int
    a_terms: int
    b_terms_over_rows: int
    c_terms: int
    absent_from_a: int
    present_in_b: int
    wide: int


def _mixing(link: int) -> tuple[int, int]:
    return _MIXING[link % len(_MIXING)], _MIXING[(link + 1) % len(_MIXING)]


def chain_values(count: int, random: Random) -> list[int]:
    """Each value from the third on follows from the two before it."""
    values = [random.randrange(2, MODULUS) for _ in range(2)]
    for link in range(count - 2):
        (first, second), (x, y) = _mixing(link), values[-2:]
        values.append((first * x + second * y) * y % MODULUS)
    return values


class Tile:
    """Its columns are the constant one, and those from `first_column` on."""

    def __init__(self, counts: Counts, first_column: int) -> None:
        self.counts, self._random = counts, Random(0)
        self._columns = range(first_column, first_column + counts.aux - counts.wide)
        bits = [self._random.getrandbits(1) for _ in self._columns]
        self._values = {_ONE: 1, **dict(zip(self._columns, bits, strict=True))}
        # The bits of a packed witness: ones, and others.
        self.flags = np.zeros((2, counts.aux), np.bool_)
        self.flags[0, : len(bits)], self.flags[1, len(bits) :] = bits, True
        rows = [*self._bit_rows(), *self._chain_rows()]
        (self.block,) = row_blocks(rows, first_column + counts.aux)

    def _chain_rows(self) -> Iterator[Row]:
        for link in range(self.counts.wide - 2):
            x, (first, second) = self._columns.stop + link, _mixing(link)
            yield {x: first, x + 1: second}, {x + 1: 1}, {x + 2: 1}

    def _bit_rows(self) -> Iterator[Row]:
        counts, links = self.counts, self.counts.wide - 2
        rows = counts.rows - links
        sums = [self._random.randint(*_SUM_TERMS) for _ in range(rows // _ROWS_FOR_EACH_SUM or 1)]
        totals = counts.a_terms, counts.rows + counts.b_terms_over_rows, counts.c_terms
        lengths = [
            long + self._short_lengths(rows - len(sums), total - links * each - sum(long))
            for total, each, long in zip(
                totals, _CHAIN_TERMS, (sums, [1] * len(sums), sums), strict=True
            )
        ]
        shapes = list(zip(*lengths, strict=True))
        self._random.shuffle(shapes)

        # The chain's last value is absent from A, and its first and last from B.
        in_a = self._rounds(len(self._columns) - (counts.absent_from_a - 1))
        in_b = self._rounds(counts.present_in_b - links)
        in_c = self._rounds(len(self._columns))
        by_value = [cycle([x for x in self._columns if self._values[x] == bit]) for bit in (0, 1)]
        for a_terms, b_terms, c_terms in shapes:
            a, c = self._combination(in_a, a_terms), self._combination(in_c, c_terms - 1)
            b = {_ONE: 1} if a_terms >= _SUM_TERMS[0] else self._combination(in_b, b_terms)
            missing = (self._evaluate(a) * self._evaluate(b) - self._evaluate(c)) % MODULUS
            c[next(x for x in by_value[missing != 0] if x not in c)] = missing or -1
            yield a, b, c

    def _short_lengths(self, rows: int, terms: int) -> list[int]:
        """From one to three each."""
        lengths = [1] * rows
        for slot in self._random.sample(range(2 * rows), terms - rows):
            lengths[slot // 2] += 1
        return lengths

    def _rounds(self, count: int) -> Iterator[int]:
        """So many of the bits, over and over, so that each is used."""
        return cycle(self._random.sample(self._columns, count))

    def _combination(self, columns: Iterator[int], terms: int) -> dict[int, int]:
        if terms > 3:
            return {x: 1 << place for place, x in enumerate(islice(columns, terms))}
        return {x: self._random.choice(_SMALL_FACTORS) for x in islice(columns, terms)}

    def _evaluate(self, combination: dict[int, int]) -> int:
        return sum(self._values[x] * factor for x, factor in combination.items())
