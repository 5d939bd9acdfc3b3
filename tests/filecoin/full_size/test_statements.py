"""The largest circuits, short of the proof itself, which needs up to 57 GiB of parameters.

A proof verifies if its witness satisfies the circuit, and has the inputs that the verifier derives.
"""

import shutil
from random import Random

import numpy as np
import pytest
from py_arkworks_bls12381 import G1Point, G2Point

from pysupraseal import MODULUS, from_scalars
from pysupraseal._core.layout import as_flags
from pysupraseal._core.points import GeneratorTable, to_file
from pysupraseal.filecoin._messages import as_request
from support.published import assert_is_the_published_witness, is_accepted
from support.sparse_sectors import sparse_message

ROWS_FROM_EACH_BLOCK = 500


class Simulator:
    """A verifying key with known logarithms, under which any inputs have a proof."""

    def __init__(self, input_count):
        random = Random(input_count)
        self._g1 = GeneratorTable(G1Point)
        self._logs = [random.randrange(MODULUS) for _ in range(input_count)]

    def key(self):
        g1, g2 = to_file(G1Point()), to_file(G2Point())
        ic = b"".join(to_file(self._g1.times(log)) for log in self._logs)
        return g1 + g1 + g2 + g2 + g1 + g2 + len(self._logs).to_bytes(4, "big") + ic

    def proof(self, public_inputs):
        """With alpha = C = 1 and every point of G2 the generator, A = alpha + the inputs + C."""
        total = sum(x * log for x, log in zip([1, *public_inputs], self._logs, strict=True))
        points = self._g1.times(1 + total + 1), G2Point(), G1Point()
        return b"".join(point.to_compressed_bytes() for point in points)


def reader_of(packed):
    """Gives a function from a column to its value."""
    inputs = from_scalars(packed.inputs)
    ones, others = (as_flags(words, packed.aux_count) for words in (packed.ones, packed.others))
    places = np.cumsum(others, dtype=np.uint32)

    def value(column):
        if (aux := column - len(inputs)) < 0:
            return inputs[column]
        if others[aux]:
            return from_scalars(packed.other_values[places[aux] - 1 : places[aux]])[0]
        return int(ones[aux])

    return value


def check_some_rows(circuit, witness, random):
    value = reader_of(circuit._fit(witness))

    def side(matrix, table, row):
        terms = slice(matrix.row_ends[row - 1] if row else 0, matrix.row_ends[row])
        factors = from_scalars(table[matrix.coefficient_ids[terms]])
        columns = matrix.columns[terms].tolist()
        return sum(value(column) * k for column, k in zip(columns, factors, strict=True))

    for number, block in enumerate(circuit._blocks):
        for row in random.choices(range(block.row_count), k=ROWS_FROM_EACH_BLOCK):
            a, b, c = (side(matrix, block.coefficients, row) for matrix in block.matrices)
            assert (a * b - c) % MODULUS == 0, f"row {row} of block {number}"


@pytest.fixture
def scratch(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("size", ["32GiB", "64GiB"])
@pytest.mark.parametrize("kind", ["porep", "snap-deals", "window-post"])
def test_each_witness_fits_the_circuit_and_filecoins_verifier(kind, size, scratch):
    sectors = 2200 if kind == "window-post" else 1  # too few, so that the last is repeated
    message = sparse_message(kind, size, sectors=sectors)
    request = as_request(message, scratch)
    circuit = request.parameters.circuit()
    simulator, proofs = Simulator(circuit.input_count), []
    request.parameters.vk_path.write_bytes(simulator.key())
    for partition in range(request.partition_count):
        witness = request.witness(partition)
        check_some_rows(circuit, witness, Random(partition))
        inputs = circuit.public_inputs(witness)
        proofs.append(simulator.proof(inputs))
    assert request.verify(b"".join(proofs))
    assert is_accepted(message, b"".join(proofs), scratch)
    proofs[-1] = simulator.proof([*inputs[:-1], inputs[-1] + 1])
    assert not request.verify(b"".join(proofs))


@pytest.mark.parametrize("size", ["32GiB", "64GiB"])
@pytest.mark.parametrize("kind", ["porep", "snap-deals", "window-post"])
def test_the_witnesses_are_the_published_circuits(kind, size, scratch):
    message = sparse_message(kind, size, sectors=2200, seed=2)
    request = as_request(message, scratch)
    for partition in {0, request.partition_count - 1}:
        assert_is_the_published_witness(request, message, partition)
