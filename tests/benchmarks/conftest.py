"""Sizes are 2^BENCH_LOG_SIZE; by default 2^24 on a GPU and 2^16 on the CPU."""

import os

import pytest

from pysupraseal._synthetic import SHAPES, Circuit, Witness
from support.probe import TARGETS


@pytest.fixture(scope="session")
def log_size(device):
    return int(os.environ.get("BENCH_LOG_SIZE") or (24 if device == "cuda" else 16))


@pytest.fixture
def target(device):
    return TARGETS[device]


@pytest.fixture(scope="module")
def workload(request, log_size, tmp_path_factory):
    circuit = Circuit(SHAPES[request.param].shrunk(27 - log_size))
    path = tmp_path_factory.mktemp("params") / "synthetic.params"
    circuit.write_params(path)
    yield path, Witness(circuit)
    path.unlink()


@pytest.fixture(autouse=True)
def record_size(benchmark, log_size):
    benchmark.extra_info["log_size"] = log_size
