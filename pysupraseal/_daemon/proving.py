"""From a submission to a verified proof, and what its end says of the daemon."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from pysupraseal._daemon import room
from pysupraseal._daemon.circuits import Circuits
from pysupraseal._daemon.config import Config
from pysupraseal._daemon.memory import Holding
from pysupraseal._daemon.readiness import Condition, Readiness, Report, State, condition_after
from pysupraseal._daemon.refusal import explain
from pysupraseal._daemon.submission import Submission
from pysupraseal._engine import Engine, Job, Priority
from pysupraseal._engine.stats import kernel_seconds
from pysupraseal._system.threads import Abandoned, in_thread
from pysupraseal.errors import Error, OutOfMemoryError, ParamsError, VerificationError
from pysupraseal.filecoin import Kind, Parameters, Request, RequestError
from pysupraseal.filecoin._fault import Culprit, Fault, find_fault, has_unproved_partition
from pysupraseal.filecoin._request import require_accepted, required_files

log = logging.getLogger(__name__)


class Stage(StrEnum):
    WAITING = "waiting"
    READING = "reading"
    PREPARING = "preparing"
    PROVING = "proving"
    VERIFYING = "verifying"


@dataclass
class Course:
    """How far one job has come."""

    payload: Holding | None = None
    keeps_payload: bool = False  # also once it is split
    checking: bool = False
    files: Parameters | None = None
    partition_count: int = 0
    in_engine: Job | None = None
    check_wait_seconds: float = 0
    load_seconds: float = 0

    @property
    def stage(self) -> Stage:
        if job := self.in_engine:
            if job.done() or not has_unproved_partition(job):
                return Stage.VERIFYING
            return Stage.PROVING if job.running() else Stage.WAITING
        if self.files:
            return Stage.PREPARING
        return Stage.READING if self.checking else Stage.WAITING

    @property
    def is_pending(self) -> bool:
        return self.stage is Stage.WAITING

    def seconds(self) -> dict[str, float]:
        """By the names of AwaitProofResponse."""
        seconds = {"queue_wait": self.check_wait_seconds, "srs_load": self.load_seconds}
        if job := self.in_engine:
            seconds["queue_wait"] += job.queued_seconds
            seconds["synthesis"] = job.produce_seconds
            seconds["gpu_compute"] = sum(kernel_seconds(each) for each in job.timings if each)
        return seconds


class Proving:
    """`checkers` is how many requests of one priority have their vanilla proofs checked at once."""

    def __init__(
        self, circuits: Circuits, readiness: Readiness, config: Config, checkers: int
    ) -> None:
        self.engine, self.circuits, self.readiness = circuits.engine, circuits, readiness
        self._config = config
        self._checkers = {priority: asyncio.Semaphore(checkers) for priority in Priority}
        self._hashing: dict[Parameters, asyncio.Task[None]] = {}

    async def prove(self, submission: Submission, name: str, course: Course) -> bytes:
        arrived, folder = time.monotonic(), self.circuits.folder.path
        async with self._checkers[submission.priority]:
            course.checking, course.check_wait_seconds = True, time.monotonic() - arrived
            request = await in_thread(lambda left: submission.check(folder, left.done))
        if course.payload:
            course.payload.resize(request.held_bytes + course.keeps_payload * submission.size)
        course.files = files = request.parameters
        course.partition_count, checked = request.partition_count, time.monotonic()
        report = self.readiness.reporter(self.circuits.names[files])
        await in_thread(lambda _: required_files(request, self.circuits.folder.setting))
        await self._prepare(files)
        course.load_seconds = time.monotonic() - checked
        try:
            with self._telling_of_memory(report):
                submit = partial(self._submit, request, submission.priority, name)
                course.in_engine = await in_thread(submit)
                with self._telling_of_bases(files, report):
                    proof = await course.in_engine
        except RequestError:
            await in_thread(lambda left: request.name_every_bad_sector(left.done))
            raise
        except VerificationError as error:
            if not (course.in_engine and has_unproved_partition(course.in_engine)):
                raise
            raise await self._blame(files, submission.priority, error, report) from None
        await in_thread(lambda left: require_accepted(request, proof, left.done))
        report(Condition(State.READY))
        return proof

    async def preload(self, files: Parameters) -> None:
        report = self.readiness.reporter(self.circuits.names[files])
        circuit = await self.circuits.prepare(files)
        with self._telling_of_memory(report), self._telling_of_bases(files, report):
            await self.circuits.load_bases(files, circuit)

    async def _prepare(self, files: Parameters) -> None:
        """A WinningPoSt's bases are kept, also after an eviction."""
        if files.kind is Kind.WINNING_POST:
            await self.preload(files)
        else:
            await self.circuits.prepare(files)

    def _submit(self, request: Request, priority: Priority, name: str, abandoned: Abandoned) -> Job:
        job = request.submit(self.engine, priority=priority, name=name)
        abandoned.add_done_callback(lambda _: job.cancel())
        return job

    @contextmanager
    def _telling_of_memory(self, report: Report) -> Iterator[None]:
        try:
            yield
        except OutOfMemoryError as error:
            if isinstance(self.engine, Engine):
                settings = room.budget_setting(self._config), room.vram_setting(self._config)
                error = OutOfMemoryError(" ".join(filter(None, (f"{error}.", *settings))))
            report(condition_after(error))
            raise error from None

    @contextmanager
    def _telling_of_bases(self, files: Parameters, report: Report) -> Iterator[None]:
        """Only loading them finds a point that is not on its curve."""
        try:
            yield
        except ParamsError as error:
            if files.params_path.name in str(error):  # and not the SRS, which few jobs need
                # A cluster's file may be mended on a node, where the daemon would not see it.
                report(Condition(State.BAD_FILE, explain(error), isinstance(self.engine, Engine)))
            raise

    async def _blame(
        self,
        files: Parameters,
        priority: Priority,
        error: VerificationError,
        report: Report,
    ) -> VerificationError:
        if not isinstance(engine := self.engine, Engine):  # the nodes have files of their own
            report(Condition(State.WRONG_PROOFS, str(error)))
            return error

        async def find(is_patient: bool) -> Fault:
            ask = partial(find_fault, files, engine, priority, is_patient=is_patient)
            fault = await in_thread(lambda left: ask(cancelled=left.done))
            state = State.BAD_FILE if fault.culprit is Culprit.FILE else State.WRONG_PROOFS
            report(Condition(state, fault.explanation, is_lasting=True))
            return fault

        async def hash_it() -> None:
            with suppress(Error):  # the file has gone
                log.error("%s: %s", self.circuits.names[files], (await find(True)).explanation)

        fault = await find(False)
        if fault.culprit is Culprit.UNHASHED and files not in self._hashing:
            self._hashing[files] = task = asyncio.create_task(hash_it())
            task.add_done_callback(partial(self._hashing.pop, files))
        return VerificationError(fault.explanation)
