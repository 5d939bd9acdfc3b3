import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from pysupraseal._cli.bench_job import bench_job
from pysupraseal._cli.options import DeviceOption, JsonOption, VramLimitOption, vram_bytes
from pysupraseal._cli.output import activity, format_device, format_seconds, report
from pysupraseal._synthetic import SHAPES, Circuit, Shape
from pysupraseal._system.devices import describe, resolve
from pysupraseal._system.sizes import format_size
from pysupraseal._tools.bench.measure import Benchmark
from pysupraseal._tools.bench.room import check_room
from pysupraseal.errors import ArgumentError
from pysupraseal.filecoin import Kind, Parameters

_FEWEST_CONSTRAINTS = 64
_FIGURES = {
    "open_s": ("Open", "until the file's layout is checked"),
    "cold_s": ("Cold", "opening, loading and the first proof"),
    "pageable_s": ("Pageable", "one proof from ordinary memory"),
    "pinned_s": ("Pinned", "one proof with a, b and c in pinned memory"),
    "batch_s": ("Batch", "for each proof in one call, from ordinary memory"),
    "pipelined_s": ("Pipelined", "for each proof, with two workers on one mutex"),
}


def _shape(name: str, shrink: int) -> Shape:
    if name not in SHAPES:
        raise ArgumentError(f"--shape is {name!r}; give one of {', '.join(SHAPES)}")
    most = (SHAPES[name].constraints // _FEWEST_CONSTRAINTS).bit_length() - 1
    if shrink > most:
        raise ArgumentError(f"--shrink is {shrink}, and {name} can be halved {most} times at most")
    return SHAPES[name].shrunk(shrink)


def _refuse_misplaced(context: typer.Context, job: Kind | None) -> None:
    misplaced = ("name", "shrink", "partitions") if job else ("sector_size", "params")
    for option in context.command.params:
        if option.name in misplaced and context.params[option.name] != option.default:
            raise ArgumentError(f"{option.opts[0]} {'does not go with' if job else 'needs'} --job")


def bench(
    context: typer.Context,
    job: Annotated[
        Kind | None, typer.Option(help="Time whole Filecoin jobs of this kind, and not a shape.")
    ] = None,
    sector_size: Annotated[str, typer.Option(help="That of the jobs.")] = "32GiB",
    params: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="The jobs' parameters. By default throw-away ones."),
    ] = None,
    name: Annotated[str, typer.Option("--shape", help=f"One of {', '.join(SHAPES)}.")] = "porep",
    shrink: Annotated[int, typer.Option(min=0, help="Halve the shape this many times.")] = 0,
    runs: Annotated[
        int, typer.Option(min=1, max=1000, help="Single proofs or jobs to take the median of.")
    ] = 3,
    partitions: Annotated[
        int, typer.Option(min=1, max=1000, help="Proofs in the batch, and in the pipeline.")
    ] = 10,
    folder: Annotated[
        Path | None,
        typer.Option(
            "--dir", help="Where the parameter file goes; by default the temporary folder."
        ),
    ] = None,
    device: DeviceOption = "auto",
    vram_limit: VramLimitOption = None,
    as_json: JsonOption = False,
) -> None:
    """Time and check whole Filecoin jobs, or synthetic proofs of their sizes."""
    _refuse_misplaced(context, job)
    shape, folder = _shape(name, shrink), folder or Path(tempfile.gettempdir())
    if not folder.is_dir():
        raise ArgumentError(f"--dir names {folder}, which is not a folder")
    limit = vram_bytes(vram_limit)
    device_id = resolve(device, warn=True)
    if job:
        files = Parameters(job, sector_size, params or folder)
        bench_job(files, params is None, runs, device_id, limit, as_json)
        return
    hardware = describe(device_id)
    usable = min(hardware.memory_bytes, limit or hardware.memory_bytes)
    check_room(shape, folder, usable if device_id.backend == "cuda" else None)

    with (
        tempfile.TemporaryDirectory(prefix="pysupraseal-", dir=folder) as scratch,
        activity() as shown,
    ):
        progress = shown.step("Writing parameters")
        circuit, params = Circuit(shape), Path(scratch, "synthetic.params")
        circuit.write_params(params, progress)
        benchmark = Benchmark(circuit, runs, partitions, shown.step)
        figures = asdict(benchmark.run(params, str(device_id), limit))

    log_domain = shape.domain.bit_length() - 1
    facts = {
        "shape": name,
        "shrink": shrink,
        "constraints": shape.constraints,
        "log_domain": log_domain,
        "params_bytes": circuit.params_bytes,
        "device": str(device_id),
        "device_name": hardware.name,
        "vram_limit": limit,
        **figures,
    }
    rows = {
        "Workload": f"synthetic {name}{f' / 2^{shrink}' if shrink else ''}: "
        f"{shape.constraints:,} constraints, domain 2^{log_domain}, "
        f"{format_size(circuit.params_bytes)} of parameters",
        "Back end": format_device(device_id),
        **{
            label: f"{format_seconds(figures[key]):>9}  {meaning}"
            for key, (label, meaning) in _FIGURES.items()
            if figures[key] is not None
        },
        "Stages": ", ".join(f"{k} {format_seconds(v)}" for k, v in figures["stages_s"].items()),
        "Additions": figures["additions"],
        "Proofs": f"all {figures['exact_proofs']} are exact",
    }
    report(as_json, facts, rows)
