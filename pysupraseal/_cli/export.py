import json
from pathlib import Path
from typing import Annotated

import typer

from pysupraseal import ArgumentError, VerifyingKey
from pysupraseal._cli.options import JsonOption, KeyArgument, refuse_overwriting
from pysupraseal._cli.output import report
from pysupraseal._cli.statements import format_inputs, read_inputs, read_proofs
from pysupraseal._core.snarkjs import key_document, proof_document
from pysupraseal._system.files import write_folder


def export(
    key_file: KeyArgument,
    proof_file: Annotated[Path, typer.Argument(help="One proof's 192 bytes, or their hex.")],
    snarkjs: Annotated[
        Path, typer.Option(metavar="DIR", help="Gets verification_key.json and proof.json.")
    ],
    inputs: Annotated[
        Path | None, typer.Option(help="Public inputs, to be written to DIR as public.json.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write a verifying key and a proof for another verifier."""
    proofs, key = read_proofs(proof_file), VerifyingKey(key_file)
    if len(proofs) > 1:
        raise ArgumentError(f"{proof_file} has {len(proofs)} partitions, and snarkjs takes one")
    documents = {"verification_key.json": key_document(key), "proof.json": proof_document(*proofs)}
    files = {name: json.dumps(each, indent=1).encode() + b"\n" for name, each in documents.items()}
    if inputs:
        files["public.json"] = format_inputs(read_inputs(inputs, 1, key.public_input_count))
    paths = [snarkjs / name for name in files]
    refuse_overwriting([key_file, proof_file], paths)
    write_folder(snarkjs, files)
    report(as_json, {"files": list(map(str, paths))}, {"Files": f"{', '.join(files)} in {snarkjs}"})
