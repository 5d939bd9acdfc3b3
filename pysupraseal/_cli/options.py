"""Arguments and options that several commands take."""

import os
from pathlib import Path
from typing import Annotated

import typer

from pysupraseal._daemon.config import DEFAULT_FILE
from pysupraseal._system.sizes import parse_size
from pysupraseal.errors import ArgumentError
from pysupraseal.filecoin import Kind

KeyArgument = Annotated[Path, typer.Argument(help="A .vk or .params file.")]
DeviceOption = Annotated[
    str,
    typer.Option("--device", metavar="DEVICE", help="auto, cpu, cuda (every GPU) or cuda:INDEX."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of text.")]
VramLimitOption = Annotated[
    str | None,
    typer.Option(
        "--vram-limit", metavar="SIZE", help="The most memory to use on a GPU, such as 9.5GiB."
    ),
]
ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config", "-c", metavar="FILE", help=f"The daemon's TOML file, such as {DEFAULT_FILE}."
    ),
]
FolderOption = Annotated[
    Path | None,
    typer.Option(
        "--params", metavar="FOLDER", help="The parameters. By default FIL_PROOFS_PARAMETER_CACHE."
    ),
]
SectorSizeArgument = Annotated[str, typer.Argument(help="2KiB, 8MiB, 512MiB, 32GiB or 64GiB.")]
KindsOption = Annotated[
    list[Kind] | None, typer.Option("--kind", help="Only this kind of proof. May be repeated.")
]
DigestsOption = Annotated[
    bool, typer.Option("--digests", help="Compare with the published digests.")
]
ProofOption = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="Gets the proof. By default it is shown in hex."),
]


def vram_bytes(option: str | None) -> int | None:
    return None if option is None else parse_size("--vram-limit", option)


def refuse_overwriting(sources: list[Path], outputs: list[Path]) -> None:
    taken = set(map(os.path.realpath, sources))
    for path in outputs:
        if os.path.realpath(path) in taken:
            raise ArgumentError(f"{path} is named twice, and would be overwritten")
        taken.add(os.path.realpath(path))
