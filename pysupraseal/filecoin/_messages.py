"""Requests as files: cuzk's SubmitProofRequest as JSON, with its field names and plain numbers."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pysupraseal._system.files import AnyPath, reading
from pysupraseal.filecoin._kind import Kind
from pysupraseal.filecoin._payloads import MOST_POREP_BYTES, RequestError, from_base64
from pysupraseal.filecoin._request import Request
from pysupraseal.filecoin._worker import Cancelled

AnyRequest = TypeVar("AnyRequest", bound=Request)

PROOF_KINDS = {
    Kind.POREP: "POREP_SEAL_COMMIT",
    Kind.SNAP_DEALS: "SNAP_DEALS_UPDATE",
    Kind.WINDOW_POST: "WINDOW_POST_PARTITION",
    Kind.WINNING_POST: "WINNING_POST",
}
COMMITMENTS = ("comm_r_old", "comm_r_new", "comm_d_new")
_MOST_FILE_BYTES = MOST_POREP_BYTES // 3 * 4  # a payload, in base64


def read_payload(path: Path) -> bytes:
    with reading(path, RequestError) as file:
        fits = os.fstat(file.fileno()).st_size <= _MOST_FILE_BYTES  # a pipe states no size
        if fits and len(raw := file.read(_MOST_FILE_BYTES + 1)) <= _MOST_FILE_BYTES:
            return raw
    raise RequestError(f"{path} is over the limit of {_MOST_FILE_BYTES >> 20} MiB")


def load_json(raw: bytes) -> object:
    try:
        return json.loads(raw)
    except (ValueError, RecursionError) as error:
        raise RequestError(f"it is not JSON: {error}") from None


def parse_message(raw: bytes) -> dict[str, Any]:
    return plain_fields(load_json(raw))


def plain_fields(document: object) -> dict[str, Any]:
    """The message's fields, with base64 turned into bytes."""
    message = dict(document) if isinstance(document, dict) else {}
    if message.get("proof_kind") not in [*PROOF_KINDS.values()]:
        raise RequestError(f"it needs a proof_kind, one of {', '.join(PROOF_KINDS.values())}")
    for name in message.keys() & {"vanilla_proof", "randomness", *COMMITMENTS}:
        message[name] = from_base64(name, message[name])
    if isinstance(proofs := message.get("vanilla_proofs"), list):
        message["vanilla_proofs"] = [from_base64("a vanilla proof", each) for each in proofs]
    return message


def as_request(
    message: Mapping[str, Any], folder: AnyPath | None, cancelled: Cancelled = None
) -> Request:
    return build_request(Request, message, folder, cancelled)


def build_request(
    cls: type[AnyRequest], message: Mapping[str, Any], folder: AnyPath | None, cancelled: Cancelled
) -> AnyRequest:
    def fields(*names: str) -> dict[str, Any]:
        if missing := [name for name in names if name not in message]:
            raise RequestError(f"it has no {missing[0]}")
        return {name: message[name] for name in names} | {"folder": folder, "cancelled": cancelled}

    if message["proof_kind"] == PROOF_KINDS[Kind.POREP]:
        given = fields("vanilla_proof", "miner_id", "sector_number")
        return cls.porep(given.pop("vanilla_proof"), **given)
    if message["proof_kind"] == PROOF_KINDS[Kind.SNAP_DEALS]:
        return cls.snap_deals(**fields("vanilla_proofs", "registered_proof", *COMMITMENTS))
    given = fields("vanilla_proofs", "registered_proof", "miner_id", "randomness")
    if message["proof_kind"] == PROOF_KINDS[Kind.WINNING_POST]:
        return cls.winning_post(**given)
    return cls.window_post(partition_index=message.get("partition_index", 0), **given)
