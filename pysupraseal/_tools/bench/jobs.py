"""Times whole Filecoin jobs, from the request to the verified proof, as the daemon does them."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import wait
from dataclasses import dataclass
from functools import partial
from typing import Any

import psutil

from pysupraseal._core.params import Progress
from pysupraseal._engine import Engine
from pysupraseal._engine.executor import free_device_memory
from pysupraseal._engine.stats import kernel_seconds
from pysupraseal._tools.bench.usage import peak_of, processor_seconds, resident_bytes
from pysupraseal.filecoin import Parameters
from pysupraseal.filecoin._messages import build_request
from pysupraseal.filecoin._request import UnhashedRequest, require_accepted

_PROGRESS_SECONDS = 0.2


@dataclass(frozen=True)
class JobTime:
    seconds: float
    processor_seconds: float
    stages_s: dict[str, float]  # these add up to `seconds`
    partitions: int
    additions: str


@dataclass(frozen=True)
class JobFigures:
    first: JobTime
    median: JobTime
    host_peak_bytes: int
    gpu_peak_bytes: int | None


def time_jobs(
    engine: Engine,
    files: Parameters,
    message: Mapping[str, Any],
    runs: int,
    step: Callable[[str], Progress],
) -> JobFigures:
    """A first job, which loads the parameters, and then `runs` more."""

    def free_bytes() -> int:
        return sum(free_device_memory(engine).values())

    free_before = free_bytes()
    with (
        peak_of(partial(resident_bytes, psutil.Process())) as host,
        peak_of(lambda: free_before - free_bytes()) as device,
    ):
        first, *later = (
            _time_job(engine, files, message, step(f"Job {number + 1} of {runs + 1}"))
            for number in range(runs + 1)
        )
    median = sorted(later, key=lambda each: each.seconds)[runs // 2]
    is_gpu = engine.stats().devices[0].device != "cpu"
    return JobFigures(first, median, host.value, device.value if is_gpu else None)


def _time_job(
    engine: Engine, files: Parameters, message: Mapping[str, Any], progress: Progress
) -> JobTime:
    spent_before, began = processor_seconds(psutil.Process()), time.monotonic()
    request = build_request(UnhashedRequest, message, files.folder, None)
    read = time.monotonic()
    job = request.submit(engine)
    while not wait([job], _PROGRESS_SECONDS).done:
        progress(*job.progress)
    proof, proved = job.result(), time.monotonic()
    require_accepted(request, proof)
    ended = time.monotonic()
    timings = [each for each in job.timings if each]
    kernels = sum(map(kernel_seconds, timings))
    stages = {
        "request": read - began,
        "kernels": kernels,
        "idle": proved - read - kernels,
        "verify": ended - proved,
    }
    spent = processor_seconds(psutil.Process()) - spent_before
    return JobTime(ended - began, spent, stages, request.partition_count, timings[-1].additions)
