"""What Filecoin's published crates make of a request, from the program that make puts on PATH."""

import base64
import hashlib
import json
import os
import subprocess
import tempfile

import pytest

from pysupraseal.filecoin import _workers
from pysupraseal.filecoin._messages import COMMITMENTS, PROOF_KINDS
from pysupraseal.filecoin._payloads import prover_id


def as_input(message, draw):
    (kind,) = (kind for kind, name in PROOF_KINDS.items() if name == message["proof_kind"])
    fields = {name: list(message[name]) for name in message.keys() & {"randomness", *COMMITMENTS}}
    fields["prover_id"] = prover_id(message["miner_id"])
    fields["sector_number"] = message.get("sector_number")
    vanilla = message.get("vanilla_proofs") or [
        base64.b64decode(json.loads(message["vanilla_proof"])["Phase1Out"])
    ]
    request = {"kind": kind, "registered_proof": message["registered_proof"], "fields": fields}
    return json.dumps(
        request | {"draw": draw, "vanilla": [each.hex() for each in vanilla]}
    ).encode()


def published(message, *arguments, folder="", output=subprocess.PIPE, draw="AsTheNetwork"):
    return subprocess.run(
        ["published", *map(str, arguments)],
        input=as_input(message, draw),
        env=os.environ | {"PYSUPRASEAL_BACKEND": "cpu", "FIL_PROOFS_PARAMETER_CACHE": str(folder)},
        stdout=output,
        check=True,
    ).stdout


def is_accepted(message, proof, folder, draw="AsTheNetwork"):
    """By the verifier that the network runs. What `seeded_program` proves is "FromTheSeed"."""
    return json.loads(published(message, "verify", proof.hex(), folder=folder, draw=draw))


def without_answers(message):
    """All that a verifier needs of a PoRep of our samples. It would be slow to parse the rest."""
    envelope = json.loads(message["vanilla_proof"])
    output = base64.b64decode(envelope["Phase1Out"])
    output = output[: output.index(b"[")] + b"[]}," + output[output.rindex(b'"comm_r":') :]
    envelope["Phase1Out"] = base64.b64encode(output).decode()
    return message | {"vanilla_proof": json.dumps(envelope).encode()}


def assert_is_the_published_witness(request, message, partition):
    """With and without AVX-512. Digests are compared, since pytest would try to show gigabytes."""
    with tempfile.TemporaryFile() as file:
        published(message, "witness", partition, output=file)
        for unwanted in "10":
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("PYSUPRASEAL_NO_AVX512", unwanted)
                _workers.idle.shrink_to(0)
                packed = request.witness(partition)._packed
            file.seek(0)
            for name in ("other_values", "inputs", "ones", "others"):
                ours = getattr(packed, name)
                theirs = hashlib.sha256(file.read(ours.nbytes))
                assert hashlib.sha256(ours).hexdigest() == theirs.hexdigest(), (name, unwanted)
            assert not file.read(1)
