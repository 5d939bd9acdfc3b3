"""The eight calls of cuzk.v1.ProvingEngine."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from grpc import StatusCode

from pysupraseal._daemon.arrivals import Arrivals
from pysupraseal._daemon.jobs import Jobs, Ticket
from pysupraseal._daemon.metrics import Metrics
from pysupraseal._daemon.proving import Proving
from pysupraseal._daemon.refusal import RefusalError, explain
from pysupraseal._daemon.schema import SERVICE, Fields, Message, message_types
from pysupraseal._daemon.status import Status
from pysupraseal._daemon.submission import Submission
from pysupraseal._daemon.wire import Parsed, parse_prove, parse_submit
from pysupraseal._system.threads import in_thread
from pysupraseal.errors import Error
from pysupraseal.filecoin import Parameters

_SMALL_BYTES = 256 << 10  # a WinningPoSt has about 170 KiB


class Incoming:
    """A call's request. It can be taken once, so that a call which then waits holds no payload."""

    def __init__(self, request_type: type[Message], raw: bytes) -> None:
        self._type, self._raw = request_type, raw
        self.is_small = len(raw) <= _SMALL_BYTES

    def take(self) -> bytes:
        raw, self._raw = self._raw, b""
        return raw

    def parse(self) -> Message:
        return self._type.FromString(self.take())


@dataclass
class Service:
    proving: Proving
    jobs: Jobs
    status: Status
    metrics: Metrics

    def handler(self) -> grpc.GenericRpcHandler:
        calls = {
            "SubmitProof": self._submit_proof,
            "AwaitProof": self._await_proof,
            "Prove": self._prove,
            "CancelProof": self._cancel_proof,
            "GetStatus": self._get_status,
            "GetMetrics": self._get_metrics,
            "PreloadSRS": self._preload_srs,
            "EvictSRS": self._evict_srs,
        }
        spaced = dict.fromkeys(("SubmitProof", "Prove"), Arrivals(self.jobs.memory.share))
        handlers = {name: _method(name, call, spaced.get(name)) for name, call in calls.items()}
        return grpc.method_handlers_generic_handler(SERVICE.full_name, handlers)

    async def _accept(self, incoming: Incoming, parse: Callable[[bytes], Parsed | None]) -> Ticket:
        def read(_: object = None) -> tuple[Submission, Parsed]:
            if (parsed := parse(raw := incoming.take())) is None:
                raise RefusalError(StatusCode.INVALID_ARGUMENT, "the field submit is missing")
            return Submission.of(parsed, len(raw)), parsed

        # Coming back from a thread, a WinningPoSt would wait behind another request's copy.
        return self.jobs.submit(*(read() if incoming.is_small else await in_thread(read)))

    async def _submit_proof(self, incoming: Incoming) -> Fields:
        ticket = await self._accept(incoming, parse_submit)
        ticket.detached = True
        devices = (
            each.device for each in self.proving.engine.stats().devices if ticket.id in each.jobs
        )
        return {
            "job_id": ticket.id,
            "queue_position": self.jobs.position(ticket),
            "assigned_gpu": ",".join(devices),
        }

    async def _await_proof(self, incoming: Incoming) -> Fields:
        request = incoming.parse()
        ticket = self.jobs.find(request.job_id)
        return await self.jobs.wait(ticket, request.timeout_ms / 1000 or None)

    async def _prove(self, incoming: Incoming) -> Fields:
        return {"result": await self.jobs.wait(await self._accept(incoming, parse_prove))}

    async def _cancel_proof(self, incoming: Incoming) -> Fields:
        ticket = self.jobs.find(incoming.parse().job_id)
        return {"was_running": self.jobs.cancel(ticket, "a client cancelled it")}

    async def _get_status(self, _: Incoming) -> Fields:
        return await self.status.read()

    async def _get_metrics(self, _: Incoming) -> Fields:
        return {"prometheus_text": await self.metrics.text()}

    async def _preload_srs(self, incoming: Incoming) -> Fields:
        files, began = self._files(circuit := incoming.parse().circuit_id), time.monotonic()
        tier = self.status.tier(circuit, self.proving.engine.stats())
        if tier == "WARM":
            await self.proving.circuits.evict(
                files
            )  # bases that went idle load only when opened anew
        await self.proving.preload(files)
        return {
            "already_loaded": tier == "HOT",
            "load_time_ms": round(1000 * (time.monotonic() - began)),
        }

    async def _evict_srs(self, incoming: Incoming) -> Fields:
        files = self._files(circuit := incoming.parse().circuit_id)
        if users := self.status.users(circuit):
            raise RefusalError(
                StatusCode.FAILED_PRECONDITION, f"{circuit} is in use by unfinished jobs: {users}"
            )
        if not await self.proving.circuits.evict(files):
            return {}
        sizes = await in_thread(lambda _: self.proving.circuits.sizes_on_disk())
        return {"was_loaded": True, "freed_bytes": sizes.get(circuit, 0)}

    def _files(self, circuit: str) -> Parameters:
        if circuit not in (catalogue := self.proving.circuits.catalogue):
            raise RefusalError(
                StatusCode.INVALID_ARGUMENT,
                f"circuit_id is {circuit[:100]!r}; give one of {', '.join(catalogue)}",
            )
        return catalogue[circuit]


def _method(
    name: str, call: Callable[[Incoming], Awaitable[Fields]], arrivals: Arrivals | None
) -> "grpc.RpcMethodHandler[Any, Any]":
    request_type, reply_type = message_types(name)

    async def receive(context: "grpc.aio.ServicerContext[bytes, bytes]") -> Incoming:
        raw = await (arrivals.receive(context.read()) if arrivals else context.read())
        if not isinstance(raw, bytes):
            raise RefusalError(StatusCode.INVALID_ARGUMENT, "the call has no request")
        return Incoming(request_type, raw)

    async def handle(_: object, context: "grpc.aio.ServicerContext[bytes, bytes]") -> bytes:
        try:
            fields = await call(await receive(context))
            return bytes(reply_type(**fields).SerializeToString())
        except RefusalError as error:
            code, reason = error.code, explain(error)
        except (DecodeError, UnicodeDecodeError):
            code, reason = StatusCode.INVALID_ARGUMENT, f"this is no {request_type.__name__}"
        except Error as error:
            code, reason = StatusCode.FAILED_PRECONDITION, explain(error)
        # `abort` raises, and grpc keeps that exception, and with it the request, in a cycle.
        context.set_code(code)
        context.set_details(reason)
        return b""

    # The same on the wire as a unary call, whose request grpc would keep until the reply.
    return grpc.stream_unary_rpc_method_handler(handle)
