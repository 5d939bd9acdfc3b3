"""circom's .wtns."""

from fuzz.circuits import SYSTEMS, Integers, sections_of
from fuzz.harness import in_memory

from pysupraseal import AssignmentError, Witness
from support.systems import unpacked, wtns


def seeds():
    return [wtns(system.values) for system in SYSTEMS]


def accepts(data):
    try:
        with in_memory(data) as path:
            witness = Witness.load(path)
    except AssignmentError:
        return False
    body = Integers(sections_of(data)[2])
    assert unpacked(witness._packed) == [body.take(32) for _ in range(len(witness))]
    assert not body.read()
    return True
