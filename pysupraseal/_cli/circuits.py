"""The commands that begin from a circuit."""

import time
from pathlib import Path
from typing import Annotated

import typer

from pysupraseal import Circuit
from pysupraseal._circuit.keygen import NO_CEREMONY, key_path, write_params
from pysupraseal._cli.options import DeviceOption, JsonOption, refuse_overwriting
from pysupraseal._cli.output import activity, complain, format_device, format_seconds, report
from pysupraseal._system.devices import resolve
from pysupraseal._system.sizes import format_size

CircuitArgument = Annotated[
    Path, typer.Argument(help="circom's .r1cs, cuzk's PCE file, or a compact file.")
]


def _describe(circuit: Circuit) -> tuple[dict[str, object], dict[str, str]]:
    names = ("constraint_count", "term_count", "input_count", "aux_count", "witness_length")
    unused = circuit.witness_length - circuit.input_count - circuit.aux_count
    rows = {
        "Constraints": f"{circuit.constraint_count:,}, with {circuit.term_count:,} terms",
        "Public inputs": f"{circuit.input_count - 1:,}",
        "Aux values": f"{circuit.aux_count:,}" + (f", and {unused:,} unused" if unused else ""),
    }
    return {name: getattr(circuit, name) for name in names}, rows


def setup(
    circuit_file: CircuitArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The .params file. The .vk file goes beside it.")
    ],
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Make a circuit's parameters for tests and development. This is no ceremony."""
    key_file = key_path(output)
    refuse_overwriting([circuit_file], [output, key_file])
    device_id = resolve(device, warn=True)
    with activity() as shown:
        circuit = Circuit.load(circuit_file, progress=shown.step("Reading the circuit"))
        began = time.perf_counter()
        params = write_params(circuit, output, device_id, shown.step("Setting up"))
        seconds = time.perf_counter() - began
    complain("warning", NO_CEREMONY)

    facts, rows = _describe(circuit)
    facts |= {
        "params": str(output),
        "vk": str(key_file),
        "file_bytes": params.file_bytes,
        "device": str(device_id),
        "seconds": seconds,
    }
    rows |= {
        "Back end": format_device(device_id),
        "Setup": format_seconds(seconds),
        "Parameters": f"{output}, {format_size(params.file_bytes)}",
        "Verifying key": str(key_file),
    }
    report(as_json, facts, rows)


def convert(
    circuit_file: CircuitArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="Gets the compact file.")],
    as_json: JsonOption = False,
) -> None:
    """Write a circuit as a compact file, which needs no parsing."""
    refuse_overwriting([circuit_file], [output])
    with activity() as shown:
        circuit = Circuit.convert(circuit_file, output, progress=shown.step("Converting"))
    (facts, rows), size = _describe(circuit), output.stat().st_size
    facts |= {"output": str(output), "file_bytes": size}
    report(as_json, facts, rows | {"File": f"{output}, {format_size(size)}"})
