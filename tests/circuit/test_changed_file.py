"""A compact file that changes under the circuit that maps it."""

import os
import pickle

import pytest

from pysupraseal import Circuit, CircuitError, Engine, Prover, Witness, setup, verify
from support.engine import PATIENCE, Gate

pytestmark = pytest.mark.filterwarnings("ignore::pysupraseal.NoCeremonyWarning")

ROWS = 2000  # the file has several pages


def squares(factor=1):
    return Circuit.from_rows([({2: 1}, {2: factor}, {1: 1})] * ROWS, input_count=2, aux_count=1)


@pytest.fixture
def path(tmp_path):
    squares().save(tmp_path / "squares.circuit")
    return tmp_path / "squares.circuit"


@pytest.fixture(scope="module")
def params():
    return setup(squares(), device="cpu")


@pytest.fixture
def nine():
    return Witness([1, 9, 3])


def cut_short(path):
    os.truncate(path, 100)


def damage(path):
    with path.open("r+b") as file:
        file.seek(5000)
        file.write(b"\xff" * 4000)


def write_another(path):
    squares(2).save(other := path.with_name("other"))
    path.write_bytes(other.read_bytes())


@pytest.mark.parametrize("change", [cut_short, damage, write_another])
def test_every_use_is_refused(change, path, params, nine):
    os.utime(path, (0, 0))  # the clock of files is coarse
    circuit = Circuit.load(path)
    with Prover(params, circuit=circuit, device="cpu") as prover:
        prover.prove(nine)
        change(path)
        for use in (
            lambda: prover.prove(nine),
            lambda: setup(circuit, device="cpu"),
            lambda: circuit.public_inputs(nine),
            lambda: circuit.save(path.with_name("copy")),
            lambda: pickle.dumps(circuit),
        ):
            with pytest.raises(CircuitError, match=r"squares\.circuit was cut short or written"):
                use()


@pytest.mark.parametrize("change", [os.utime, os.unlink, squares(2).save])
def test_touching_removing_and_replacing_do_no_harm(change, path, params, nine):
    os.utime(path, (0, 0))
    circuit = Circuit.load(path)
    change(path)
    with Prover(params, circuit=circuit, device="cpu") as prover:
        assert verify(params.verifying_key, prover.prove(nine), [9])


def test_a_queued_job_fails_alone(path, params, nine):
    gate = Gate()
    with Engine(devices="cpu") as engine:
        job = engine.submit(params, [lambda _: gate() or nine], circuit=Circuit.load(path))
        cut_short(path)
        gate.open()
        assert isinstance(job.exception(PATIENCE), CircuitError)
        proof = engine.submit(params, [nine], circuit=squares()).result(PATIENCE)
    assert verify(params.verifying_key, proof, [[9]])
