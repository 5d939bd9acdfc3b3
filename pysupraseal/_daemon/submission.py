"""A SubmitProofRequest: what can be told at once, and the Request that it holds."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from google.protobuf.json_format import ParseDict, ParseError
from grpc import StatusCode

from pysupraseal._daemon.names import KINDS
from pysupraseal._daemon.refusal import RefusalError
from pysupraseal._daemon.schema import Fields, message_types
from pysupraseal._daemon.wire import Parsed, as_parsed
from pysupraseal._engine import Priority
from pysupraseal.filecoin import Kind, RequestError
from pysupraseal.filecoin._messages import PROOF_KINDS, build_request
from pysupraseal.filecoin._payloads import most_payload_bytes
from pysupraseal.filecoin._request import UnhashedRequest, default_priority
from pysupraseal.filecoin._worker import Cancelled

MOST_ID_CHARACTERS = 256


@dataclass
class Submission:
    request_id: str
    kind: Kind
    priority: Priority
    digest: bytes  # of all but the id and the priority, if it has an id
    size: int  # of the serialised request, which the fields view
    _fields: Fields

    @classmethod
    def of(cls, parsed: Parsed, size: int) -> Self:
        message, fields = parsed.message, _fields_of(parsed)
        if not 0 <= message.priority <= max(Priority):
            raise _invalid(f"priority is {message.priority}; give one from 0 to {max(Priority):d}")
        if len(request_id := message.request_id) > MOST_ID_CHARACTERS:
            raise _invalid(f"request_id is over the limit of {MOST_ID_CHARACTERS} characters")
        kind = KINDS[message.proof_kind]
        if size > (most := most_payload_bytes(kind)):
            reason = f"the message is over the limit of {most >> 20} MiB for {kind}"
            raise RefusalError(StatusCode.RESOURCE_EXHAUSTED, reason)
        priority = _priority(kind, message.priority)
        digest = _digest(fields) if request_id else b""
        return cls(request_id, kind, priority, digest, size, fields)

    def check(self, folder: Path, cancelled: Cancelled) -> UnhashedRequest:
        """Works once: it lets go of the payload, of which the Request has its own form."""
        fields, self._fields = self._fields, {}
        return build_request(UnhashedRequest, fields, folder, cancelled)


def fields_from_json(document: dict[str, Any]) -> Fields:
    """What `build_request` takes, from protobuf's JSON form of the message."""
    try:
        return _fields_of(as_parsed(ParseDict(document, message_types("SubmitProof")[0]())))
    except (ParseError, RefusalError) as error:
        raise RequestError(f"it is no SubmitProofRequest: {error!s:.300}") from None


def _fields_of(parsed: Parsed) -> Fields:
    message, payload = parsed.message, parsed._asdict()
    if message.proof_kind not in KINDS:
        raise _invalid(f"proof_kind is {message.proof_kind}; give one from 1 to {len(KINDS)}")
    names = (field.name for field in message.DESCRIPTOR.fields)
    fields = {name: payload[name] if name in payload else getattr(message, name) for name in names}
    del fields["request_id"], fields["priority"]
    fields["proof_kind"] = PROOF_KINDS[KINDS[message.proof_kind]]
    fields["sector_number"] = message.sector_number or None  # proto3 cannot tell 0 from none
    return fields


def _digest(fields: Fields) -> bytes:
    """The payload is hashed where it lies: serialising the message would copy it."""
    rest = dict(fields)
    payload = [rest.pop("vanilla_proof"), *rest.pop("vanilla_proofs")]
    digest = hashlib.sha256(repr((rest, list(map(len, payload)))).encode())
    for piece in payload:
        digest.update(piece)
    return digest.digest()


def _invalid(reason: str) -> RefusalError:
    return RefusalError(StatusCode.INVALID_ARGUMENT, reason)


def _priority(kind: Kind, asked: int) -> Priority:
    """Only WinningPoSt is critical, so that nothing else can take its producers or its worker."""
    if asked and kind is not Kind.WINNING_POST:
        return min(Priority(asked), Priority.HIGH)
    return default_priority(kind)
