"""What the targets for circuits and witnesses share."""

import io
from contextlib import contextmanager

from fuzz import made_up_params
from fuzz.harness import in_memory

from pysupraseal import MODULUS, Circuit, CircuitError, Prover, UnsatisfiedError
from pysupraseal._circuit import compact
from support.systems import contents, evaluate, random_system, rows_of, unpacked

SYSTEMS = [random_system(seed, rows=seed, inputs=seed, aux=2 * seed) for seed in (1, 2, 5)]


def loaded(data):
    try:
        with in_memory(data) as path:
            return Circuit.load(path)
    except CircuitError:
        return None


def saved(circuit):
    """As Circuit.save, without waiting for a disk."""
    writer = compact.Writer(file := io.BytesIO())
    for block in circuit._blocks:
        writer.append(block)
    writer.finish(circuit._variables)
    return file.getvalue()


def check_holds(circuit, system):
    """It is that system, the library takes it, and saving it changes nothing."""
    expected, _ = system.expected()
    assert contents(circuit) == contents(loaded(saved(circuit))) == expected
    circuit._owner()


@contextmanager
def prover_of(circuit):
    with (
        in_memory(made_up_params.for_circuit(circuit)) as path,
        Prover(path, circuit=circuit, device="cpu", verify=False) as prover,
    ):
        yield prover


def check_verdict(prover, witness):
    """The prover finds the witness wrong exactly if Python's integers do."""
    try:
        prover.start(witness, r=2, s=3).close()
        satisfied = True
    except UnsatisfiedError:
        satisfied = False
    values = unpacked(prover._circuit._fit(witness))
    sums = ([evaluate(side, values) for side in row] for row in rows_of(prover._circuit))
    assert satisfied == all(a * b % MODULUS == c for a, b, c in sums)


def sections_of(data):
    """Of a file of circom's that is known to be whole."""
    file, found = Integers(data[8:]), {}
    for _ in range(file.take(4)):
        kind = file.take(4)
        found[kind] = file.read(file.take(8))
    return found


class Integers(io.BytesIO):
    def take(self, size):
        return int.from_bytes(self.read(size), "little")
