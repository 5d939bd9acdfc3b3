"""Files that releases wrote. None may be changed or removed: add one for each new version."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

from pysupraseal import Assignment, AssignmentError, Circuit, Prover, Witness, setup, verify
from support.process import command

HERE = Path(__file__).parent


@pytest.mark.filterwarnings("ignore::pysupraseal.NoCeremonyWarning")
@pytest.mark.parametrize("mmap", [False, True])
def test_a_circuit_and_an_assignment_give_the_same_proof(mmap):
    """x^3 + 5 = 32, with a last variable that no constraint uses."""
    circuit = Circuit.load(HERE / "cube-v1.circuit")
    assignment, params = (
        Assignment.load(HERE / "cube-v1.npz", mmap=mmap),
        setup(circuit, device="cpu"),
    )
    with Prover(params, circuit=circuit, device="cpu") as prover:
        proof = prover.prove(Witness([1, 32, 3, 9, 7]), r=2, s=3)
        assert prover.prove(assignment, r=2, s=3) == proof
    assert verify(params.verifying_key, proof, [32])


@pytest.mark.filterwarnings("ignore::pysupraseal.NoCeremonyWarning")
def test_pickled_objects():
    circuit, witness, assignment, proof = pickle.loads((HERE / "cube-v1.pickle").read_bytes())
    assert len(bytes(proof)) == 192
    with Prover(setup(circuit, device="cpu"), circuit=circuit, device="cpu") as prover:
        assert prover.prove(witness, r=2, s=3) == prover.prove(assignment, r=2, s=3)


def test_a_prepared_key(tmp_path, caplog):
    circuit, witness = Circuit.load(HERE / "bits-v1.circuit"), Witness([1, 5, 1, 0, 1])
    proofs = []
    for path in HERE / "bits-v1.params", shutil.copy(HERE / "bits-v1.params", tmp_path):
        with Prover(path, circuit=circuit, device="cpu") as prover:
            proofs.append(prover.prove(witness, r=2, s=3))
    assert proofs[0] == proofs[1]
    assert not caplog.records


def test_an_assignment_from_the_future_is_refused(tmp_path):
    np.savez(tmp_path / "x", **dict(np.load(HERE / "cube-v1.npz"), format_version=2))
    with pytest.raises(AssignmentError, match=r"format_version is \[2\]"):
        Assignment.load(tmp_path / "x.npz")


def test_a_trace():
    facts = command("timeline", HERE / "trace-v1.json", "--json").json()
    assert (facts["jobs"], facts["partitions"]) == (1, 2)
