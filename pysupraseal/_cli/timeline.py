import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from pysupraseal._cli.options import JsonOption
from pysupraseal._cli.output import activity, complain, format_seconds, printable, report
from pysupraseal._system.files import writing
from pysupraseal._tools.timeline.files import read_runs
from pysupraseal._tools.timeline.spans import Run
from pysupraseal._tools.timeline.usage import DeviceUsage, Gap, Interval, device_usage, largest_gaps
from pysupraseal.errors import ArgumentError

_IMAGE_FORMATS = ("png", "svg")


def _chart_writer(chart: Path, source: Path) -> Callable[[Run, list[DeviceUsage], Interval], None]:
    """Refuses what it can before a long log is read."""
    image_format = chart.suffix[1:].lower()
    if image_format not in _IMAGE_FORMATS:
        raise ArgumentError(f"--chart names {chart}; give a name that ends in .png or .svg")
    if os.path.realpath(chart) == os.path.realpath(source):
        raise ArgumentError(f"--chart names {chart}, which is the file to read")
    try:
        from pysupraseal._tools.timeline.chart import draw
    except ImportError as error:
        raise ArgumentError(
            f'--chart needs matplotlib ({error}); in the source folder, run: pip install ".[plot]"'
        ) from None

    def write(run: Run, usages: list[DeviceUsage], window: Interval) -> None:
        with writing(chart) as file:
            draw(run, usages, window, file, image_format)

    return write


def _run_number(runs: list[Run], wanted: int | None, path: Path) -> int:
    if wanted and wanted > len(runs):
        raise ArgumentError(f"--run is {wanted}, and the last run in {path} is {len(runs)}")
    with_work = [n for n, run in enumerate(runs, 1) if any(span.device for span in run.spans)]
    return wanted or max(with_work, default=len(runs))


def _window(run: Run, since: float | None, until: float | None) -> Interval:
    start = run.start_s if since is None else max(since, run.start_s)
    end = run.end_s if until is None else min(until, run.end_s)
    if (since, until) != (None, None) and not start < end:
        raise ArgumentError(
            "--from and --to leave nothing to draw; "
            f"the run lasts from {run.start_s:.3f} to {run.end_s:.3f} s"
        )
    return start, end


def _device_facts(usage: DeviceUsage, run_s: float) -> dict[str, object]:
    return {
        "device": usage.device,
        "proofs": usage.proofs,
        "busy_s": round(usage.busy_s, 6),
        "active_s": round(usage.active_s, 6),
        "utilisation": round(usage.utilisation, 6),
        "share_of_run": round(usage.busy_s / (run_s or 1), 6),
        "gap_count": len(usage.gaps),
        "idle_s": {cause: round(seconds, 6) for cause, seconds in usage.idle_s.items()},
    }


def _device_rows(usage: DeviceUsage, run_s: float) -> dict[str, str]:
    name = printable(usage.device)
    if not usage.proofs:
        return {name: "ran no kernels"}
    rows = {
        name: f"{usage.utilisation:.1%} busy from its first work to its last "
        f"({format_seconds(usage.busy_s)} of {format_seconds(usage.active_s)}), "
        f"{usage.busy_s / (run_s or 1):.1%} of the run"
    }
    if usage.gaps:
        rows[f"{name} idle"] = "; ".join(
            f"{format_seconds(seconds)} {cause.phrase}" for cause, seconds in usage.idle_s.items()
        )
    return rows


def _gap_facts(gap: Gap) -> dict[str, object]:
    return {
        "device": gap.ended_by.device,
        "start_s": round(gap.start_s, 6),
        "seconds": round(gap.seconds, 6),
        "cause": gap.cause,
        "job": gap.ended_by.job,
        "partition": gap.ended_by.partition,
    }


def _encodable(text: str) -> str:
    """A job id can hold letters that this terminal's encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _gap_row(gap: Gap) -> str:
    work = gap.ended_by
    partition = "" if work.partition is None else f"partition {work.partition} of "
    return (
        f"{format_seconds(gap.seconds):>9} on {work.device} at {gap.start_s:.3f} s: "
        f'{partition}job "{_encodable(work.job)}" was {gap.cause.phrase}'
    )


def _warn_of_damage(run: Run) -> None:
    if run.unreadable_lines:
        complain("warning", f"lines left out as cut short or unknown: {run.unreadable_lines:,}")
    if run.unpaired_events:
        complain(
            "warning",
            f"events without their partner: {run.unpaired_events:,}; "
            "work whose end is missing is left out, and may show as a gap",
        )


def timeline(
    path: Annotated[Path, typer.Argument(help="The engine's trace, or a cuzk log.")],
    gap_count: Annotated[
        int, typer.Option("--gaps", min=0, help="How many of the largest gaps to list.")
    ] = 5,
    workers_per_gpu: Annotated[
        int, typer.Option(min=1, help="For a log, whose lines name workers and not GPUs.")
    ] = 2,
    wanted_run: Annotated[
        int | None,
        typer.Option(
            "--run", min=1, help="Which of a log's engine runs; by default the last with GPU work."
        ),
    ] = None,
    chart: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw a Gantt chart, as .png or .svg.")
    ] = None,
    since: Annotated[
        float | None, typer.Option("--from", metavar="SECONDS", help="Where the chart begins.")
    ] = None,
    until: Annotated[
        float | None, typer.Option("--to", metavar="SECONDS", help="Where the chart ends.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show how busy each GPU was, and why it was idle."""
    if not chart and (since, until) != (None, None):
        raise ArgumentError("--from and --to choose what the chart shows; give --chart too")
    write_chart = _chart_writer(chart, path) if chart else None
    with activity() as shown:
        shown.step("Reading")
        runs = read_runs(path, workers_per_gpu)
        number = _run_number(runs, wanted_run, path)
        run = runs[number - 1]
        usages = device_usage(run)
        if write_chart:
            shown.step("Drawing")
            write_chart(run, usages, _window(run, since, until))

    is_log, run_s = run.source == "cuzk", run.end_s - run.start_s
    gaps, keys = largest_gaps(usages, gap_count), {span.key for span in run.spans}
    jobs = {job for job, _ in keys}
    facts = {
        "path": str(path),
        "source": run.source,
        "measure": "wall" if is_log else "kernels",
        "workers_per_gpu": workers_per_gpu if is_log else None,
        "run": number,
        "runs": len(runs),
        "start_s": round(run.start_s, 6),
        "end_s": round(run.end_s, 6),
        "jobs": len(jobs),
        "partitions": len(keys),
        "unpaired_events": run.unpaired_events,
        "unreadable_lines": run.unreadable_lines,
        "devices": [_device_facts(usage, run_s) for usage in usages],
        "gaps": list(map(_gap_facts, gaps)),
        "chart": str(chart) if chart else None,
    }
    kind = f"a cuzk log, read with --workers-per-gpu {workers_per_gpu}" if is_log else "a trace"
    which = f"{number} of {len(runs)} (--run picks another), " if len(runs) > 1 else ""
    rows = {
        "File": f"{path}, {kind}",
        "Run": f"{which}from {run.start_s:.3f} to {run.end_s:.3f} s",
        "Jobs": f"{len(jobs):,}",
        "Partitions": f"{len(keys):,}",
        "Measure": "the workers' wall time, which holds waits and uploads and overstates GPU use"
        if is_log
        else "kernel time",
    }
    if not usages:
        rows["Devices"] = "no work on a device has ended"
    for usage in usages:
        rows |= _device_rows(usage, run_s)
    rows |= {f"Gap {place}": _gap_row(gap) for place, gap in enumerate(gaps, 1)}
    if chart:
        rows["Chart"] = str(chart)
    _warn_of_damage(run)
    report(as_json, facts, rows)
