"""The two spellings of a request as JSON: that of the samples, and the one that protobuf prints."""

from pathlib import Path
from typing import Any

from pysupraseal.filecoin import Request, RequestError
from pysupraseal.filecoin._messages import as_request, load_json, plain_fields

_WIDE_NUMBERS = ("sector_size", "registered_proof", "sector_number", "miner_id")


def read_request(raw: bytes, folder: Path | None) -> Request:
    """The samples' spelling goes first, since it needs no protobuf and allows other keys."""
    document = load_json(raw)
    try:
        return as_request(plain_fields(document), folder)
    except RequestError as error:
        if not (isinstance(document, dict) and _may_be_from_protobuf(document)):
            raise
        try:
            from pysupraseal._daemon.submission import fields_from_json
        except ModuleNotFoundError:
            raise RequestError(
                f"{error}. For the JSON that protobuf prints, install pysupraseal with its extra "
                "[daemon]"
            ) from None
    return as_request(fields_from_json(document), folder)


def _may_be_from_protobuf(document: dict[str, Any]) -> bool:
    return (
        "proofKind" in document
        or isinstance(document.get("proof_kind"), int)
        or any(isinstance(document.get(name), str) for name in _WIDE_NUMBERS)
        or ("registered_proof" not in document and "comm_r_old" in document)  # it omits a 0
    )
