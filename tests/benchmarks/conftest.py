"""Sizes are 2^BENCH_LOG_SIZE; by default 2^24 on a GPU and 2^16 on the CPU."""

import os

import pytest

from support.probe import TARGETS


@pytest.fixture(scope="session")
def log_size(device):
    return int(os.environ.get("BENCH_LOG_SIZE") or (24 if device == "cuda" else 16))


@pytest.fixture
def target(device):
    return TARGETS[device]


@pytest.fixture(autouse=True)
def record_size(benchmark, log_size):
    benchmark.extra_info["log_size"] = log_size
