"""The commands that run the daemon and ask after it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

import typer

from pysupraseal._cli.options import JsonOption
from pysupraseal._cli.output import printable, report
from pysupraseal._daemon.config import DEFAULT_FILE, parse_cluster, parse_level, read_config
from pysupraseal._daemon.log_stream import stderr_that_never_waits
from pysupraseal._system.address import parse_address
from pysupraseal._system.sizes import format_size
from pysupraseal.errors import Error, LibraryError

ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config", "-c", metavar="FILE", help=f"cuzk's TOML file. By default {DEFAULT_FILE}."
    ),
]
_ADDRESS_HELP = "unix:///path or host:port. By default the file's daemon.listen."
_PATIENCE_SECONDS = 10


class _OneLine(logging.Formatter):
    """Clients' text must not be able to forge a line, or reach a terminal."""

    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        return printable(super().formatMessage(record))


@contextmanager
def _needing_the_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise LibraryError(f"{error}: install pysupraseal with its extra [daemon]") from None


def serve(
    file: ConfigOption = None,
    listen: Annotated[
        str | None, typer.Option("--listen", "-l", metavar="ADDRESS", help=_ADDRESS_HELP)
    ] = None,
    log_level: Annotated[
        str | None, typer.Option(metavar="LEVEL", help="debug, info, warn or error.")
    ] = None,
    cluster: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Prove on a Ray cluster: host:port, auto or local."),
    ] = None,
) -> None:
    """Serve Filecoin's proofs to Curio, in place of cuzk."""
    config = read_config(file)
    if listen is not None:
        config = replace(config, listen=parse_address("--listen", listen))
    if log_level is not None:
        config = replace(config, level=parse_level("--log-level", log_level))
    if cluster is not None:
        config = replace(config, address=parse_cluster("--cluster", cluster))
    with _needing_the_extra():
        from pysupraseal._daemon import server

    with stderr_that_never_waits():
        handler = logging.StreamHandler()
        handler.setFormatter(_OneLine("%(asctime)s %(levelname)s %(message)s"))
        logging.basicConfig(handlers=[handler], level=config.level)
        server.serve(config)


def status(
    address: Annotated[str | None, typer.Argument(help=_ADDRESS_HELP)] = None,
    file: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a running daemon's devices, queues and parameters."""
    target = read_config(file).listen if address is None else parse_address("ADDRESS", address)
    with _needing_the_extra():
        import grpc

        from pysupraseal._daemon.client import Client
        from pysupraseal._daemon.schema import as_fields

    try:
        with Client(str(target)) as client:
            facts = as_fields(client.start("GetStatus", _PATIENCE_SECONDS).result())
    except grpc.RpcError as error:
        raise Error(f"no daemon answers without TLS at {target}: {error.details()}") from None
    report(as_json, facts, dict(_status_rows(facts)))


def _status_rows(facts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    used, budget = facts["pinned_memory_bytes"], facts["pinned_memory_limit_bytes"]
    completed, failed = facts["total_proofs_completed"], facts["total_proofs_failed"]
    yield "Up for", str(timedelta(seconds=facts["uptime_seconds"]))
    yield "Jobs", f"{completed:,} completed, {failed:,} failed"
    yield "Host memory", f"{format_size(used)} of {format_size(budget)}"
    for gpu in facts["gpus"]:
        free, total = format_size(gpu["vram_free_bytes"]), format_size(gpu["vram_total_bytes"])
        job = gpu["current_job_id"]
        doing = f"proving {job} ({gpu['current_proof_kind']})" if job else "idle"
        yield f"Device {gpu['ordinal']}", f"{gpu['name']}, {free} free of {total}, {doing}"
    for queue in facts["queues"]:
        counts = f"{queue['pending']} waiting, {queue['in_progress']} under way"
        yield f"Queue {printable(queue['proof_kind'])}", counts
    for each in facts["loaded_srs"]:
        state = f"{each['tier'].lower()}, {format_size(each['size_bytes'])}"
        yield f"Parameters {printable(each['circuit_id'])}", f"{state}, {each['ref_count']} jobs"
