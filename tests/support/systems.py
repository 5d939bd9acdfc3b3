"""Constraint systems in plain integers: what a Circuit should hold, and other programs' files."""

import struct
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, pairwise
from random import Random

import numpy as np

from pysupraseal import MODULUS, Assignment, Circuit, Witness, from_scalars, to_scalars
from pysupraseal._core.layout import Density, as_flags

BN254 = 21888242871839275222246405745257275088548364400416034343698204186575808495617


@dataclass
class System:
    """Each row is three lists of (variable, coefficient)."""

    rows: list
    input_count: int
    values: list

    @property
    def counts(self):
        return {"input_count": self.input_count, "aux_count": len(self.values) - self.input_count}

    def circuit(self):
        return Circuit.from_rows(self.rows, **self.counts)

    def witness(self):
        return Witness(self.values)

    def with_input_rows(self):
        return self.rows + [([(x, 1)], [], []) for x in range(self.input_count)]

    def expected(self):
        """What `contents` should give, and the values of the variables that stay."""
        rows = [list(map(_merged, row)) for row in self.with_input_rows()]
        kept = sorted({x for row in rows for side in row for x in side})
        columns = {x: column for column, x in enumerate(kept)}
        in_a, in_b = ({x for row in rows for x in row[side]} for side in (0, 1))
        inputs, aux = kept[: self.input_count], kept[self.input_count :]
        return {
            "rows": [[{columns[x]: k for x, k in side.items()} for side in row] for row in rows],
            "kept": [x in columns for x in range(self.input_count, len(self.values))],
            "a_aux": [x in in_a for x in aux],
            "b_input": [x in in_b for x in inputs],
            "b_aux": [x in in_b for x in aux],
        }, [self.values[x] for x in kept]

    def assignment(self):
        held, values = self.expected()
        sides = zip(*held["rows"], strict=True)
        a, b, c = (to_scalars(evaluate(each.items(), values) for each in side) for side in sides)
        return Assignment(
            a=a,
            b=b,
            c=c,
            inputs=to_scalars(values[: self.input_count]),
            aux=to_scalars(values[self.input_count :]),
            **{
                f"{name}_density": np.array(held[name], bool)
                for name in ("a_aux", "b_input", "b_aux")
            },
        )

    def r1cs_sections(self, prime=MODULUS):
        wires, public = len(self.values), self.input_count - 1
        counts = wires, public // 2, public - public // 2, 0, wires, len(self.rows)
        body = b"".join(
            struct.pack("<I", len(side))
            + b"".join(struct.pack("<I", x) + _plain(k) for x, k in side)
            for row in self.rows
            for side in row
        )
        labels = np.arange(wires, dtype="<u8").tobytes()
        return [(1, _field(prime) + struct.pack("<4IQI", *counts)), (2, body), (3, labels)]

    def r1cs(self):
        return sectioned(b"r1cs", 1, self.r1cs_sections())

    def pce(self):
        rows = self.with_input_rows()
        matrices = [csr(side) for side in zip(*rows, strict=True)]
        terms = sum(len(columns) for _, columns, _ in matrices)
        raw = b"PCE\2" + struct.pack("<4IQ4x", 2, *self.counts.values(), len(rows), terms)
        for starts, columns, factors in matrices:
            raw += _counted(np.array(starts, "<u4")) + _counted(np.array(columns, "<u4"))
            raw += _counted(to_scalars(k % MODULUS for k in factors))
        in_a, in_b = (np.isin(range(len(self.values)), matrices[side][1]) for side in (0, 1))
        for flags in (in_a[self.input_count :], *np.split(in_b, [self.input_count])):
            words, *counts = Density.from_flags(flags)
            raw += _counted(words) + struct.pack("<QQ", *counts)
        return raw


def random_system(seed, rows=40, inputs=4, aux=90):
    """Satisfied, with repeated, cancelling and zero terms, empty sides, and unused variables."""
    random = Random(seed)

    def number():
        return random.choice([0, 1, 1, 2, MODULUS - 1, random.randrange(MODULUS)])

    def combination():
        terms = [(random.randrange(len(values)), number()) for _ in range(random.randrange(4))]
        return terms + [(x, random.choice([-k, k])) for x, k in terms if random.random() < 0.3]

    values = [1, *(number() for _ in range(inputs + aux - 1))]
    system = System([], inputs, values)
    for _ in range(rows):
        a, b, c = combination(), combination(), combination()
        missing = evaluate(a, values) * evaluate(b, values) - evaluate(c, values)
        system.rows.append((a, b, [*c, (0, missing % MODULUS)]))
    return system


def evaluate(terms, values):
    return sum(values[x] * k for x, k in terms) % MODULUS


def csr(side):
    terms = [term for row in side for term in row]
    return list(accumulate(map(len, side), initial=0)), [x for x, _ in terms], [k for _, k in terms]


def sectioned(magic, version, sections):
    parts = (struct.pack("<IQ", kind, len(body)) + body for kind, body in sections)
    return magic + struct.pack("<II", version, len(sections)) + b"".join(parts)


def wtns(values, prime=MODULUS):
    body = b"".join(value.to_bytes(32, "little") for value in values)
    return sectioned(b"wtns", 2, [(1, _field(prime) + struct.pack("<I", len(values))), (2, body)])


def rows_of(circuit):
    """As a System has them."""
    for block in circuit._blocks:
        table, sides = from_scalars(block.coefficients), []
        for ends, columns, ids in block.matrices:
            terms = list(zip(columns.tolist(), (table[i] for i in ids), strict=True))
            sides.append([terms[start:stop] for start, stop in pairwise([0, *ends])])
        yield from zip(*sides, strict=True)


def contents(circuit):
    """Everything that the library is given."""
    rows = [list(map(dict, row)) for row in rows_of(circuit)]
    bitmaps = circuit._variables._asdict().items()
    return {"rows": rows} | {name: as_flags(*bitmap[:2]).tolist() for name, bitmap in bitmaps}


def unpacked(packed):
    ones, others = (as_flags(words, packed.aux_count) for words in (packed.ones, packed.others))
    rest = iter(from_scalars(packed.other_values))
    aux = [next(rest) if other else int(one) for one, other in zip(ones, others, strict=True)]
    assert next(rest, None) is None
    return from_scalars(packed.inputs) + aux


def _merged(terms):
    sums = Counter()
    for x, k in terms:
        sums[x] += k
    return {x: k % MODULUS for x, k in sums.items() if k % MODULUS}


def _plain(value):
    return (value % MODULUS).to_bytes(32, "little")


def _field(prime):
    return struct.pack("<I", 32) + prime.to_bytes(32, "little")


def _counted(array):
    return struct.pack("<Q", len(array)) + array.tobytes()
