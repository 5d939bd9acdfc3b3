"""Finds the payload in a serialised request, and leaves it where it lies.

protobuf would copy it twice, holding the GIL, and nobody would be answered meanwhile. So only the
framing is read here. The other fields are left to protobuf, as is any message that is unusual.
"""

from collections.abc import Iterator
from typing import NamedTuple

from pysupraseal._daemon.schema import Message, message_types

_SUBMIT, _PROVE = message_types("SubmitProof")[0], message_types("Prove")[0]
_VARINT, _LENGTH_DELIMITED = 0, 2
_MOST_FIELDS = 1 << 14  # a WindowPoSt's partition has 2,349 sectors


def _tag(message_type: type[Message], name: str) -> int:
    return int(message_type.DESCRIPTOR.fields_by_name[name].number) << 3 | _LENGTH_DELIMITED


_INNER = _tag(_PROVE, "submit")
_ONE, _SEVERAL = _tag(_SUBMIT, "vanilla_proof"), _tag(_SUBMIT, "vanilla_proofs")


class Parsed(NamedTuple):
    """A SubmitProofRequest. The payload's fields in `message` are not to be read."""

    message: Message
    vanilla_proof: bytes | memoryview
    vanilla_proofs: list[bytes | memoryview]


class _UnusualError(Exception):
    pass


def parse_submit(raw: bytes | memoryview) -> Parsed:
    try:
        fields = list(_fields(memoryview(raw)))
    except _UnusualError:
        return as_parsed(_SUBMIT.FromString(bytes(raw)))
    rest = b"".join(whole for tag, whole, _ in fields if tag not in (_ONE, _SEVERAL))
    last = next((value for tag, _, value in reversed(fields) if tag == _ONE), b"")
    several: list[bytes | memoryview] = [value for tag, _, value in fields if tag == _SEVERAL]
    return Parsed(_SUBMIT.FromString(rest), last, several)


def parse_prove(raw: bytes) -> Parsed | None:
    """None if the ProveRequest is empty."""
    try:
        fields = list(_fields(memoryview(raw)))
    except _UnusualError:
        fields = []
    if [tag for tag, _, _ in fields] == [_INNER]:
        return parse_submit(fields[0][2])
    request = _PROVE.FromString(raw)
    return as_parsed(request.submit) if request.HasField("submit") else None


def as_parsed(message: Message) -> Parsed:
    return Parsed(message, message.vanilla_proof, list(message.vanilla_proofs))


def _fields(raw: memoryview) -> Iterator[tuple[int, memoryview, memoryview]]:
    """Each field's tag, all of its bytes, and its contents if it has a length."""
    end = 0
    for _ in range(_MOST_FIELDS):
        if (start := end) == len(raw):
            return
        tag, at = _varint(raw, start)
        number, at = _varint(raw, at)
        end = at + (number if tag & 7 == _LENGTH_DELIMITED else 0)
        if tag & 7 not in (_VARINT, _LENGTH_DELIMITED) or end > len(raw):
            break
        yield tag, raw[start:end], raw[at:end]
    raise _UnusualError


def _varint(raw: memoryview, at: int) -> tuple[int, int]:
    """Its value and its end. One that is padded is unusual."""
    value = 0
    for index, byte in enumerate(raw[at : at + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            if index and not byte:
                break
            return value, at + index + 1
    raise _UnusualError
