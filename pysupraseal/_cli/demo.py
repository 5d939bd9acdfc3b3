import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from pysupraseal import MODULUS, ArgumentError, Prover, VerificationError, verify
from pysupraseal._cli.options import DeviceOption, JsonOption
from pysupraseal._cli.output import activity, format_device, format_seconds, report
from pysupraseal._cli.statements import format_inputs
from pysupraseal._demo.keygen import generate_params
from pysupraseal._demo.mimc import ROUNDS, preimage_circuit
from pysupraseal._devices import resolve
from pysupraseal._files import writing


def demo(
    device: DeviceOption = "auto",
    keep: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Leave the files in DIR, to try the other commands on."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Set up a small circuit, prove it and verify the proof."""
    if keep and keep.exists() and not keep.is_dir():
        raise ArgumentError(f"--keep names {keep}, which is not a folder")
    target = resolve(device, warn=True)
    system = preimage_circuit((secrets.randbelow(MODULUS), secrets.randbelow(MODULUS)))
    assignment, seconds = system.assignment(), {}
    inputs = assignment.public_inputs

    with tempfile.TemporaryDirectory(prefix="pysupraseal-") as scratch, activity() as shown:

        @contextmanager
        def timed(stage: str) -> Iterator[None]:
            shown.step(stage.capitalize())
            began = time.perf_counter()
            yield
            seconds[stage] = time.perf_counter() - began

        with timed("setup"):
            params = generate_params(system)
            Path(scratch, "demo.params").write_bytes(params)
        with timed("load"):
            prover = Prover(Path(scratch, "demo.params"), device=str(target), verify=False)
            prover.wait_until_loaded()
        with prover, timed("prove"):
            proof = prover.prove(assignment)
        with timed("verify"):
            key = prover.params.verifying_key
            valid = verify(key, proof, inputs)
    if not valid:
        raise VerificationError(f"{target} made a proof that does not verify")

    facts = {
        "constraints": len(assignment.a),
        "device": str(target),
        "inputs": list(map(str, inputs)),
        "proof": bytes(proof).hex(),
        "valid": valid,
        "seconds": seconds,
    }
    rows = {
        "Circuit": f"a preimage of the {ROUNDS}-round MiMC hash, {len(assignment.a)} constraints",
        "Hash": f"{inputs[0]:#066x}",
        "Back end": format_device(target),
        **{stage.capitalize(): format_seconds(value) for stage, value in seconds.items()},
        "Proof": f"valid, {len(bytes(proof))} bytes",
    }
    if keep:
        keep.mkdir(parents=True, exist_ok=True)
        assignment.save(keep / "demo.npz")
        files = {
            "demo.params": params,
            "demo.vk": bytes(key),
            "demo.proof": bytes(proof),
            "demo.json": format_inputs([inputs]),
        }
        for name, contents in files.items():
            with writing(keep / name) as file:
                file.write(contents)
        rows["Files"] = f"demo.npz, {', '.join(files)} in {keep}"
    report(as_json, facts, rows)
