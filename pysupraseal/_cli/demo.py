import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from pysupraseal import MODULUS, ArgumentError, Prover, VerificationError, verify
from pysupraseal._circuit.keygen import write_params
from pysupraseal._cli.options import DeviceOption, JsonOption
from pysupraseal._cli.output import activity, format_device, format_seconds, report
from pysupraseal._cli.statements import format_inputs
from pysupraseal._system.devices import resolve
from pysupraseal._system.files import write_folder
from pysupraseal._tools.demo.mimc import ROUNDS, preimage_circuit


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
    device_id = resolve(device, warn=True)
    system = preimage_circuit((secrets.randbelow(MODULUS), secrets.randbelow(MODULUS)))
    circuit, witness, seconds = system.circuit(), system.witness(), {}
    inputs = circuit.public_inputs(witness)

    with tempfile.TemporaryDirectory(prefix="pysupraseal-") as scratch, activity() as shown:

        @contextmanager
        def timed(stage: str) -> Iterator[None]:
            shown.step(stage.capitalize())
            began = time.perf_counter()
            yield
            seconds[stage] = time.perf_counter() - began

        with timed("setup"):
            params = write_params(circuit, Path(scratch, "demo.params"), device_id, None)
        with timed("load"):
            prover = Prover(params, circuit=circuit, device=str(device_id), verify=False)
            prover.wait_until_loaded()
        with prover, timed("prove"):
            proof = prover.prove(witness)
        with timed("verify"):
            key = params.verifying_key
            valid = verify(key, proof, inputs)
        params_bytes = params.path.read_bytes()
    if not valid:
        raise VerificationError(f"{device_id} made a proof that does not verify")

    constraints = circuit.constraint_count
    facts = {
        "constraints": constraints,
        "device": str(device_id),
        "inputs": list(map(str, inputs)),
        "proof": bytes(proof).hex(),
        "valid": valid,
        "seconds": seconds,
    }
    rows = {
        "Circuit": f"a preimage of the {ROUNDS}-round MiMC hash, {constraints} constraints",
        "Hash": f"{inputs[0]:#066x}",
        "Parameters": "made here for this demo, which is no ceremony",
        "Back end": format_device(device_id),
        **{stage.capitalize(): format_seconds(value) for stage, value in seconds.items()},
        "Proof": f"valid, {len(bytes(proof))} bytes",
    }
    if keep:
        files = {
            "demo.params": params_bytes,
            "demo.vk": bytes(key),
            "demo.proof": bytes(proof),
            "demo.json": format_inputs([inputs]),
        }
        write_folder(keep, files)
        system.assignment().save(keep / "demo.npz")
        rows["Files"] = f"demo.npz, {', '.join(files)} in {keep}"
    report(as_json, facts, rows)
