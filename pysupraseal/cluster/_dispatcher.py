"""Carries out the scheduler's moves: store, prove, verify, and what follows a failure."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from pysupraseal._engine.job import Job
from pysupraseal._engine.lanes import FAILURES_IN_A_ROW
from pysupraseal._engine.pipeline import forget_locals
from pysupraseal._engine.task import Stage
from pysupraseal._proof import Proof
from pysupraseal._verifier import invalid_partitions
from pysupraseal.cluster._background import on_own_thread, spawn
from pysupraseal.cluster._connection import Connection
from pysupraseal.cluster._digests import NotHeldError
from pysupraseal.cluster._fleet import Fleet, LostError
from pysupraseal.cluster._scheduler import Scheduler
from pysupraseal.cluster._store import Store
from pysupraseal.cluster._work import Answer, Batch, File, Member, Task
from pysupraseal.errors import (
    DeviceError,
    Error,
    InternalError,
    NoDeviceError,
    OutOfMemoryError,
    VerificationError,
)

MOST_SETBACKS = 3  # of one partition, which could otherwise take down every actor in turn

_WORTH_ANOTHER_DEVICE = (DeviceError, InternalError, OutOfMemoryError, VerificationError)
_STRAGGLER_SECONDS = 10


class Dispatcher:
    """Everything here runs on the cluster's event loop."""

    def __init__(
        self, connection: Connection, on_gpus: bool, producers: int, idle_seconds: float | None
    ) -> None:
        self.scheduler, self._store = Scheduler(producers), Store(connection)
        members = self.scheduler.members
        self.fleet = Fleet(connection, self._store, members, self.changed, on_gpus, idle_seconds)
        self.retries = 0
        self._change = asyncio.Event()
        self._reading: dict[File, asyncio.Task[None]] = {}
        self._proving: dict[Task, asyncio.Task[None]] = {}

    @property
    def room(self) -> int:
        """For partitions. An eighth is held back for critical ones."""
        return max(0, self.fleet.store_bytes - self._store.circuit_bytes) // 8 * 7

    async def start(self) -> None:
        """Returns once the devices that are there have started."""
        members = self.scheduler.members
        await self.fleet.start()
        await self._until(lambda: self._serving() or not self._is_starting())
        with suppress(TimeoutError):
            async with asyncio.timeout(_STRAGGLER_SECONDS):
                await self._until(lambda: not self._is_starting())
        if not members:
            raise NoDeviceError('no node of the cluster has a GPU; devices="cpu" needs none')
        if not self._serving():
            raise NoDeviceError(f"the cluster has no device ({self.scheduler.reasons_out()})")

    async def stop(self) -> None:
        """Waits for the callables that are running. No job may be unfinished."""
        self.changed()
        await self._until(lambda: not self.scheduler.admitted)
        await self.fleet.stop()

    def changed(self) -> None:
        """Many changes lead to one look."""
        if not self._change.is_set():
            self._change.set()
            asyncio.get_running_loop().call_soon(self._advance)

    async def add(self, batch: Batch) -> None:
        self.scheduler.add(batch)
        try:
            await self._read(batch.file)
        except Exception as error:
            _fail(batch.order.job, error)
        self.changed()

    async def preload(self, file: File, keep: bool, told: Callable[[int, int], None]) -> None:
        """`told` gets the devices that have answered, and those in all."""
        await self._read(file)
        await self._until(lambda: self._serving() or not self._is_starting())
        loads = [spawn(self.fleet.preload(member, file, keep)) for member in self._serving()]
        if keep:
            self.fleet.kept[file.params.path] = file
        try:
            errors = []
            for load in asyncio.as_completed(loads):
                errors.append(await load)
                told(len(errors), len(loads))
            if None not in errors:
                own = (each for each in errors if not isinstance(each, NotHeldError | LostError))
                raise next(own, None) or self.scheduler.refusal(file)
        except BaseException:
            if keep:
                self.fleet.kept.pop(file.params.path, None)
            for load in loads:
                load.cancel()
            raise

    async def evict(self, path: Path) -> bool:
        if any(task.batch.file.params.path == path for task in self.scheduler.admitted):
            return False
        self.fleet.kept.pop(path, None)
        calls = (self.fleet.call(member, "evict", path) for member in self.scheduler.members)
        return True in await asyncio.gather(*calls, return_exceptions=True)

    async def free_memory(self) -> dict[str, int]:
        """By label, of the devices that answer in time."""

        async def ask(member: Member) -> None:
            with suppress(Error, TimeoutError):
                async with asyncio.timeout(_STRAGGLER_SECONDS):
                    found[member.label] = await self.fleet.call(member, "free_memory")

        found: dict[str, int] = {}
        await asyncio.gather(*map(ask, self._serving()))
        return found

    def _serving(self) -> list[Member]:
        return [member for member in self.scheduler.members if member.is_serving]

    def _is_starting(self) -> bool:
        return any(member.is_starting for member in self.scheduler.members)

    async def _until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await self._change.wait()
            await asyncio.sleep(0)

    async def _read(self, file: File) -> None:
        if file.reference is None:
            if file not in self._reading:
                self._reading[file] = spawn(on_own_thread(file.read))
                self._reading[file].add_done_callback(lambda _: self._reading.pop(file))
            await asyncio.shield(self._reading[file])

    def _advance(self) -> None:
        self._change.clear()
        for task, proving in list(self._proving.items()):
            if task.batch.order.job.done():
                proving.cancel()
                self._leave_device(task)
        moves = self.scheduler.advance(self.room)
        for member, file in moves.ask:
            spawn(self._ask(member, file))
        for task in moves.store:
            job = task.batch.order.job
            job._began_at = job._began_at or time.monotonic()
            spawn(self._make_ready(task))
        for task in moves.prove:
            self._proving[task] = spawn(self._prove(task))
        for batch, error in moves.fail.items():
            _fail(batch.order.job, error)

    async def _ask(self, member: Member, file: File) -> None:
        try:
            await self.fleet.call_about(member, "look_for", file)
        except (NotHeldError, LostError):
            pass
        except Error as error:
            member.answers[file] = Answer(time.monotonic(), str(error))
        finally:
            member.asking.discard(file)
            self.changed()

    async def _make_ready(self, task: Task) -> None:
        def fill() -> BaseException | None:
            """asyncio gives its own meaning to some of what a callable may raise."""
            try:
                self._store.fill(task)
            except BaseException as error:
                forget_locals(error)
                return error
            return None

        try:
            error = await on_own_thread(fill)
        except OutOfMemoryError as no_thread:
            error = no_thread
        if error is None:
            task.stage = Stage.READY
        else:
            self._give_up(task, error, "")
        self.changed()

    async def _prove(self, task: Task) -> None:
        job, member = task.batch.order.job, task.member
        assert member is not None
        try:
            proof = await self.fleet.call_about(
                member, "prove", task.batch.file, task.circuit, task.stored, job.priority, job.name
            )
        except Exception as error:
            self._leave_device(task)
            self._failed(task, member, error)
        else:
            self._leave_device(task)
            self._succeeded(task, member, proof)

    def _leave_device(self, task: Task) -> None:
        del self._proving[task]
        self.scheduler.take_off(task)
        self.changed()

    def _succeeded(self, task: Task, member: Member, proof: Proof) -> None:
        self.scheduler.retire(task)
        # Only now is it known that the witness was good, and those devices at fault.
        member.wrong_proofs = 0
        for other in task.made_wrong_proofs:
            other.wrong_proofs += 1
            if other.wrong_proofs >= FAILURES_IN_A_ROW:
                other.out_because = f"{other.wrong_proofs} proofs in a row did not verify"
        job = task.batch.order.job
        job._proofs[task.index] = proof
        if job.progress[0] == job.progress[1]:
            _conclude(job, partial(_verify_whole, task.batch))

    def _failed(self, task: Task, member: Member, error: Exception) -> None:
        """The device's own engine has already tried twice."""
        file = task.batch.file
        if isinstance(error, NotHeldError):
            return
        task.shunned.add(member)
        has_other = not task.shunned.issuperset(self.scheduler.holders(file))
        may_go_on = has_other and isinstance(error, _WORTH_ANOTHER_DEVICE)
        if may_go_on and isinstance(error, OutOfMemoryError):
            # Any number of devices may be too small for these parameters.
            member.answers[file] = Answer(time.monotonic(), str(error))
        else:
            task.setbacks += 1
        if isinstance(error, LostError):
            # If its node has died, Ray may not know yet of the other actors there.
            task.shunned.update(m for m in self.scheduler.members if m.node_id == member.node_id)
            error, may_go_on = DeviceError(f"{task.setbacks} devices failed: {error}"), True
        if isinstance(error, VerificationError):
            task.made_wrong_proofs.append(member)
            error = VerificationError(
                f"partition {task.index} failed verification on every try, so its witness likely "
                f"does not satisfy the circuit of {file.params.path}"
            )
        if may_go_on and task.setbacks < MOST_SETBACKS:
            self.retries += 1
        else:
            self._give_up(task, error, f", on {member.label}")

    def _give_up(self, task: Task, error: BaseException, where: str) -> None:
        job = task.batch.order.job
        self.scheduler.retire(task)
        task.batch.begun = len(task.batch.order.partitions)
        error.add_note(f"In partition {task.index} of job {job.name!r}{where}.")
        _fail(job, error)


def _verify_whole(batch: Batch) -> None:
    """Each node has checked its proofs. This checks their order, under the caller's own key."""
    job, key = batch.order.job, batch.file.key
    assert key is not None
    proofs = [proof for proof in job._proofs if proof is not None]
    statements = [batch.statements[index] for index in range(len(proofs))]
    if wrong := invalid_partitions(key, proofs, statements):
        raise VerificationError(
            f"the proof that a node returned for partition {wrong[0]} does not verify under the "
            f"key of {batch.file.params.path}"
        )
    job._finish_if_complete()


def _fail(job: Job, error: BaseException) -> None:
    _conclude(job, partial(job._fail, error))


def _conclude(job: Job, end: Callable[[], None]) -> None:
    """Not on the loop: a job's callbacks are the caller's code, which may block."""

    async def run() -> None:
        try:
            await on_own_thread(lambda: _or_fail(job, end))
        except OutOfMemoryError as error:
            job._fail(error)

    spawn(run())


def _or_fail(job: Job, end: Callable[[], None]) -> None:
    try:
        end()
    except Exception as error:
        job._fail(error)
