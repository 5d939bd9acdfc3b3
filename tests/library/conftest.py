import pytest

from pysupraseal._synthetic import Circuit
from support.probe import TARGETS, real_targets
from support.waiting import eventually

ROOMY = 8 << 30


def pytest_generate_tests(metafunc):
    """Runs a test that takes `target` on each real back end, and on the emulated GPU."""
    if "target" in metafunc.fixturenames:
        names = [*real_targets(), "emulated"]
        metafunc.parametrize("target", [TARGETS[name] for name in names], ids=names)


@pytest.fixture
def emulated():
    """The emulated GPU, which must be empty before and after the test."""
    target = TARGETS["emulated"]
    controls = target.library.c

    def is_empty():
        return controls.emulated_used_bytes(0) == controls.emulated_used_bytes(1) == 0

    eventually(is_empty)
    yield target
    controls.emulated_on_launch(None)
    controls.emulated_fail_after(-1)
    controls.emulated_set_driver(True)
    controls.emulated_set_memory(ROOMY, ROOMY)
    controls.emulated_set_taken(0)
    for gpu in range(2):
        controls.emulated_set_capability(gpu, 90)
    eventually(is_empty)


@pytest.fixture
def write_circuit(tmp_path):
    def write(shape, name="circuit"):
        circuit, path = Circuit(shape), tmp_path / f"{name}.params"
        circuit.write_params(path)
        return circuit, path

    return write
