"""A compact file that changes under the circuit that maps it."""

import os
import pickle
import random
import shutil
import signal
import subprocess
import sys

import pytest

from pysupraseal import Circuit, CircuitError, Engine, Prover, Witness, prepare_key, setup, verify
from pysupraseal._circuit.mapped_file import MappedFile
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


def write_noise(path):
    with path.open("r+b") as file:
        file.write(random.Random(1).randbytes(path.stat().st_size))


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
            lambda: circuit.check(nine),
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


USES = {
    "prove": lambda prover, circuit, nine, _: prover.prove(nine),
    "check": lambda _, circuit, nine, __: circuit.check(nine),
    "setup": lambda _, circuit, __, folder: setup(circuit, folder / "x.params", device="cpu"),
    "prepare": lambda _, circuit, __, folder: prepare_key(
        folder / "p.params", circuit, device="cpu"
    ),
    "save": lambda _, circuit, __, folder: circuit.save(folder / "x.circuit"),
}
CHANGES = {
    "emptied": lambda path: os.truncate(path, 0),
    "cut": lambda path: os.truncate(path, 20_001),
    "noise": write_noise,
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_change_at_any_moment_of_a_use_fails_that_use_alone(
    use, change, path, params, nine, monkeypatch
):
    """The file is changed just after each of the looks at it in turn, but the last."""
    whole, look = path.read_bytes(), MappedFile.require_intact
    shutil.copy(params.path, path.with_name("p.params"))

    def run(change_after):
        path.write_bytes(whole)
        os.utime(path, (0, 0))
        circuit, looks = Circuit.load(path), []

        def look_and_change(file):
            look(file)
            looks.append(file)
            if len(looks) == change_after:
                change(path)

        monkeypatch.setattr(MappedFile, "require_intact", look_and_change)
        with Prover(params, circuit=circuit, device="cpu") as prover:
            use(prover, circuit, nine, path.parent)
        return len(looks)

    look_count = run(None)
    for written in path.parent.glob("x.*"):
        written.unlink()
    assert look_count > 1
    for change_after in range(1, look_count):
        with pytest.raises(CircuitError, match="was cut short or written over"):
            run(change_after)
    assert not list(path.parent.glob("x.*"))
    assert run(None) == look_count


def test_a_circuit_that_read_past_the_end_stays_refused(path, nine):
    whole, circuit = path.read_bytes(), Circuit.load(path)
    cut_short(path)
    assert not circuit._blocks[0].matrices[2].columns.any()
    path.write_bytes(whole)
    with pytest.raises(CircuitError, match="was cut short"):
        circuit.check(nine)
    Circuit.load(path).check(nine)


FOREIGN_FAULT = """
import mmap, sys
from pysupraseal import Circuit
circuit = Circuit.load(sys.argv[1])
with open(sys.argv[1], "r+b") as file:
    theirs = mmap.mmap(file.fileno(), 0)
    file.truncate(0)
theirs[-1]
"""


@pytest.mark.parametrize("options", [[], ["-X", "faulthandler"]])
def test_a_fault_in_another_mapping_goes_where_it_went_before(options, path):
    command = [sys.executable, *options, "-c", FOREIGN_FAULT, path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert (done.returncode, "Bus error" in done.stderr) == (-signal.SIGBUS, bool(options))
