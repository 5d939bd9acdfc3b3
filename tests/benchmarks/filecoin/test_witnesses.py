"""One partition's witness, with the Poseidon constants ready. `make bench-filecoin` runs these."""

import statistics

import psutil
import pytest

from pysupraseal._tools.bench.usage import processor_seconds
from pysupraseal.filecoin import Kind, Parameters, _samples, _workers
from pysupraseal.filecoin._messages import as_request
from support.filecoin import message, request_for
from support.published import published

ROUNDS = 5


def measure(benchmark, request):
    """Each witness is freed within its round."""
    length = len(request.witness(0))
    before = processor_seconds(psutil.Process())
    assert benchmark.pedantic(lambda: len(request.witness(0)), rounds=ROUNDS) == length
    spent = processor_seconds(psutil.Process()) - before
    benchmark.extra_info.update(seconds=benchmark.stats["median"], processor_seconds=spent / ROUNDS)
    return length


def test_2_kib_beside_bellperson(benchmark, tmp_path):
    assert measure(benchmark, request_for("porep", tmp_path)) == 2_685_713
    runs = [map(float, published(message("porep"), "time", 0).split()) for _ in range(ROUNDS)]
    names = ("seconds", "processor_seconds", "peak_bytes")
    for name, values in zip(names, zip(*runs, strict=True), strict=True):
        benchmark.extra_info[f"bellperson_{name}"] = statistics.median(values)
    print(benchmark.extra_info)


@pytest.fixture(scope="module")
def large_request(request):
    files = Parameters(*request.param)
    return as_request(_samples.seal(_samples.sparse_sample(files)), None)


@pytest.fixture(params=["best", "no-avx512"])
def instructions(request, monkeypatch):
    if request.param == "no-avx512":
        monkeypatch.setenv("PYSUPRASEAL_NO_AVX512", "1")
    _workers.idle.shrink_to(0)
    yield request.param
    _workers.idle.shrink_to(0)


@pytest.mark.parametrize(
    "large_request",
    [(kind, size) for size in ("32GiB", "64GiB") for kind in Kind],
    indirect=True,
    ids="-".join,
)
def test_large_sectors(benchmark, large_request, instructions):
    assert measure(benchmark, large_request) > 300_000
    print(large_request, instructions, benchmark.extra_info)
