import os
import signal

import pytest
from hypothesis import settings

from pysupraseal import Prover, devices
from pysupraseal._synthetic import Circuit, Shape, Witness

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=40)
settings.load_profile("seeded")

# Tests name their back end and limits, so a developer's own settings must not reach them.
for name in ("BACKEND", "VRAM_LIMIT", "IDLE_SECONDS", "PROFILE"):
    os.environ.pop(f"PYSUPRASEAL_{name}", None)

# A shell's background jobs ignore Ctrl-C, and so would the children that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_generate_tests(metafunc):
    """Runs a test that takes `device` on "cpu", and on "cuda" where there is a GPU."""
    if "device" in metafunc.fixturenames:
        backends = sorted({found.id.partition(":")[0] for found in devices()})
        metafunc.parametrize("device", backends, indirect=True, scope="session")


@pytest.fixture(scope="session")
def device(request):
    return request.param


@pytest.fixture(scope="session")
def circuit():
    return Circuit(Shape(constraints=200, inputs=5, aux=190))


@pytest.fixture(scope="session")
def params_path(circuit, tmp_path_factory):
    """The parameters of `circuit`. Tests that damage them must take a copy."""
    path = tmp_path_factory.mktemp("params") / "small.params"
    circuit.write_params(path)
    return path


@pytest.fixture
def witness(circuit):
    return Witness(circuit, seed=1)


@pytest.fixture(scope="session")
def prover(params_path, device):
    with Prover(params_path, device=device) as shared:
        yield shared
