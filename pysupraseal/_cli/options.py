"""Options that several commands take."""

from typing import Annotated

import typer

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
