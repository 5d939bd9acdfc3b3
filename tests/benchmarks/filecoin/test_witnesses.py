"""Witnesses, with the Poseidon constants ready. `make bench-filecoin` runs these."""

import os
import re
import statistics
import time
from pathlib import Path

import pytest

from pysupraseal.filecoin import _workers
from support.filecoin import bellperson, request_for, worker_ids
from support.sparse_sectors import sparse_request

ROUNDS = 5


@pytest.fixture(autouse=True)
def record_size():
    """These sizes are Filecoin's."""
    _workers.idle.shrink_to(0)


def status(worker, name):
    return int(re.search(rf"{name}:\s*(\d+)", Path(f"/proc/{worker}/status").read_text())[1]) << 10


def processor_seconds(worker):
    """Of the worker and this process together."""
    fields = Path(f"/proc/{worker}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK") + time.process_time()


def measure(benchmark, request, rounds):
    (worker,) = worker_ids()
    before = processor_seconds(worker)
    witness = benchmark.pedantic(request.witness, [0], rounds=rounds)
    packed = sum(getattr(part, "nbytes", 0) for part in witness._packed)
    benchmark.extra_info.update(
        seconds=benchmark.stats["median"],
        processor_seconds=(processor_seconds(worker) - before) / rounds,
        witness_bytes=packed,
        peak_bytes=status(worker, "VmHWM") + packed,  # as Python gets a copy
        idle_bytes=status(worker, "VmRSS"),
    )
    return witness


def test_2_kib_beside_bellperson(benchmark, tmp_path):
    request = request_for("porep", tmp_path)
    request.witness(0)
    assert len(measure(benchmark, request, ROUNDS)) == 2_685_713
    runs = [map(float, bellperson(request, 0, tmp_path).split()) for _ in range(ROUNDS)]
    names = ("seconds", "processor_seconds", "peak_bytes")
    for name, values in zip(names, zip(*runs, strict=True), strict=True):
        benchmark.extra_info[f"bellperson_{name}"] = statistics.median(values)
    print(benchmark.extra_info)


@pytest.mark.parametrize(
    ("kind", "values", "rounds"),
    [("porep", 130_170_221, 1), ("window-post", 126_928_216, 1), ("winning-post", 375_343, ROUNDS)],
)
def test_32_gib(benchmark, kind, values, rounds):
    request = sparse_request(kind, "32GiB", sectors=2349 if kind == "window-post" else 1)
    _workers.idle.shrink_to(0)  # or the peak might be that of the request's check
    sparse_request("winning-post", "32GiB").witness(0)
    assert len(measure(benchmark, request, rounds)) == values
    print(benchmark.extra_info)
