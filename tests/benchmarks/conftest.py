"""Sizes are 2^BENCH_LOG_SIZE; by default 2^24 on a GPU and 2^16 on the CPU."""

import os
import random
import time
from contextlib import contextmanager

import pytest

from pysupraseal._synthetic import SHAPES, Circuit, Witness
from support.probe import TARGETS


@pytest.fixture(scope="session")
def log_size(device):
    return int(os.environ.get("BENCH_LOG_SIZE") or (24 if device == "cuda" else 16))


@pytest.fixture
def target(device):
    return TARGETS[device]


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """Gives a shape's parameter file and a witness for it, and then removes the file."""

    @contextmanager
    def write(shape):
        circuit, path = Circuit(shape), tmp_path_factory.mktemp("params") / "synthetic.params"
        try:
            circuit.write_params(path)
            yield path, Witness(circuit)
        finally:
            path.unlink(missing_ok=True)

    return write


@pytest.fixture(scope="module")
def workload(request, log_size, written):
    with written(SHAPES[request.param].shrunk(27 - log_size)) as made:
        yield made


@pytest.fixture(scope="module")
def urgent(log_size, written):
    """A WinningPoSt's parameters and witness."""
    with written(SHAPES["winning-post"].shrunk(0 if log_size >= 24 else 10)) as made:
        yield made


@pytest.fixture
def at_random_moments(benchmark):
    """The figure that matters is the maximum."""
    rng = random.Random(1)
    return lambda prove, rounds=50: benchmark.pedantic(
        prove, setup=lambda: time.sleep(rng.uniform(0, 0.4)), rounds=rounds
    )


@pytest.fixture(autouse=True)
def record_size(benchmark, log_size):
    benchmark.extra_info["log_size"] = log_size
