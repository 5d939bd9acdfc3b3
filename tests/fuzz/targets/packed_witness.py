"""The buffers of Witness.from_packed, through the library's checks and its evaluation."""

from contextlib import ExitStack
from functools import cache

import numpy as np
from fuzz.circuits import check_verdict, prover_of
from fuzz.harness import joined, parts_of

from pysupraseal import MODULUS, AssignmentError, Witness
from support.systems import System, random_system

_BUFFERS = ("inputs", "ones", "others", "other_values")
_VALUES = random_system(1, rows=0, inputs=3, aux=70).values
# A sum that most changes break, which spares the MSMs. Only where a circuit uses every variable do
# the buffers reach the library as they are.
_SYSTEMS = _PARTIAL, _FULL = [
    System(
        [([(x, 1) for x in used], [(0, 1)], [(0, sum(_VALUES[x] for x in used) % MODULUS)])],
        3,
        _VALUES,
    )
    for used in (range(5, len(_VALUES)), range(len(_VALUES)))
]
_OPEN_PROVERS = ExitStack()


@cache
def _prover(number):
    return _OPEN_PROVERS.enter_context(prover_of(_SYSTEMS[number].circuit()))


def seeds():
    whole = _PARTIAL.witness()._packed
    return [
        joined([bytes([number, packed.aux_count]), *(getattr(packed, name) for name in _BUFFERS)])
        for number, packed in [(0, whole), (1, whole), (1, _FULL.circuit()._fit(_FULL.witness()))]
    ]


def accepts(data):
    head, *buffers = parts_of(data, 1 + len(_BUFFERS))
    number, aux_count = int.from_bytes(head[:1]) % 2, int.from_bytes(head[1:], "little") % 2**32
    copies = (np.frombuffer(buffer, np.uint8).copy() for buffer in buffers)  # with ASan's borders
    try:
        witness = Witness.from_packed(
            aux_count=aux_count, **dict(zip(_BUFFERS, copies, strict=True))
        )
        check_verdict(_prover(number), witness)
    except AssignmentError:
        return False
    return True
