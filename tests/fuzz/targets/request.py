"""A Filecoin request as a file, as far as Python reads it."""

import json
from base64 import b64encode

from pysupraseal.filecoin._messages import parse_message
from pysupraseal.filecoin._payloads import RequestError, as_commit_phase1, as_vanilla_proofs

_ENVELOPE = b'{"SectorNum": 7, "Phase1Out": "e30="}'


def seeds():
    messages = [
        {"proof_kind": "POREP_SEAL_COMMIT", "vanilla_proof": b64encode(_ENVELOPE).decode()},
        {"proof_kind": "WINNING_POST", "vanilla_proofs": ["e30="], "randomness": "AAAA"},
    ]
    return [json.dumps(message).encode() for message in messages]


def accepts(data):
    try:
        message = parse_message(data)
        as_vanilla_proofs(message.get("vanilla_proofs", []))
        as_commit_phase1(message.get("vanilla_proof", _ENVELOPE))
    except RequestError:
        return False
    return True
