"""`pysupraseal check`. `machine` has the daemon's rows, and `circuit` those of each kind."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from pysupraseal._cli.calling import needing_the_extra
from pysupraseal._cli.check import machine
from pysupraseal._cli.check.circuit import ROWS, Case
from pysupraseal._cli.check.finding import Finding, Verdict, found
from pysupraseal._cli.options import ConfigOption, DigestsOption, JsonOption, KindsOption
from pysupraseal._cli.output import Activity, activity, report
from pysupraseal._daemon.config import DEFAULT_FILE, Config, read_config
from pysupraseal._daemon.folder import daemons_folder
from pysupraseal._engine import Engine
from pysupraseal.filecoin import Kind, Parameters
from pysupraseal.filecoin._kind import SECTOR_SIZES

_USUAL_SIZE = 32 << 30


def check(
    config_file: ConfigOption = None,
    sector_size: Annotated[
        str | None,
        typer.Option(metavar="SIZE", help="By default those that the folder has, or else 32GiB."),
    ] = None,
    kinds: KindsOption = None,
    digests: DigestsOption = False,
    as_json: JsonOption = False,
) -> None:
    """Check all that the daemon's jobs will need. Exits with 1 if something is wrong."""
    config = read_config(config_file)
    size = sector_size and Parameters(Kind.POREP, sector_size).sector_size
    with needing_the_extra():
        import pysupraseal._daemon.server  # noqa: F401, since `serve` will

    with activity() as shown:
        chosen = list(dict.fromkeys(kinds or Kind))
        findings = list(_findings(config, config_file, size or None, chosen, digests, shown))
    failures = sum(each.verdict is Verdict.FAILED for each in findings)
    rows = {each.subject: f"{each.verdict:8}{each.text}" for each in findings}
    rows["Verdict"] = f"FAILED  {failures} of {len(findings)} checks" if failures else "Passed"
    report(as_json, {"passed": not failures, "checks": [each.as_json() for each in findings]}, rows)
    if failures:
        raise typer.Exit(1)


def _findings(
    config: Config,
    config_file: Path | None,
    size: int | None,
    kinds: list[Kind],
    digests: bool,
    shown: Activity,
) -> Iterator[Finding]:
    yield machine.settings(config, config_file or DEFAULT_FILE)
    yield found("Listening", machine.listening, config)
    if config.failed_requests:
        yield found("Failed requests", machine.failed_requests, config)
    yield (program := found("Filecoin program", machine.program))
    yield (folder := found("Folder", machine.folder, config))
    with ExitStack() as stack:
        engine = yield from machine.devices(config, stack, shown)
        if Verdict.FAILED in (program.verdict, folder.verdict):
            return
        cases = _cases(config, engine, size, kinds, digests, shown)
        for case in cases:
            for name, row in ROWS.items():
                subject = f"{case.files.kind} {SECTOR_SIZES[case.files.sector_size]} {name}"
                if finding := found(subject, row, case):
                    yield finding
        yield found("Disk", machine.disk, cases)


def _cases(
    config: Config,
    engine: Engine | None,
    size: int | None,
    kinds: list[Kind],
    digests: bool,
    shown: Activity,
) -> list[Case]:
    folder = daemons_folder(config)
    every = [Parameters(kind, each, folder.path) for each in SECTOR_SIZES for kind in Kind]
    present = [files for files in every if os.path.lexists(files.params_path)]
    sizes = [size] if size else {files.sector_size for files in present} or [_USUAL_SIZE]
    kept = [files for files in present if files.kind is Kind.WINNING_POST]
    return [
        Case(files, folder, config, engine, kept, digests, shown)
        for files in every
        if files.kind in kinds and files.sector_size in sizes
    ]
