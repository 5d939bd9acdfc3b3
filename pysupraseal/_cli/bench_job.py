"""What `bench --job` does."""

import tempfile
from contextlib import ExitStack
from dataclasses import asdict

from pysupraseal._cli.output import activity, format_device, format_seconds, report
from pysupraseal._engine import Engine
from pysupraseal._system.devices import DeviceId, describe
from pysupraseal._system.host import processor_count
from pysupraseal._system.sizes import format_size
from pysupraseal._tools.bench.jobs import time_jobs
from pysupraseal._tools.bench.room import check_room_for_setup
from pysupraseal.filecoin import Kind, Parameters, _samples
from pysupraseal.filecoin._kind import SECTOR_SIZES

_SECONDS_A_DAY = 86_400
_STAGES = {
    "request": "reading the request",
    "kernels": "proving",
    "idle": "waiting for witnesses, uploads and each partition's check",
    "verify": "the last verification",
}


def bench_job(
    files: Parameters,
    is_throwaway: bool,
    runs: int,
    device_id: DeviceId,
    limit: int | None,
    as_json: bool,
) -> None:
    """Throw-away parameters go into a new folder within that of `files`."""
    with ExitStack() as stack:
        shown = stack.enter_context(activity())
        if is_throwaway:
            check_room_for_setup(files)
            scratch = tempfile.TemporaryDirectory(prefix="pysupraseal-", dir=files.folder)
            files = Parameters(files.kind, files.sector_size, stack.enter_context(scratch))
        else:
            files.require()
        circuit = files.circuit(progress=shown.step("Preparing the circuit"))
        if is_throwaway:
            _samples.make_parameters(files, device_id, shown.step("Making throw-away parameters"))
        shown.step("Making up sectors")
        sample = _samples.sparse_sample(files)
        message = _samples.seal(sample)
        with Engine(devices=str(device_id), vram_limit=limit) as engine:
            figures = time_jobs(engine, files, message, runs, shown.step)

    job, cores = figures.median, processor_count()
    sectors_a_day = round(sample.sector_count * _SECONDS_A_DAY / job.seconds)
    facts = {
        "job": files.kind,
        "sector_size": files.sector_size,
        "sectors": sample.sector_count,
        "device": str(device_id),
        "device_name": describe(device_id).name,
        "vram_limit": limit,
        "processors": cores,
        "first_seconds": figures.first.seconds,
        **asdict(job),
        "host_peak_bytes": figures.host_peak_bytes,
        "gpu_peak_bytes": figures.gpu_peak_bytes,
        "sectors_a_day": sectors_a_day,
    }
    memory = f"{format_size(figures.host_peak_bytes)} on the host"
    if figures.gpu_peak_bytes is not None:
        memory += f", {format_size(figures.gpu_peak_bytes)} on the GPU"
    rows = {
        "Workload": f"{files.kind} of {SECTOR_SIZES[files.sector_size]} sectors, "
        f"{job.partitions} x {circuit.constraint_count:,} constraints",
        "Parameters": "throw-away" if is_throwaway else str(files.params_path),
        "Back end": format_device(device_id),
        "Additions": job.additions,
        "First job": f"{format_seconds(figures.first.seconds):>9}  loading the parameters included",
        "Job": f"{format_seconds(job.seconds):>9}  from request to verified proof",
        **{
            f"  {stage}": f"{format_seconds(job.stages_s[stage]):>9}  {meaning}"
            for stage, meaning in _STAGES.items()
        },
        "Processor time": f"{format_seconds(job.processor_seconds):>9}  over {cores} processors",
        "Peak memory": memory,
        "Sectors a day": f"{sectors_a_day:,}, one job after another",
    }
    if files.kind is Kind.WINNING_POST:  # whose number the chain decides
        del facts["sectors_a_day"], rows["Sectors a day"]
    report(as_json, facts, rows)
