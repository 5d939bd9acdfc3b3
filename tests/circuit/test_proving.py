import pytest

from pysupraseal import (
    ArgumentError,
    Circuit,
    CircuitError,
    Prover,
    UnsatisfiedError,
    Witness,
    setup,
    verify,
)
from support.systems import System, random_system

pytestmark = pytest.mark.filterwarnings("ignore::pysupraseal.NoCeremonyWarning")

# x * x = y and y * x = z, with z public.
CUBE = System([([(2, 1)], [(2, 1)], [(3, 1)]), ([(3, 1)], [(2, 1)], [(1, 1)])], 2, [1, 27, 3, 9])


def prover_of(circuit, device):
    return Prover(setup(circuit, device=device), circuit=circuit, device=device)


def test_a_witness_and_its_assignment_give_the_same_bytes(system, limits, device, tmp_path):
    system.circuit().save(tmp_path / "x")
    with prover_of(Circuit.load(tmp_path / "x"), device) as prover:
        proof = prover.prove(system.witness(), r=3, s=5)
        assert proof == prover.prove(system.assignment(), r=3, s=5)


@pytest.mark.parametrize(
    "small",
    [
        System([([(1, 1)], [(0, 1)], [(0, 7)])], 2, [1, 7]),
        System([([(1, 1)], [(1, 1)], [(1, 1)])], 1, [1, 1]),
        System([([], [], [(1, 1)])], 1, [1, 0]),
        System([], 2, [1, 5, 6]),
        System([], 1, [1]),
    ],
    ids=["no-aux", "no-inputs", "empty-b", "no-rows", "nothing"],
)
def test_the_smallest_circuits_are_proved(small, device):
    with prover_of(small.circuit(), device) as prover:
        proof, inputs = prover.prove(small.witness()), small.values[1 : small.input_count]
        assert verify(prover.params.verifying_key, proof, inputs)


def test_a_batch_proves_each_statement_and_no_other(device):
    with prover_of(CUBE.circuit(), device) as prover:
        pending = prover.start_batch(Witness([1, x**3, x, x**2]) for x in (2, 3))
    assert verify(prover.params.verifying_key, proofs := pending.finish(), [[8], [27]])
    assert not verify(prover.params.verifying_key, proofs, [[27], [8]])


@pytest.mark.parametrize(("values", "row"), [([1, 27, 3, 8], 0), ([1, 26, 3, 9], 1)])
def test_the_first_failing_constraint_is_named(values, row, device):
    with (
        prover_of(CUBE.circuit(), device) as prover,
        pytest.raises(UnsatisfiedError, match=rf"constraint {row}\b"),
    ):
        prover.prove(Witness(values))


def test_mismatched_arguments_are_named():
    circuit = CUBE.circuit()
    params = setup(circuit, device="cpu")
    with pytest.raises(CircuitError, match="for another circuit: its domain_size is 4"):
        Prover(params, circuit=random_system(1).circuit(), device="cpu")
    with pytest.raises(ArgumentError, match="circuit must be a Circuit"):
        Prover(params, circuit="cube.r1cs", device="cpu")
    with pytest.raises(ArgumentError, match="give its circuit"):
        Prover(params, device="cpu").prove(CUBE.witness())
    with pytest.raises(ArgumentError, match="not both"):
        Prover(params, circuit=circuit, device="cpu").prove_batch(
            [CUBE.witness(), CUBE.assignment()]
        )
