"""Satisfied constraint systems in Python integers, and what the library must make of them."""

import random
from dataclasses import dataclass, replace

from py_arkworks_bls12381 import G1Point, G2Point

from pysupraseal import MODULUS
from pysupraseal._core.points import scalar, to_file
from pysupraseal._core.scalars import root_of_unity
from support.systems import evaluate


@dataclass(frozen=True)
class System:
    """A row is three lists of (column, coefficient). The rows for the inputs are among them."""

    inputs: list
    aux: list
    rows: list

    def vectors(self):
        values = self.inputs + self.aux
        return [[evaluate(row[matrix], values) for row in self.rows] for matrix in range(3)]

    def first_failure(self):
        triples = enumerate(zip(*self.vectors(), strict=True))
        return next(row for row, (a, b, c) in triples if a * b % MODULUS != c)

    def dense(self, matrix):
        used = {column for row in self.rows for column, factor in row[matrix] if factor}
        return [column in used for column in range(len(self.inputs) + len(self.aux))]

    def with_aux(self, index, value):
        aux = list(self.aux)
        aux[index] = value
        return replace(self, aux=aux)


def with_input_rows(inputs, aux, rows):
    return System(inputs, aux, rows + [([(column, 1)], [], []) for column in range(len(inputs))])


def random_system(lengths, *, inputs=3, aux=150, wide=0.2, seed=0):
    """Rows with these numbers of terms in A, B and C. Any value does for the last aux variable."""
    chance = random.Random(seed)

    def value():
        return chance.randrange(MODULUS) if chance.random() < wide else chance.randrange(2)

    def term():
        column = chance.randrange(inputs + aux - 1)
        factor = chance.choice((1, 2 ** chance.randrange(254), chance.randrange(MODULUS)))
        return column, (-1) ** column * factor % MODULUS  # one sign for a column, so none cancel

    def terms(count):
        return [term() for _ in range(count)]

    values = [1] + [value() for _ in range(inputs + aux - 1)]
    rows = []
    for in_a, in_b, in_c in lengths:
        a, b, c = terms(in_a), terms(in_b), terms(in_c - 1)
        shortfall = (evaluate(a, values) * evaluate(b, values) - evaluate(c, values)) % MODULUS
        rows.append((a, b, [*c, (0, shortfall)] if in_c or shortfall else []))
    used = {column for row in rows for side in row for column, _ in side}
    unused = [(column, 1) for column in range(inputs, inputs + aux) if column not in used]
    return with_input_rows(values[:inputs], values[inputs:], [*rows, (unused, [], [])])


def local_system(aux, seed=0):
    """As in a WindowPoSt, most values are wide, and a row uses only variables near its own."""
    chance, values, rows = random.Random(seed), [1, 5 + seed, 7], []
    for column in range(3, 3 + aux):
        if column % 8 == 0:
            values.append(chance.randrange(2))
            rows.append(([(column, 1)], [(column, 1)], [(column, 1)]))
        else:
            a = [(near, 3) for near in range(max(column - 1 - column % 40, 0), column)]
            b = [(1, 1), (column - 1, 2**200 + column)]  # so that no rows repeat
            values.append(evaluate(a, values) * evaluate(b, values) % MODULUS)
            rows.append((a, b, [(column, 1)]))
    return with_input_rows(values[:3], values[3:], rows)


def bit_system(aux, seed=0, inputs=3):
    """As in a PoRep, nearly all values are bits. The seed changes the witness and not the rows."""
    chance, rows, minus_one = random.Random(seed), [], MODULUS - 1
    values = [1, *(chance.randrange(MODULUS) for _ in range(inputs - 1))]
    for column in range(inputs, inputs + aux):
        place = (column - inputs) % 32
        if place == 31:
            a = [(column - 1 - back, 2 ** (9 * back)) for back in range(28)]
            b = [(column % inputs, column)]  # so that no rows repeat
            values.append(evaluate(a, values) * evaluate(b, values) % MODULUS)
            rows.append((a, b, [(column, 1)]))
        elif place % 3 == 2:
            left, right = column - 1, column - 2
            values.append(values[left] ^ values[right])
            rows.append(([(left, 2)], [(right, 1)], [(left, 1), (right, 1), (column, minus_one)]))
        else:
            values.append(chance.randrange(2))
            rows.append(([(0, 1), (column, minus_one)], [(column, 1)], []))
    return with_input_rows(values[:inputs], values[inputs:], rows)


def repeating_system(turns, turn_rows=47, seed=0, shared=2):
    """As in a PoRep, each turn has an input of its own, and reads `shared` values that all do.

    It also reads the end of the turn before. The seed changes the witness and not the rows.
    """
    chance, inputs, rows = random.Random(seed), 2 + turns, []
    values = [1, *(chance.randrange(MODULUS) for _ in range(inputs + shared))]
    rows += [([(column, 9)], [], []) for column in range(inputs, len(values))]
    for turn in range(turns):
        pattern, first = random.Random(turn_rows), len(values)
        for column in range(first, first + turn_rows):
            known = [0, 1, 2 + turn, *range(inputs, inputs + shared), *range(first - 1, column)]
            a, b = (
                [(pattern.choice(known), pattern.randrange(1, 9)) for _ in range(count)]
                for count in (pattern.choice((1, 2, 3, 40)), pattern.choice((1, 1, 1, 35)))
            )
            if column == first + 5:
                values.append(chance.randrange(2))
                rows.append(([(0, 1), (column, MODULUS - 1)], [(column, 1)], []))
            else:
                values.append(evaluate(a, values) * evaluate(b, values) % MODULUS)
                rows.append((a, b, [(column, 1)]))
    return with_input_rows(values[:inputs], values[inputs:], rows)


def short_rows(count, seed=0):
    chance = random.Random(seed)
    return [tuple(chance.randrange(4) for _ in range(3)) for _ in range(count)]


def parameters(system, tau, alpha, beta, gamma, delta):
    """The .params file for these secrets, straight from the definition."""
    domain, inputs = 1 << (len(system.rows) - 1).bit_length(), len(system.inputs)
    root, vanishing = root_of_unity(domain), pow(tau, domain, MODULUS) - 1
    u, v, w = columns = [[0] * (inputs + len(system.aux)) for _ in range(3)]
    for index, row in enumerate(system.rows):
        point = pow(root, index, MODULUS)
        weight = vanishing * point * pow(domain * (tau - point), -1, MODULUS) % MODULUS
        for sums, terms in zip(columns, row, strict=True):
            for column, factor in terms:
                sums[column] = (sums[column] + factor * weight) % MODULUS
    mixed = [beta * x + alpha * y + z for x, y, z in zip(u, v, w, strict=True)]

    def points(group, logs):
        return b"".join(to_file(group() * scalar(log)) for log in logs)

    def section(group, logs, divisor=1):
        kept = [log * pow(divisor, -1, MODULUS) for log in logs if log]
        return len(kept).to_bytes(4, "big") + points(group, kept)

    h = [pow(tau, power, MODULUS) * vanishing for power in range(domain - 1)]
    return b"".join(
        (
            points(G1Point, [alpha, beta]) + points(G2Point, [beta, gamma]),
            points(G1Point, [delta]) + points(G2Point, [delta]),
            section(G1Point, mixed[:inputs], gamma),
            section(G1Point, h, delta),
            section(G1Point, mixed[inputs:], delta),
            section(G1Point, u),
            section(G1Point, v),
            section(G2Point, v),
        )
    )
