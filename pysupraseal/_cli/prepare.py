"""The command that prepares the keys of Filecoin's circuits."""

import os
import time
from typing import Annotated

import typer

from pysupraseal import Circuit, prepare_key
from pysupraseal._circuit.bases import fault_of_prepared_key
from pysupraseal._circuit.prepared import Preparation, prepared_path
from pysupraseal._cli.folder import chosen_folder
from pysupraseal._cli.options import (
    ConfigOption,
    DeviceOption,
    FolderOption,
    JsonOption,
    SectorSizeArgument,
    VramLimitOption,
    vram_bytes,
)
from pysupraseal._cli.output import activity, complain, format_seconds, report
from pysupraseal._system.devices import resolve
from pysupraseal._system.sizes import format_size
from pysupraseal.filecoin import Kind, Parameters
from pysupraseal.filecoin._file_checks import require_own_circuit, require_sound

# The others have almost no rows that are zero.
KINDS_THAT_GAIN = (Kind.POREP, Kind.SNAP_DEALS)


def prepare(
    sector_size: SectorSizeArgument,
    kinds: Annotated[
        list[Kind] | None,
        typer.Option("--kind", help="May be repeated. By default PoRep and SnapDeals, if there."),
    ] = None,
    folder: FolderOption = None,
    config_file: ConfigOption = None,
    device: DeviceOption = "auto",
    vram_limit: VramLimitOption = None,
    as_json: JsonOption = False,
) -> None:
    """Prepare keys that make proofs faster. A key that is there and good is kept."""
    chosen, limit = chosen_folder(folder, config_file), vram_bytes(vram_limit)
    wanted = [Parameters(kind, sector_size, chosen.path) for kind in kinds or KINDS_THAT_GAIN]
    if not kinds:
        wanted = [files for files in wanted if os.path.lexists(files.params_path)] or wanted
    found = {files: require_sound(files, chosen.setting) for files in wanted}
    device_id = resolve(device, warn=True)
    to_do: dict[Parameters, Circuit] = {}
    with activity() as shown:
        for files in found:
            circuit = files.circuit(progress=shown.step(f"Recording {files.kind}"))
            require_own_circuit(files, circuit)
            shown.step(f"Looking for a key of {files.kind}")
            if fault_of_prepared_key(files.params_path, circuit, device_id, limit or 0):
                to_do[files] = circuit
    for files, circuit in to_do.items():
        needs = Preparation.of(found[files], circuit)
        disk, memory = map(format_size, needs)
        complain(
            "note",
            f"{files.kind} takes {disk} in {chosen.path}, and {memory} of memory for a while",
        )

    facts: dict[str, dict[str, object]] = {
        files.kind: {"path": str(prepared_path(files.params_path)), "seconds": None}
        for files in found
    }
    rows = {kind: f"{each['path']}, kept" for kind, each in facts.items()}
    with activity() as shown:
        for files, circuit in to_do.items():
            began, progress = time.monotonic(), shown.step(f"Preparing {files.kind}")
            path = prepare_key(
                found[files], circuit, device=str(device_id), vram_limit=limit, progress=progress
            )
            seconds = time.monotonic() - began
            facts[files.kind] = {"path": str(path), "seconds": seconds}
            rows[files.kind] = f"{path}, made and checked in {format_seconds(seconds)}"
    report(as_json, facts, rows)
