from pathlib import Path
from typing import Annotated

import typer

from pysupraseal import ArgumentError
from pysupraseal._cli.options import JsonOption, KeyArgument
from pysupraseal._cli.output import activity, report
from pysupraseal._cli.statements import read_inputs, read_key, read_proofs
from pysupraseal._core.verifier import invalid_partitions


def verify(
    key_file: KeyArgument,
    proof_file: Annotated[Path, typer.Argument(help="192 bytes for each partition, or their hex.")],
    inputs: Annotated[
        Path | None,
        typer.Option(help="The public inputs without the constant one, as JSON or plain text."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Check a proof. Exits with 0 if it is valid, and with 1 if it is not."""
    with activity() as shown:
        shown.step("Verifying")
        proofs, key = read_proofs(proof_file), read_key(key_file)
        count = key.public_input_count
        if count and not inputs:
            raise ArgumentError(
                f"give --inputs: the number of public inputs in {key_file} is {count}"
            )
        statements = read_inputs(inputs, len(proofs), count) if inputs else [[] for _ in proofs]
        invalid = invalid_partitions(key, proofs, statements)

    rows = {"Proof": "invalid" if invalid else "valid"}
    if len(proofs) > 1:
        rows["Partitions"] = str(len(proofs))
        if invalid:
            rows["Invalid"] = f"{', '.join(map(str, invalid))} (counted from 0)"
    facts = {"valid": not invalid, "partitions": len(proofs), "invalid_partitions": invalid}
    report(as_json, facts, rows)
    if invalid:
        raise typer.Exit(1)
