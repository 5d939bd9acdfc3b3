"""The eight calls of cuzk.v1.ProvingEngine."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import grpc
from google.protobuf.message import DecodeError
from grpc import StatusCode

from pysupraseal._daemon.jobs import Jobs, Ticket
from pysupraseal._daemon.metrics import Metrics
from pysupraseal._daemon.proving import Proving
from pysupraseal._daemon.refusal import RefusalError, explain
from pysupraseal._daemon.schema import SERVICE, Fields, Message, message_types
from pysupraseal._daemon.status import Status
from pysupraseal._daemon.submission import Submission
from pysupraseal._system.threads import in_thread
from pysupraseal.errors import Error
from pysupraseal.filecoin import Parameters

# A request is parsed by calling this, so that a call which then waits holds no copy of its payload.
Parse: TypeAlias = Callable[[], Message]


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
        handlers = {name: _method(name, call) for name, call in calls.items()}
        return grpc.method_handlers_generic_handler(SERVICE.full_name, handlers)

    async def _accept(self, parse: Parse) -> Ticket:
        return self.jobs.submit(await in_thread(lambda _: Submission.of(parse())))

    async def _submit_proof(self, parse: Parse) -> Fields:
        ticket = await self._accept(parse)
        ticket.detached = True
        devices = (
            each.device for each in self.proving.engine.stats().devices if ticket.id in each.jobs
        )
        return {
            "job_id": ticket.id,
            "queue_position": self.jobs.position(ticket),
            "assigned_gpu": ",".join(devices),
        }

    async def _await_proof(self, parse: Parse) -> Fields:
        request = parse()
        ticket = self.jobs.find(request.job_id)
        return await self.jobs.wait(ticket, request.timeout_ms / 1000 or None)

    async def _prove(self, parse: Parse) -> Fields:
        def parse_inner() -> Message:
            if not (request := parse()).HasField("submit"):
                raise RefusalError(StatusCode.INVALID_ARGUMENT, "the field submit is missing")
            return request.submit

        return {"result": await self.jobs.wait(await self._accept(parse_inner))}

    async def _cancel_proof(self, parse: Parse) -> Fields:
        ticket = self.jobs.find(parse().job_id)
        return {"was_running": self.jobs.cancel(ticket, "a client cancelled it")}

    async def _get_status(self, _: Parse) -> Fields:
        return await self.status.read()

    async def _get_metrics(self, _: Parse) -> Fields:
        return {"prometheus_text": self.metrics.text()}

    async def _preload_srs(self, parse: Parse) -> Fields:
        files, began = self._files(circuit := parse().circuit_id), time.monotonic()
        tier = self.status.tier(circuit, self.proving.engine.stats())
        if tier == "WARM":
            await self.proving.evict(files)  # bases that went idle load only when opened anew
        await self.proving.preload(files)
        return {
            "already_loaded": tier == "HOT",
            "load_time_ms": round(1000 * (time.monotonic() - began)),
        }

    async def _evict_srs(self, parse: Parse) -> Fields:
        files = self._files(circuit := parse().circuit_id)
        if users := self.status.users(circuit):
            raise RefusalError(
                StatusCode.FAILED_PRECONDITION, f"{circuit} is in use by unfinished jobs: {users}"
            )
        if not await self.proving.evict(files):
            return {}
        sizes = await in_thread(lambda _: self.proving.sizes_on_disk())
        return {"was_loaded": True, "freed_bytes": sizes.get(circuit, 0)}

    def _files(self, circuit: str) -> Parameters:
        if circuit not in self.proving.catalogue:
            raise RefusalError(
                StatusCode.INVALID_ARGUMENT,
                f"circuit_id is {circuit[:100]!r}; give one of {', '.join(self.proving.catalogue)}",
            )
        return self.proving.catalogue[circuit]


def _method(
    name: str, call: Callable[[Parse], Awaitable[Fields]]
) -> "grpc.RpcMethodHandler[Any, Any]":
    request_type, reply_type = message_types(name)

    async def handle(raw: bytes, context: "grpc.aio.ServicerContext[bytes, bytes]") -> bytes:
        try:
            fields = await call(lambda: request_type.FromString(raw))
            return bytes(reply_type(**fields).SerializeToString())
        except RefusalError as error:
            code, reason = error.code, explain(error)
        except (DecodeError, UnicodeDecodeError):
            code, reason = StatusCode.INVALID_ARGUMENT, f"this is no {request_type.__name__}"
        except Error as error:
            code, reason = StatusCode.FAILED_PRECONDITION, explain(error)
        # `abort` raises, and grpc keeps that exception, and with it `raw`, in a cycle.
        context.set_code(code)
        context.set_details(reason)
        return b""

    return grpc.unary_unary_rpc_method_handler(handle)
