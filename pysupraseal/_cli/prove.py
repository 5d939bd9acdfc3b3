import time
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from pysupraseal import ArgumentError, Assignment, AssignmentError, Circuit, Params, Prover, Witness
from pysupraseal._cli.options import (
    DeviceOption,
    JsonOption,
    VramLimitOption,
    refuse_overwriting,
    vram_bytes,
)
from pysupraseal._cli.output import activity, format_device, format_seconds, report
from pysupraseal._cli.statements import format_inputs
from pysupraseal._system.devices import resolve
from pysupraseal._system.files import writing


def _read(path: Path, circuit: Circuit | None) -> tuple[Assignment | Witness, list[int]]:
    """One partition, and its public inputs."""
    if circuit is None:
        assignment = Assignment.load(path, mmap=True)
        return assignment, assignment.public_inputs
    witness = Witness.load(path)
    try:
        return witness, circuit.public_inputs(witness)
    except AssignmentError as error:
        raise AssignmentError(f"{path}: {error}") from None


def prove(
    params_file: Annotated[Path, typer.Argument(help="The .params file.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="Gets 192 bytes for each partition, in order.")
    ],
    assignment_files: Annotated[
        list[Path] | None,
        typer.Argument(help="An .npz file for each partition."),
    ] = None,
    circuit_file: Annotated[
        Path | None,
        typer.Option("--circuit", metavar="FILE", help="The circuit that --witness belongs to."),
    ] = None,
    witness_files: Annotated[
        list[Path] | None,
        typer.Option(
            "--witness", metavar="FILE", help="A .wtns file. Repeat the option for each partition."
        ),
    ] = None,
    inputs_output: Annotated[
        Path | None, typer.Option(help="Gets the public inputs, as the verify command reads them.")
    ] = None,
    device: DeviceOption = "auto",
    vram_limit: VramLimitOption = None,
    verify: Annotated[bool, typer.Option(help="Check each proof before writing it.")] = True,
    as_json: JsonOption = False,
) -> None:
    """Prove one assignment or witness, or several as one batch."""
    if bool(assignment_files) == bool(witness_files):
        raise ArgumentError("give either .npz assignments, or --circuit and --witness")
    if bool(circuit_file) != bool(witness_files):
        raise ArgumentError("--circuit and --witness go together")
    partition_files = assignment_files or witness_files or []
    limit = vram_bytes(vram_limit)
    outputs = [output, inputs_output] if inputs_output else [output]
    refuse_overwriting([params_file, circuit_file or params_file, *partition_files], outputs)
    params, device_id = Params(params_file), resolve(device, warn=True)

    with ExitStack() as stack:
        # Opened first, so that a wrong folder does not cost a proof.
        files = [stack.enter_context(writing(path)) for path in outputs]
        shown = stack.enter_context(activity())
        circuit = None
        if circuit_file:
            circuit = Circuit.load(circuit_file, progress=shown.step("Reading the circuit"))
        shown.step("Reading witnesses" if circuit else "Reading assignments")
        partitions, statements = zip(
            *(_read(path, circuit) for path in partition_files), strict=True
        )
        if inputs_output:
            files[1].write(format_inputs(list(statements)))
        began, progress = time.perf_counter(), shown.step("Loading parameters")
        with Prover(
            params, circuit=circuit, device=str(device_id), verify=verify, vram_limit=limit
        ) as prover:
            prover.wait_until_loaded(progress=progress)
            loaded = time.perf_counter()
            shown.step("Proving")
            proofs = prover.prove_batch(partitions)
            seconds = {"load": loaded - began, "prove": time.perf_counter() - loaded}
        raw = b"".join(map(bytes, proofs))
        files[0].write(raw)

    facts = {
        "output": str(output),
        "partitions": len(proofs),
        "proof": raw.hex(),
        "verified": verify,
        "device": str(device_id),
        "seconds": seconds,
        "timings": [proof.timings and asdict(proof.timings) for proof in proofs],
    }
    rows = {
        "Back end": format_device(device_id),
        "Load": format_seconds(seconds["load"]),
        "Prove": format_seconds(seconds["prove"]),
        "Proof": f"{output}, {len(raw)} bytes, {'verified' if verify else 'not verified'}",
    }
    report(as_json, facts, rows)
