"""A SubmitProofRequest: what can be told at once, and the Request that it holds."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from grpc import StatusCode

from pysupraseal._daemon.names import KINDS
from pysupraseal._daemon.refusal import RefusalError
from pysupraseal._daemon.schema import Message
from pysupraseal._engine import Priority
from pysupraseal.filecoin import Kind
from pysupraseal.filecoin._messages import PROOF_KINDS, build_request
from pysupraseal.filecoin._request import UnhashedRequest, default_priority
from pysupraseal.filecoin._worker import Cancelled

MOST_ID_CHARACTERS = 256


@dataclass
class Submission:
    request_id: str
    kind: Kind
    priority: Priority
    digest: bytes  # of all but the id and the priority
    _message: Message

    @classmethod
    def of(cls, message: Message) -> Self:
        if message.proof_kind not in KINDS:
            raise _invalid(f"proof_kind is {message.proof_kind}; give one from 1 to {len(KINDS)}")
        if not 0 <= message.priority <= max(Priority):
            raise _invalid(f"priority is {message.priority}; give one from 0 to {max(Priority):d}")
        if len(request_id := message.request_id) > MOST_ID_CHARACTERS:
            raise _invalid(f"request_id is over the limit of {MOST_ID_CHARACTERS} characters")
        kind = KINDS[message.proof_kind]
        priority = _priority(kind, message.priority)
        message.ClearField("request_id")
        message.ClearField("priority")
        digest = hashlib.sha256(message.SerializeToString(deterministic=True)).digest()
        return cls(request_id, kind, priority, digest, message)

    def check(self, folder: Path, cancelled: Cancelled) -> UnhashedRequest:
        """Works once: it lets go of the payload, of which the Request has its own form."""
        message, self._message = self._message, None
        fields = {field.name: getattr(message, field.name) for field in message.DESCRIPTOR.fields}
        fields["proof_kind"] = PROOF_KINDS[self.kind]
        fields["sector_number"] = message.sector_number or None  # proto3 cannot tell 0 from none
        return build_request(UnhashedRequest, fields, folder, cancelled)


def _invalid(reason: str) -> RefusalError:
    return RefusalError(StatusCode.INVALID_ARGUMENT, reason)


def _priority(kind: Kind, asked: int) -> Priority:
    """Only WinningPoSt is critical, so that nothing else can take its producers or its worker."""
    if asked and kind is not Kind.WINNING_POST:
        return min(Priority(asked), Priority.HIGH)
    return default_priority(kind)
