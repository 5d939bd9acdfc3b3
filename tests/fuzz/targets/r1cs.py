"""circom's .r1cs."""

from fuzz.circuits import SYSTEMS, Integers, check_holds, loaded, sections_of

from pysupraseal._circuit.circom import R1CS_MAGIC
from support.systems import System


def seeds():
    return [system.r1cs() for system in SYSTEMS]


def accepts(data):
    if not (data.startswith(R1CS_MAGIC) and (circuit := loaded(data))):
        return False
    sections = sections_of(data)
    header, body = Integers(sections[1][36:]), Integers(sections[2])
    wires, outputs, public, _, _, row_count = map(header.take, (4, 4, 4, 4, 8, 4))
    rows = [
        [[(body.take(4), body.take(32)) for _ in range(body.take(4))] for _ in "abc"]
        for _ in range(row_count)
    ]
    check_holds(circuit, System(rows, 1 + outputs + public, [1] * wires))
    return True
