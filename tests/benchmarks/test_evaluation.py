"""The device's own time to evaluate a resident circuit in PoRep's proportions."""

import pytest

from support import circuit_abi as abi
from support.c_abi import Density
from support.device_clock import DeviceClock
from support.porep import Porep

pytestmark = pytest.mark.benchmark(timer=DeviceClock.now)


def lend_block(block):
    matrices = (
        abi.Matrix(*(array.ctypes.data for array in matrix), len(matrix.columns))
        for matrix in block.matrices
    )
    table = block.coefficients
    return abi.RowBlock(block.row_count, *matrices, table.ctypes.data, len(table))


def lend_circuit(circuit):
    blocks = (abi.RowBlock * len(circuit._blocks))(*map(lend_block, circuit._blocks))
    variables = circuit._variables
    bitmaps = variables.a_aux, variables.b_input, variables.b_aux
    densities = (Density(words.ctypes.data, *counts) for words, *counts in bitmaps)
    return abi.Constraints(blocks, len(blocks), circuit.input_count, circuit.aux_count, *densities)


def lend_witness(packed):
    arrays = (array.ctypes.data for array in (packed.ones, packed.others, packed.other_values))
    counts = len(packed.inputs), packed.aux_count
    return abi.PackedWitness(packed.inputs.ctypes.data, *counts, *arrays, len(packed.other_values))


@pytest.fixture(scope="module")
def statement(log_size):
    porep = Porep(27 - log_size)
    circuit = porep.circuit()
    return circuit, circuit._fit(porep.witness())


@pytest.mark.parametrize("c_apart", [False, True], ids=["together", "c apart"])
def test_evaluation(benchmark, target, statement, c_apart):
    circuit, packed = statement
    probe, witness = abi.EvaluationProbe(target.backend, target.gpu, c_apart), lend_witness(packed)
    with abi.created(target, lend_circuit(circuit)) as handle:

        def work():
            abi.functions(target).probe_evaluate(probe, handle, witness)  # checks every row
            return probe.seconds

        DeviceClock.run(benchmark, work)
    assert benchmark.stats.stats.min > 0
