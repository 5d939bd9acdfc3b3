"""The jobs that clients know by id: joining, waiting, cancelling, and the results that are kept."""

import asyncio
import logging
import secrets
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from typing import TypeAlias

from grpc import StatusCode
from prometheus_client import Histogram

from pysupraseal._daemon.failed_requests import FailedRequests
from pysupraseal._daemon.memory import Holding, Memory
from pysupraseal._daemon.names import NAMES
from pysupraseal._daemon.proving import Course
from pysupraseal._daemon.refusal import RefusalError, explain_failure
from pysupraseal._daemon.schema import Fields
from pysupraseal._daemon.submission import Submission
from pysupraseal._daemon.wire import Parsed
from pysupraseal._engine import Priority
from pysupraseal._system.sizes import format_size
from pysupraseal._system.threads import in_thread
from pysupraseal.errors import Error
from pysupraseal.filecoin import Kind

MOST_KEPT_RESULTS = 1024
RESULT_SECONDS = 3600

# From a WinningPoSt's usual time, past its block's, to that of a WindowPoSt's deadline.
_BUCKET_SECONDS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 30, 60, 120, 300, 600, 1800)

Prove: TypeAlias = Callable[[Submission, str, Course], Awaitable[bytes]]

log = logging.getLogger(__name__)


class Ending(StrEnum):
    COMPLETED = "COMPLETED"
    FAILED = "FAILED"
    CANCELLED = "CANCELLED"


@dataclass(eq=False)
class Ticket:
    id: str
    kind: Kind
    priority: Priority
    key: tuple[str, bytes]  # a request with the same one joins this job
    course: Course = field(default_factory=Course)
    arrived_at: float = field(default_factory=time.monotonic)
    waiters: int = 0
    detached: bool = False  # someone means to come back for it
    work: asyncio.Task[None] | None = None
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    ended_at: float = 0
    result: Fields = field(default_factory=dict)


class Jobs:
    def __init__(
        self, prove: Prove, most_per_kind: int, memory: Memory, failed: FailedRequests | None
    ) -> None:
        self._prove, self._most_per_kind, self.memory = prove, most_per_kind, memory
        self._failed = failed
        self.accepted = set(Kind)
        self.live: dict[str, Ticket] = {}  # in order of arrival
        self._kept: dict[str, Ticket] = {}  # in order of ending
        self._joinable: dict[tuple[str, bytes], Ticket] = {}
        self.endings: Counter[tuple[Kind, Ending]] = Counter()
        self.refusals: Counter[Kind] = Counter()
        self.proving_seconds = dict.fromkeys(Kind, 0.0)
        self.latencies = Histogram(
            "pysupraseal_job_seconds",
            "From request to proof.",
            ["proof_kind"],
            registry=None,
            buckets=_BUCKET_SECONDS,
        )
        for names in NAMES.values():
            self.latencies.labels(names.metric)

    @property
    def is_draining(self) -> bool:
        return self.accepted != set(Kind)

    def submit(self, submission: Submission, parsed: Parsed) -> Ticket:
        self.forget_old()
        self.memory.note_arrival(submission.size)
        key, kind = (submission.request_id, submission.digest), submission.kind
        if key in self._joinable:
            return self._joinable[key]
        self._require_room(kind, submission.size)
        ticket = Ticket(self._free_id(submission.request_id), kind, submission.priority, key)
        ticket.course.payload = Holding(self.memory, kind, submission.size)
        self.live[ticket.id] = ticket
        if submission.request_id:
            self._joinable[key] = ticket
        ticket.course.keeps_payload = self._failed is not None
        kept = parsed if self._failed else None
        ticket.work = asyncio.create_task(self._run(ticket, submission, kept))
        log.info("job %r, %s: accepted", ticket.id, NAMES[kind].status)
        return ticket

    def find(self, job_id: str) -> Ticket:
        self.forget_old()
        if ticket := self.live.get(job_id) or self._kept.get(job_id):
            return ticket
        raise RefusalError(
            StatusCode.NOT_FOUND, f"there is no job {job_id[:100]!r}, or its result has expired"
        )

    def position(self, ticket: Ticket) -> int:
        """How many waiting jobs go before it."""
        if ticket.ended.is_set() or not ticket.course.is_pending:
            return 0
        waiting = [each for each in self.live.values() if each.course.is_pending]
        return sorted(waiting, key=lambda each: -each.priority).index(ticket)

    async def wait(self, ticket: Ticket, seconds: float | None = None) -> Fields:
        ticket.waiters += 1
        try:
            if not ticket.ended.is_set():
                with suppress(TimeoutError):
                    async with asyncio.timeout(seconds):
                        await ticket.ended.wait()
            return ticket.result or {"job_id": ticket.id, "status": "TIMEOUT"}
        finally:
            ticket.waiters -= 1
            if not (ticket.waiters or ticket.detached):
                self.cancel(ticket, "its last client has left")

    def cancel(self, ticket: Ticket, reason: str) -> bool:
        """False if it had ended already."""
        if ticket.work is None:
            return False
        ticket.work.cancel()
        self._end(ticket, Ending.CANCELLED, error_message=reason)
        return True

    async def drain(self) -> None:
        """A block cannot wait for the restart, so WinningPoSts are taken while other jobs end."""
        for accepted in ({Kind.WINNING_POST}, set()):
            self.accepted = accepted
            for ticket in list(self.live.values()):
                await ticket.ended.wait()

    def cancel_all(self) -> None:
        self.accepted = set()
        for ticket in list(self.live.values()):
            self.cancel(ticket, "the daemon was stopped")

    def forget_old(self) -> None:
        oldest_allowed = time.monotonic() - RESULT_SECONDS
        while self._kept:
            ticket = next(iter(self._kept.values()))
            if len(self._kept) <= MOST_KEPT_RESULTS and ticket.ended_at > oldest_allowed:
                return
            del self._kept[ticket.id]
            self._bar_joining(ticket)

    def _require_room(self, kind: Kind, size: int) -> None:
        if kind not in self.accepted:
            raise RefusalError(StatusCode.UNAVAILABLE, "the daemon is shutting down")
        if sum(ticket.kind is kind for ticket in self.live.values()) >= self._most_per_kind:
            self.refusals[kind] += 1
            raise RefusalError(
                StatusCode.RESOURCE_EXHAUSTED,
                f"the queue is full: daemon.max_jobs_per_kind allows {self._most_per_kind} "
                f"unfinished {NAMES[kind].status} jobs",
            )
        if not self.memory.has_room(kind, size):
            self.refusals[kind] += 1
            raise RefusalError(
                StatusCode.RESOURCE_EXHAUSTED,
                f"the queue is full: {NAMES[kind].status} requests may hold "
                f"{format_size(self.memory.share)}, a quarter of the memory budget; they hold "
                f"{format_size(self.memory.payload_bytes[kind])}, and this one has "
                f"{format_size(size)}",
            )

    def _free_id(self, request_id: str) -> str:
        if request_id and request_id not in self.live and request_id not in self._kept:
            return request_id
        return f"{request_id or 'job'}~{secrets.token_hex(8)}"

    async def _run(self, ticket: Ticket, submission: Submission, kept: Parsed | None) -> None:
        try:
            proof = await self._prove(submission, ticket.id, ticket.course)
        except Exception as error:
            if not isinstance(error, Error):
                log.exception("job %r met a fault of the daemon", ticket.id)
            self._end(ticket, Ending.FAILED, error_message=explain_failure(error))
        else:
            self._end(ticket, Ending.COMPLETED, proof=proof)
            return
        if kept:
            await self._keep_request(ticket.id, submission, kept)

    async def _keep_request(self, job_id: str, submission: Submission, parsed: Parsed) -> None:
        """After the reply, which must not wait for a disk."""
        assert self._failed
        keep = partial(self._failed.keep, parsed, submission.kind, submission.digest)
        holding = Holding(self.memory, submission.kind, submission.size)
        try:
            path = await in_thread(lambda _: keep())
            log.warning("the request of job %r is kept as %s", job_id, path)
        except OSError as error:
            log.warning("the request of job %r is not kept: %s", job_id, error)
        finally:
            holding.resize(0)

    def _end(self, ticket: Ticket, ending: Ending, **outcome: str | bytes) -> None:
        ticket.ended_at = time.monotonic()
        total = ticket.ended_at - ticket.arrived_at
        seconds = ticket.course.seconds() | {"total": total}
        ticket.result = {"job_id": ticket.id, "status": ending.value, **outcome}
        ticket.result |= {f"{name}_ms": round(1000 * each) for name, each in seconds.items()}
        if ticket.course.payload:
            ticket.course.payload.resize(0)
        # Through these, an exception's frames would keep the payload for as long as the result.
        ticket.work, ticket.course = None, Course()
        self._kept[ticket.id] = self.live.pop(ticket.id)
        self.endings[ticket.kind, ending] += 1
        if ending is Ending.COMPLETED:
            self.proving_seconds[ticket.kind] += total
            self.latencies.labels(NAMES[ticket.kind].metric).observe(total)
        else:
            self._bar_joining(ticket)
        ticket.ended.set()
        self.forget_old()
        log.log(
            logging.WARNING if ending is Ending.FAILED else logging.INFO,
            "job %r, %s: %s after %.2f s%s",
            *(ticket.id, NAMES[ticket.kind].status, ending.lower(), total),
            "" if ending is Ending.COMPLETED else f": {outcome['error_message']!s:.1000}",
        )

    def _bar_joining(self, ticket: Ticket) -> None:
        if self._joinable.get(ticket.key) is ticket:
            del self._joinable[ticket.key]
