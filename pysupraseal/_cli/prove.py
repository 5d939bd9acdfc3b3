import os
import time
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from pysupraseal import ArgumentError, Assignment, Params, Prover
from pysupraseal._cli.options import DeviceOption, JsonOption, VramLimitOption
from pysupraseal._cli.output import activity, format_device, format_seconds, report
from pysupraseal._cli.statements import format_inputs
from pysupraseal._devices import resolve
from pysupraseal._files import writing
from pysupraseal._sizes import parse_size


def _refuse_overwriting(sources: list[Path], outputs: list[Path]) -> None:
    taken = set(map(os.path.realpath, sources))
    for path in outputs:
        if os.path.realpath(path) in taken:
            raise ArgumentError(f"{path} is named twice, and would be overwritten")
        taken.add(os.path.realpath(path))


def prove(
    params_file: Annotated[Path, typer.Argument(help="The .params file.")],
    assignment_files: Annotated[
        list[Path], typer.Argument(help="An .npz file for each partition.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="Gets 192 bytes for each partition, in order.")
    ],
    inputs_output: Annotated[
        Path | None, typer.Option(help="Gets the public inputs, as the verify command reads them.")
    ] = None,
    device: DeviceOption = "auto",
    vram_limit: VramLimitOption = None,
    verify: Annotated[bool, typer.Option(help="Check each proof before writing it.")] = True,
    as_json: JsonOption = False,
) -> None:
    """Prove one assignment, or several as one batch."""
    limit = None if vram_limit is None else parse_size("--vram-limit", vram_limit)
    outputs = [output, inputs_output] if inputs_output else [output]
    _refuse_overwriting([params_file, *assignment_files], outputs)
    params, target = Params(params_file), resolve(device, warn=True)

    with ExitStack() as stack:
        # Opened first, so that a wrong folder does not cost a proof.
        files = [stack.enter_context(writing(path)) for path in outputs]
        shown = stack.enter_context(activity())
        shown.step("Reading assignments")
        assignments = [Assignment.load(path, mmap=True) for path in assignment_files]
        if inputs_output:
            files[1].write(format_inputs([each.public_inputs for each in assignments]))
        began, progress = time.perf_counter(), shown.step("Loading parameters")
        with Prover(params, device=str(target), verify=verify, vram_limit=limit) as prover:
            prover.wait_until_loaded(progress=progress)
            loaded = time.perf_counter()
            shown.step("Proving")
            proofs = prover.prove_batch(assignments)
            seconds = {"load": loaded - began, "prove": time.perf_counter() - loaded}
        raw = b"".join(map(bytes, proofs))
        files[0].write(raw)

    facts = {
        "output": str(output),
        "partitions": len(proofs),
        "proof": raw.hex(),
        "verified": verify,
        "device": str(target),
        "seconds": seconds,
        "timings": [proof.timings and asdict(proof.timings) for proof in proofs],
    }
    rows = {
        "Back end": format_device(target),
        "Load": format_seconds(seconds["load"]),
        "Prove": format_seconds(seconds["prove"]),
        "Proof": f"{output}, {len(raw)} bytes, {'verified' if verify else 'not verified'}",
    }
    report(as_json, facts, rows)
