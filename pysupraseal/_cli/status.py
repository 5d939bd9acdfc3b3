from collections.abc import Iterator
from datetime import timedelta
from typing import Annotated, Any

import typer

from pysupraseal._cli.calling import ADDRESS_HELP, PATIENCE_SECONDS, calling
from pysupraseal._cli.options import ConfigOption, JsonOption
from pysupraseal._cli.output import printable, report
from pysupraseal._system.sizes import format_size


def status(
    address: Annotated[str | None, typer.Argument(help=ADDRESS_HELP)] = None,
    config_file: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what a running daemon is ready for, and its devices, parameters and jobs."""
    with calling(address, config_file) as client:
        facts = client.call("GetStatus", PATIENCE_SECONDS)
    report(as_json, facts, {printable(label): text for label, text in _rows(facts)})


def _rows(facts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    used, budget = facts["pinned_memory_bytes"], facts["pinned_memory_limit_bytes"]
    completed, failed = facts["total_proofs_completed"], facts["total_proofs_failed"]
    if facts["version"]:  # cuzk tells none
        yield "Version", facts["version"]
    yield "Up for", str(timedelta(seconds=facts["uptime_seconds"]))
    for each in facts["readiness"]:
        state = "ready" if each["ready"] else f"NOT READY, {each['state'].replace('_', ' ')}"
        yield f"Kind {each['proof_kind']}", f"{state} ({each['reason']})"
    yield "Host memory", f"{format_size(used)} of {format_size(budget)}"
    for gpu in facts["gpus"]:
        free, total = format_size(gpu["vram_free_bytes"]), format_size(gpu["vram_total_bytes"])
        job = gpu["current_job_id"]
        doing = f"proving {job} ({gpu['current_proof_kind']})" if job else "idle"
        yield f"Device {gpu['ordinal']}", f"{gpu['name']}, {free} free of {total}, {doing}"
    for each in facts["loaded_srs"]:
        state = f"{each['tier'].lower()}, {format_size(each['size_bytes'])}"
        yield f"Parameters {each['circuit_id']}", f"{state}, {each['ref_count']} jobs"
    for queue in facts["queues"]:
        counts = f"{queue['pending']} waiting, {queue['in_progress']} under way"
        yield f"Queue {queue['proof_kind']}", counts
    yield "Jobs", f"{completed:,} completed, {failed:,} failed"
    for number, job in enumerate(facts["jobs"], 1):
        parts = [job["proof_kind"], f"{timedelta(seconds=job['age_ms'] // 1000)} old", job["stage"]]
        if job["partitions"]:
            parts.append(f"{job['partitions_done']} of {job['partitions']} partitions")
        yield f"Job {number}", f"{job['job_id']}: {', '.join(parts)}"
