"""Files of keys, public inputs and proofs, as people write them."""

import json
import re
from contextlib import suppress
from pathlib import Path

from pysupraseal._core.file_kinds import FileKind, kind_of, naming_mistakes
from pysupraseal._core.proof import Proof, split_proofs
from pysupraseal._core.scalars import MODULUS
from pysupraseal._core.snarkjs import key_from_document, proof_from_document
from pysupraseal._core.verifier import VerifyingKey
from pysupraseal._system.files import reading
from pysupraseal.errors import ArgumentError, Error, ParamsError, ProofError

_SPARE_BYTES = 1 << 20
_MOST_KEY_BYTES = 1 << 28
_BYTES_FOR_EACH_INPUT = 512
_INTEGER = re.compile(r"\+?(?:0x(?P<hex>[0-9a-f]{1,128})|(?P<decimal>[0-9]{1,160}))", re.IGNORECASE)


def _read(path: Path, limit: int, what: str, failure: type[Error]) -> bytes:
    with reading(path, failure) as file:
        raw = file.read(limit + 1)
    if len(raw) > limit:
        raise failure(f"{path} is too large to be {what}: it has over {limit} bytes")
    return raw


def _decode(raw: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, with a byte-order mark or without."""
    return raw.decode(json.detect_encoding(raw)).strip()


def read_key(path: Path) -> VerifyingKey:
    """A .vk or .params file, or snarkjs's JSON."""
    if kind_of(path) is not FileKind.SNARKJS_KEY:
        return VerifyingKey(path)
    raw = _read(path, _MOST_KEY_BYTES, "a verifying key", ParamsError)
    try:
        return key_from_document(json.loads(raw))
    except (ValueError, RecursionError) as error:
        raise ParamsError(f"{path}: {error}") from None


def read_proofs(path: Path) -> list[Proof]:
    """192 bytes for each partition, the same in hex, or snarkjs's JSON."""
    if kind_of(path) is not FileKind.SNARKJS_PROOF:
        with naming_mistakes(path, ProofError):
            return _read_encoded_proofs(path)
    raw = _read(path, _SPARE_BYTES, "a proof", ProofError)
    try:
        return [proof_from_document(json.loads(raw))]
    except (ValueError, RecursionError) as error:
        raise ProofError(f"{path}: {error}") from None


def _read_encoded_proofs(path: Path) -> list[Proof]:
    raw = _read(path, _SPARE_BYTES, "a proof", ProofError)
    with suppress(ValueError):  # a binary proof is never hex: its first byte has the top bit set
        raw = bytes.fromhex(_decode(raw).lower().removeprefix("0x")) or raw
    try:
        return split_proofs(raw)
    except ProofError as error:
        raise ProofError(f"{path}: {error}") from None


def format_inputs(statements: list[list[int]]) -> bytes:
    """JSON with strings, since many readers round large numbers."""
    lists = [list(map(str, statement)) for statement in statements]
    return json.dumps(lists[0] if len(lists) == 1 else lists, indent=1).encode() + b"\n"


def read_inputs(path: Path, partitions: int, each: int) -> list[list[int]]:
    """`each` inputs for every partition, from a JSON list or from plain text."""
    with naming_mistakes(path, ArgumentError):
        return _read_inputs(path, partitions, each)


def _read_inputs(path: Path, partitions: int, each: int) -> list[list[int]]:
    limit = _SPARE_BYTES + partitions * each * _BYTES_FOR_EACH_INPUT
    raw = _read(path, limit, "these public inputs", ArgumentError)
    try:
        items = _items(_decode(raw), each)
        values = [_integer(item, place) for place, item in enumerate(items, 1)]
    except UnicodeDecodeError:
        raise ArgumentError(f"{path} is not UTF-8 or UTF-16 text") from None
    except ArgumentError as error:
        raise ArgumentError(f"{path}: {error}") from None
    if len(values) != partitions * each:
        wanted = f"{each}" if partitions == 1 else f"{each} for each of {partitions} partitions"
        raise ArgumentError(
            f"{path} has {len(values)} values, and the key takes {wanted} "
            "(the constant one is left out)"
        )
    return [values[index * each : (index + 1) * each] for index in range(partitions)]


def _items(text: str, each: int) -> list[object]:
    if not text.startswith(("[", "{")):
        return [word.strip("\"'") for word in re.findall(r"[^\s,;]+", text)]
    try:
        # Numbers stay text, so that none is rounded.
        parsed = json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
    except (ValueError, RecursionError) as error:
        raise ArgumentError(f"not valid JSON: {error}") from None
    if not isinstance(parsed, list):
        raise ArgumentError("expected a JSON list of inputs, not an object")
    if not all(isinstance(item, list) for item in parsed):
        return parsed
    for index, statement in enumerate(parsed):
        if len(statement) != each:
            raise ArgumentError(
                f"partition {index} has {len(statement)} values, and the key takes {each}"
            )
    return [item for statement in parsed for item in statement]


def _integer(item: object, place: int) -> int:
    match = _INTEGER.fullmatch(item.strip()) if isinstance(item, str) else None
    if not match:
        shown = "a list or an object" if isinstance(item, list | dict) else json.dumps(item)[:90]
        raise ArgumentError(
            f"value {place} is {shown}; write a whole number from 0 up, "
            "with all its digits, in decimal or in hex after 0x"
        )
    value = int(match["hex"], 16) if match["hex"] else int(match["decimal"])
    if value >= MODULUS:
        raise ArgumentError(f"value {place} is not below the modulus of BLS12-381's scalar field")
    return value
