"""cuzk's PCE file."""

from itertools import pairwise

from fuzz.circuits import SYSTEMS, Integers, check_holds, loaded

from pysupraseal import MODULUS
from pysupraseal._circuit.pce import MAGIC
from support.systems import System

_FROM_MONTGOMERY = pow(2**256, -1, MODULUS)


def seeds():
    return [system.pce() for system in SYSTEMS]


def accepts(data):
    if not (data.startswith(MAGIC) and (circuit := loaded(data))):
        return False
    file = Integers(data[8:])
    inputs, aux, _ = map(file.take, (4, 4, 16))
    rows = list(zip(*(_matrix(file) for _ in "abc"), strict=True))
    check_holds(circuit, System(rows[:-inputs], inputs, [1] * (inputs + aux)))
    return True


def _matrix(file):
    starts, columns, values = (
        [file.take(size) for _ in range(file.take(8))] for size in (4, 4, 32)
    )
    terms = [(x, k * _FROM_MONTGOMERY) for x, k in zip(columns, values, strict=True)]
    return [terms[start:stop] for start, stop in pairwise(starts)]
