"""From a submission to a verified proof, and which parameters are loaded."""

import asyncio
import logging
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pysupraseal._circuit import Circuit
from pysupraseal._circuit.circuit import owner_of
from pysupraseal._daemon.memory import Holding
from pysupraseal._daemon.names import CIRCUITS
from pysupraseal._daemon.refusal import explain
from pysupraseal._daemon.submission import Submission
from pysupraseal._engine import Job, Priority
from pysupraseal._engine.executor import Executor
from pysupraseal._engine.stats import kernel_seconds
from pysupraseal._system.threads import Abandoned, in_thread
from pysupraseal.errors import Error
from pysupraseal.filecoin import Kind, Parameters, Request, RequestError
from pysupraseal.filecoin._request import require_accepted
from pysupraseal.filecoin._worker import stop_if

log = logging.getLogger(__name__)


@dataclass
class Course:
    """How far one job has come."""

    payload: Holding | None = None
    checking: bool = False
    files: Parameters | None = None
    in_engine: Job | None = None
    check_wait_seconds: float = 0
    load_seconds: float = 0

    @property
    def is_pending(self) -> bool:
        if self.in_engine is None:
            return not self.checking
        return not (self.in_engine.running() or self.in_engine.done())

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

    def __init__(self, engine: Executor, folder: Path, checkers: int) -> None:
        self.engine, self._folder = engine, folder
        self._checkers = {priority: asyncio.Semaphore(checkers) for priority in Priority}
        self._loading: defaultdict[Parameters, asyncio.Lock] = defaultdict(asyncio.Lock)
        # Mapping and checking a circuit takes seconds, and a device keeps it by its identity.
        self._circuits: dict[Parameters, Circuit] = {}
        self.catalogue = {name: Parameters(*key, folder) for name, key in CIRCUITS.items()}
        self.paths = {name: files.params_path for name, files in self.catalogue.items()}

    def sizes_on_disk(self) -> dict[str, int]:
        sizes = {}
        for name, path in self.paths.items():
            with suppress(OSError):
                sizes[name] = path.stat().st_size
        return sizes

    async def prove(self, submission: Submission, name: str, course: Course) -> bytes:
        arrived = time.monotonic()
        async with self._checkers[submission.priority]:
            course.checking, course.check_wait_seconds = True, time.monotonic() - arrived
            request = await in_thread(lambda left: submission.check(self._folder, left.done))
        if course.payload:
            course.payload.resize(request.held_bytes)
        course.files, checked = request.parameters, time.monotonic()
        await in_thread(partial(self._prepare, course.files, submission.kind is Kind.WINNING_POST))
        course.load_seconds = time.monotonic() - checked
        course.in_engine = await in_thread(
            partial(self._submit, request, submission.priority, name)
        )
        try:
            proof = await course.in_engine
        except RequestError:
            await in_thread(lambda left: request.name_every_bad_sector(left.done))
            raise
        await in_thread(lambda left: require_accepted(request, proof, left.done))
        return proof

    async def preload(self, files: Parameters) -> None:
        async with self._loading[files]:
            await in_thread(partial(self._prepare, files, True))

    async def evict(self, files: Parameters) -> bool:
        async with self._loading[files]:
            self._circuits.pop(files, None)
            return await in_thread(lambda _: self.engine.evict(files.params_path))

    async def warm_winning_posts(self) -> None:
        """A failure is no reason to refuse the other kinds."""
        present = [name for name in self.sizes_on_disk() if CIRCUITS[name][0] is Kind.WINNING_POST]
        if not present:
            log.warning("%s has no parameters for WinningPoSt", self._folder)
        for name in present:
            try:
                await self.preload(self.catalogue[name])
            except Error as error:
                log.warning("cannot load %s: %s", name, explain(error))

    def _prepare(self, files: Parameters, with_bases: bool, abandoned: Abandoned) -> None:
        """Otherwise the bases load while the first witness is made."""
        files.require()
        self._circuits[files] = circuit = files.circuit(cancelled=abandoned.done)
        if with_bases:
            owner_of(circuit)  # checks every term, which the first proof would otherwise do
            self.engine.preload(
                files.params_path,
                keep=files.kind is Kind.WINNING_POST,
                progress=lambda *_: stop_if(abandoned.done),
            )

    def _submit(self, request: Request, priority: Priority, name: str, abandoned: Abandoned) -> Job:
        job = request.submit(self.engine, priority=priority, name=name)
        abandoned.add_done_callback(lambda _: job.cancel())
        return job
