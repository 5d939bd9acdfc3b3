"""Checks the fields of a request."""

import base64
import itertools
from collections.abc import Iterable

from pysupraseal.errors import Error
from pysupraseal.filecoin._kind import Kind
from pysupraseal.filecoin._worker import Piece

MOST_PAYLOAD_BYTES = 256 << 20
MOST_POREP_BYTES = 768 << 20  # a non-interactive one has over 600 MiB

_MOST_VANILLA_PROOFS = 1 << 18  # above any count that the component takes
_DIGEST_BYTES = 32


class RequestError(Error, ValueError):
    """A request is malformed or unsupported, or its vanilla proofs do not verify."""


def most_payload_bytes(kind: Kind) -> int:
    return MOST_POREP_BYTES if kind is Kind.POREP else MOST_PAYLOAD_BYTES


def as_number(name: str, value: object, bits: int = 64) -> int:
    if isinstance(value, bool) or not (isinstance(value, int) and 0 <= value < 1 << bits):
        raise RequestError(f"{name} must be an integer from 0 to 2^{bits} - 1")
    return value


def as_digest(name: str, value: object) -> list[int]:
    if len(raw := _as_bytes(name, value)) != _DIGEST_BYTES:
        raise RequestError(f"{name} has {len(raw)} bytes, not {_DIGEST_BYTES}")
    return list(raw)


def prover_id(miner_id: object) -> list[int]:
    """The miner's number as LEB128, filled up with zeros."""
    rest, digits = as_number("miner_id", miner_id), []
    while rest:
        rest, digit = divmod(rest, 128)
        digits.append(digit + 128 * bool(rest))
    return digits + [0] * (_DIGEST_BYTES - len(digits))


def as_vanilla_proofs(proofs: object) -> list[Piece]:
    if not isinstance(proofs, Iterable) or isinstance(proofs, str | bytes | bytearray | memoryview):
        raise RequestError(f"vanilla_proofs must be a list of bytes, not {type(proofs).__name__}")
    listed: list[Piece] = []
    size = 0
    for proof in itertools.islice(proofs, _MOST_VANILLA_PROOFS + 1):
        listed.append(_as_piece("a vanilla proof", proof))
        _check_size(size := size + len(listed[-1]), MOST_PAYLOAD_BYTES)
    if len(listed) > _MOST_VANILLA_PROOFS:
        raise RequestError(f"there are over {_MOST_VANILLA_PROOFS} vanilla proofs")
    return listed


def as_commit_phase1(file: object) -> Piece:
    _check_size(len(raw := _as_piece("the commit-phase-1 file", file)), MOST_POREP_BYTES)
    return raw


def from_base64(name: str, text: str) -> bytes:
    try:
        return base64.b64decode(text, validate=True)
    except (ValueError, TypeError):
        raise RequestError(f"{name} is not base64") from None


def _as_piece(name: str, value: object) -> Piece:
    """A view of bytes, which cannot change, needs no copy."""
    if isinstance(value, memoryview) and isinstance(value.obj, bytes) and value.c_contiguous:
        return value.cast("B") if value.nbytes else b""
    return _as_bytes(name, value)


def _as_bytes(name: str, value: object) -> bytes:
    if not isinstance(value, bytes | bytearray | memoryview):
        raise RequestError(f"{name} must be bytes, not {type(value).__name__}")
    return bytes(value)


def _check_size(size: int, most: int) -> None:
    if size > most:
        raise RequestError(f"the payload is over the limit of {most >> 20} MiB")
