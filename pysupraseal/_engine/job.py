"""What a caller hands the engine, and what it gets back."""

import asyncio
import threading
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from enum import IntEnum
from functools import partial
from typing import Any, TypeAlias

from pysupraseal._circuit.circuit import Circuit
from pysupraseal._circuit.witness import Witness
from pysupraseal._core.assignment import Assignment
from pysupraseal._core.layout import Limbs
from pysupraseal._core.proof import Proof, Timings
from pysupraseal._engine.raised import for_a_coroutine, for_a_future
from pysupraseal._system.fork import HomeCondition
from pysupraseal.errors import ArgumentError


class Priority(IntEnum):
    """Higher goes first. The numbers are those of cuzk's protocol."""

    LOW = 1
    NORMAL = 2
    HIGH = 3
    CRITICAL = 4


class Job(Future[bytes]):
    """The proofs of some partitions, in order. It can be awaited, and cancelled while it runs."""

    def __init__(self, name: str, priority: Priority, partitions: int) -> None:
        super().__init__()
        self._condition = HomeCondition()  # every method of a Future takes it
        self._name, self._priority = name, priority
        self._proofs: list[Proof | None] = [None] * partitions
        self._submitted_at = time.monotonic()
        # A Future that is marked as running refuses to be cancelled, so this one never is.
        self._began_at: float | None = None
        self._produce_seconds = 0.0
        self.add_done_callback(_wake_waiters_if_cancelled)

    def __repr__(self) -> str:
        done, total = self.progress
        return f"<Job {self._name!r}: {done} of {total} partitions>"

    def __await__(self) -> Generator[Any, None, bytes]:
        relay: Future[bytes] = Future()
        relay.add_done_callback(partial(_cancel_with, weakref.ref(self)))
        self.add_done_callback(partial(_pass_on, relay))
        return asyncio.wrap_future(relay).__await__()

    @property
    def name(self) -> str:
        return self._name

    @property
    def priority(self) -> Priority:
        return self._priority

    @property
    def progress(self) -> tuple[int, int]:
        """The partitions that are proved and verified, and those in all."""
        return sum(proof is not None for proof in self._proofs), len(self._proofs)

    @property
    def timings(self) -> list[Timings | None]:
        """For each partition; None until it is proved."""
        return [proof.timings if proof else None for proof in self._proofs]

    @property
    def queued_seconds(self) -> float:
        """Until its first partition began, or until now."""
        return (self._began_at or time.monotonic()) - self._submitted_at

    @property
    def produce_seconds(self) -> float:
        """In its callables, summed over those that have ended."""
        return self._produce_seconds

    def running(self) -> bool:
        return self._began_at is not None and not self.done()

    def _finish_if_complete(self) -> None:
        proofs = [proof for proof in self._proofs if proof is not None]
        if len(proofs) == len(self._proofs):
            with suppress(InvalidStateError):  # cancelled, or finished by another partition
                self.set_result(b"".join(map(bytes, proofs)))

    def _fail(self, error: BaseException) -> None:
        with suppress(InvalidStateError):
            self.set_exception(for_a_future(error))


class Ledger:
    """The writing side of a Job, for executors."""

    def __init__(self, job: Job) -> None:
        self._job = job

    @property
    def proofs(self) -> list[Proof]:
        """Those that are made, in order."""
        return [proof for proof in self._job._proofs if proof is not None]

    def begin(self) -> None:
        self._job._began_at = self._job._began_at or time.monotonic()

    def add_produce_seconds(self, seconds: float) -> None:
        with self._job._condition:
            self._job._produce_seconds += seconds

    def add_proof(self, index: int, proof: Proof) -> None:
        self._job._proofs[index] = proof

    def end(self, error: BaseException | None = None) -> None:
        """Runs the job's callbacks, which may block. A job that has ended stays as it is."""
        if error is None:
            self._job._finish_if_complete()
        else:
            self._job._fail(error)


def _cancel_with(job: weakref.ref[Job], relay: Future[bytes]) -> None:
    if relay.cancelled() and (awaited := job()):
        awaited.cancel()


def _pass_on(relay: Future[bytes], job: Future[bytes]) -> None:
    with suppress(InvalidStateError):  # the waiter has left
        if job.cancelled():
            relay.cancel()
        elif (error := job.exception()) is None:
            relay.set_result(job.result())
        else:
            relay.set_exception(for_a_coroutine(error))


def _wake_waiters_if_cancelled(job: Future[bytes]) -> None:
    """concurrent.futures.wait sees a cancellation only once it is acknowledged."""
    if job.cancelled():
        job.set_running_or_notify_cancel()


class Buffers:
    """Pooled arrays for one partition, not cleared. Each is taken when it is first used.

    a, b and c have the domain's size. In a job with a circuit, all four are empty.
    """

    def __init__(self, take: Callable[[str], Limbs], job: Job) -> None:
        self._take, self._job = take, job
        self._taken: dict[str, Limbs] = {}
        self._lock = threading.Lock()

    def _array(self, name: str) -> Limbs:
        with self._lock:
            if name not in self._taken:
                self._taken[name] = self._take(name)
            return self._taken[name]

    @property
    def a(self) -> Limbs:
        return self._array("a")

    @property
    def b(self) -> Limbs:
        return self._array("b")

    @property
    def c(self) -> Limbs:
        return self._array("c")

    @property
    def aux(self) -> Limbs:
        return self._array("aux")

    @property
    def cancelled(self) -> bool:
        """True once nobody needs this partition. A slow producer should look, and then raise."""
        return self._job.done()


class Portable(ABC):
    """A callable partition that a cluster pickles, and calls on the node that proves it.

    Each is pickled alone, so it should hold only its own part of a request. It may be called again,
    on any node. To an Engine it is a callable like any other.
    """

    @abstractmethod
    def __call__(self, buffers: Buffers) -> Assignment | Witness: ...


Partition: TypeAlias = Assignment | Witness | Callable[[Buffers], Assignment | Witness]


def as_made(made: object, circuit: Circuit | None) -> Assignment | Witness:
    """Checks what a callable has returned."""
    if isinstance(made, Assignment | Witness) and isinstance(made, Witness) == bool(circuit):
        return made
    wanted = "a Witness" if circuit else "an Assignment"
    raise ArgumentError(f"a partition returned {type(made).__name__}, not {wanted}")
