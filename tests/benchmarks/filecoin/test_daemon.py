"""Request to reply through `pysupraseal serve`, for 2 KiB sectors. Needs no Rust toolchain."""

import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from pysupraseal import devices
from pysupraseal.filecoin._messages import as_request
from pysupraseal.filecoin._samples import SAMPLES
from support.daemon import in_own_process, sample
from support.process import command

STAGES = ("queue_wait_ms", "srs_load_ms", "synthesis_ms", "gpu_compute_ms", "total_ms")


@pytest.fixture(autouse=True)
def record_size():
    """These sizes are Filecoin's."""


@pytest.mark.parametrize(
    "name", ["porep", "snap-deals", "window-post-3-partitions", "winning-post"]
)
def test_request_to_reply(name):
    device = devices()[0]
    with TemporaryDirectory() as scratch:
        folder, seconds = Path(scratch), []
        options = "--kind", SAMPLES[name].kind, "--device", device.id, "--json"
        assert command("filecoin", "samples", folder, *options).json()["made"]
        request = as_request(message := sample(folder, name), folder)
        with in_own_process(folder, folder, device.id) as (_, caller):
            for _ in range(2 if device.id == "cpu" else 6):
                began = time.perf_counter()
                result = caller.prove(message)
                seconds.append(time.perf_counter() - began)
                assert request.verify(result["proof"]), result["error_message"]
            (gpu,) = caller.call("GetStatus")["gpus"]
    assert 0 < gpu["vram_free_bytes"] <= gpu["vram_total_bytes"]
    print(
        f"\n{name}, {request.partition_count} partitions, on {device.name}: "
        f"first {seconds[0]:.3f} s, warm median {statistics.median(seconds[1:]):.3f} s; "
        f"the last: {', '.join(f'{stage}={result[stage]}' for stage in STAGES)}"
    )
