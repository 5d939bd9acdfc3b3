"""The way of a job: each partition is stored, sent to a node, and after a failure to another.

Which device proves a partition, and when, is for the node's engine to say.
"""

import asyncio
import time
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from pysupraseal._core.blame import after_a_checked_witness
from pysupraseal._core.verifier import invalid_partitions
from pysupraseal._engine.executor import MOST_PARTITIONS
from pysupraseal._engine.raised import add_note, forget_locals
from pysupraseal._engine.stages import Stage
from pysupraseal.cluster._actor import CallableError, Proved
from pysupraseal.cluster._background import on_own_thread, spawn
from pysupraseal.cluster._fleet import Fleet
from pysupraseal.cluster._node import LostError, Node
from pysupraseal.cluster._store import expected_bytes
from pysupraseal.cluster._work import Route, Task
from pysupraseal.errors import (
    DeviceError,
    Error,
    InternalError,
    LibraryError,
    OutOfMemoryError,
    ParamsError,
    VerificationError,
)

PER_DEVICE = 2  # partitions that a node gets, so that one travels during the other's proof
ASK_AGAIN_SECONDS = 30  # a node that lacked a file, while others have it
MOST_SETBACKS = 3  # of one partition, which could otherwise take down every node in turn
MOST_WRONG_PROOFS = 3  # of one node in a row

_OF_A_NODE = (DeviceError, InternalError, LibraryError, OutOfMemoryError, VerificationError)


@dataclass(eq=False)
class Router:
    """`producers` is how many callables run at a time in this process."""

    fleet: Fleet
    producers: int
    retries: int = 0
    tasks: set[Task] = field(default_factory=set)  # those that are begun
    _short_of_room: set[Route] = field(default_factory=set)

    @property
    def room(self) -> int:
        """For partitions in this process. An eighth is held back for critical ones."""
        return max(0, self.fleet.store_bytes - sum(self.fleet.store.circuits().values())) // 8 * 7

    async def prove(self, route: Route) -> None:
        """Ends the job. Cancelling this stops its partitions, wherever they are."""
        failure = None
        try:
            await route.file.read()
            await self._prove_partitions(route)
            await on_own_thread(partial(_verify, route))
        except* Exception as errors:
            failure = _unwrapped(errors.exceptions[0])
            forget_locals(failure)
        end = partial(route.ledger.end, failure)
        try:
            await on_own_thread(end)  # a job's callbacks are the caller's code, which may block
        except OutOfMemoryError:
            end()

    async def evict(self, path: Path) -> bool:
        is_in_use = any(task.route.file.path == path for task in self.tasks)
        return not is_in_use and await self.fleet.evict(path)

    async def stop(self) -> None:
        """Waits for the callables that are running. No job may be unfinished."""
        await self.fleet.turns.until(lambda: not self.tasks)
        await self.fleet.stop()

    async def _prove_partitions(self, route: Route) -> None:
        turns, count = self.fleet.turns, len(route.order.partitions)
        waiting = [Task(route, index) for index in reversed(range(count))]
        try:
            async with asyncio.TaskGroup() as group:
                turns.changed()
                while route.job.progress[0] < count:
                    self._require_a_node(route)
                    await turns.wait((*route.rank, MOST_PARTITIONS))
                    while waiting and self._may_begin(waiting[-1]):
                        self._begin(waiting.pop(), group)
        finally:
            self._short_of_room.discard(route)
            turns.changed()

    def _nodes_for(self, route: Route) -> list[Node]:
        """A node is taken to have a file until it says otherwise, which it says once to a job."""

        def not_refusing_since(moment: float) -> list[Node]:
            refusals = ((node, route.file.refusals.get(node.id)) for node in self.fleet.serving)
            return [node for node, refusal in refusals if not refusal or refusal.asked_at < moment]

        since = route.since
        return not_refusing_since(since - ASK_AGAIN_SECONDS) or not_refusing_since(since)

    def _require_a_node(self, route: Route) -> None:
        if not (self._nodes_for(route) or self.fleet.is_starting):
            raise self.fleet.refusal(route.file)

    def _may_begin(self, task: Task) -> bool:
        """Keeps the caller from running ahead of the nodes, and within its cores and memory."""
        route = task.route
        self._short_of_room.discard(route)
        lined_up = sum(
            each.stage in (Stage.QUEUED, Stage.READY)
            and each.route.job.priority >= route.job.priority
            for each in self.tasks
            if each.route.file is route.file
        )
        if lined_up >= sum(node.devices_in_service for node in self._nodes_for(route)):
            return False
        # Critical work has producers of its own, and waits only for the room of its own kind.
        alike = [each for each in self.tasks if each.route.is_critical == route.is_critical]
        if task.is_made_here and sum(e.stage is Stage.PRODUCE for e in alike) >= self.producers:
            return False
        task.held_bytes = expected_bytes(task)
        held = sum(each.held_bytes for each in (alike if route.is_critical else self.tasks))
        # One that is too large goes alone. None passes one that waits, which could else starve.
        is_behind = any(other.rank < route.rank for other in self._short_of_room)
        if task.held_bytes and (is_behind or (held and held + task.held_bytes > self.room)):
            self._short_of_room.add(route)
        return route not in self._short_of_room

    def _begin(self, task: Task, group: asyncio.TaskGroup) -> None:
        def retire(_: object) -> None:
            task.parcel = None
            self.tasks.remove(task)
            self.fleet.turns.changed()

        task.route.ledger.begin()
        task.stage = Stage.PRODUCE if task.is_made_here else Stage.QUEUED
        self.tasks.add(task)
        # A callable cannot be stopped, so its task may outlast its job.
        storing = spawn(on_own_thread(partial(self.fleet.store.fill, task)))
        proving = group.create_task(self._prove_partition(task, storing))
        asyncio.gather(storing, proving, return_exceptions=True).add_done_callback(retire)

    async def _prove_partition(self, task: Task, storing: "asyncio.Task[None]") -> None:
        route, node = task.route, None
        setbacks: list[tuple[Node, Error]] = []
        try:
            await asyncio.shield(storing)
            while True:
                node = await self._take_place(task, {failed for failed, _ in setbacks})
                try:
                    proved = await self._prove_on(node, task)
                    break
                except ParamsError:
                    continue  # the node has refused the file, so the job goes on without it
                except _OF_A_NODE as error:
                    setbacks.append((node, error))
                    self._require_another_try(task, setbacks)
                    self.retries += 1
        except Exception as error:
            where, name = f", on {node.name}" if node else "", route.job.name
            add_note(_unwrapped(error), f"In partition {task.index} of job {name!r}{where}.")
            raise
        _count_wrong_proofs(node, setbacks)
        if proved.statement is not None:
            route.statements[task.index] = proved.statement
        route.ledger.add_produce_seconds(proved.produce_seconds)
        route.ledger.add_proof(task.index, proved.proof)

    async def _take_place(self, task: Task, shunned: set[Node]) -> Node:
        task.stage = Stage.READY
        self.fleet.turns.changed()
        while True:
            await self.fleet.turns.wait((*task.route.rank, task.index))
            able = self._nodes_for(task.route)
            welcome = [node for node in able if node not in shunned] or able
            free = [node for node in welcome if _has_place(node, task)]
            if free and not task.route.job.done():
                return min(free, key=partial(_cost, task.route))

    async def _prove_on(self, node: Node, task: Task) -> Proved:
        task.stage, job, file = Stage.START, task.route.job, task.route.file
        node.tasks.append(task)
        self.fleet.turns.changed()
        try:
            proved: Proved = await node.call_about(
                file, "prove", task.parcel, job.priority, job.name
            )
        finally:
            node.tasks.remove(task)
        return proved

    def _require_another_try(self, task: Task, setbacks: list[tuple[Node, Error]]) -> None:
        """The node's own engine has already tried twice."""
        (node, error), file = setbacks[-1], task.route.file
        has_other = bool(set(self._nodes_for(task.route)) - {failed for failed, _ in setbacks})
        count = sum(not isinstance(each, OutOfMemoryError) for _, each in setbacks)
        if count < MOST_SETBACKS and (has_other or isinstance(error, LostError)):
            if isinstance(error, OutOfMemoryError):  # of which any number of nodes may be short
                node.refuse(file, error, time.monotonic())
        elif isinstance(error, LostError):
            raise DeviceError(f"{count} nodes failed: {error}") from None
        elif isinstance(error, VerificationError) and task.route.order.circuit:
            raise VerificationError(
                f"partition {task.index} failed verification on every try, and "
                + after_a_checked_witness(file.path)
            ) from None
        elif isinstance(error, VerificationError):
            raise VerificationError(
                f"partition {task.index} failed verification on every try, so its witness likely "
                f"does not satisfy the circuit of {file.path}"
            ) from None
        else:
            raise error


def _has_place(node: Node, task: Task) -> bool:
    """A portable partition costs little while it waits, so it waits in the node's own queue."""
    route, alike = task.route, [each for each in node.tasks if each.is_portable == task.is_portable]
    if not task.is_portable:
        return len(alike) < (PER_DEVICE + route.is_critical) * node.devices_in_service
    ahead = sum(each.route.job.priority >= route.job.priority for each in alike)
    return ahead < node.settings.producers + PER_DEVICE * node.devices_in_service


def _cost(route: Route, node: Node) -> float:
    """Loading the bases is worse than waiting behind one proof, and better than behind two."""
    opened = [each.path for each in node.stats.params] if node.stats else []
    is_open = route.file.path in opened or any(each.route.file is route.file for each in node.tasks)
    return len(node.tasks) / node.devices_in_service + 1.5 * (not is_open)


def _count_wrong_proofs(right: Node, setbacks: list[tuple[Node, Error]]) -> None:
    """Only a right proof shows that the witness was good, and the other nodes at fault."""
    right.wrong_proofs = 0
    for node, error in setbacks:
        node.wrong_proofs += isinstance(error, VerificationError)
        if node.wrong_proofs >= MOST_WRONG_PROOFS:
            node.out_because = f"{node.wrong_proofs} proofs in a row did not verify"


def _verify(route: Route) -> None:
    """Each node has checked its proofs under its own key. This is under the caller's."""
    proofs = route.ledger.proofs
    statements = [route.statements[index] for index in range(len(proofs))]
    if wrong := invalid_partitions(route.file.key, proofs, statements):
        raise VerificationError(
            f"the proof that a node returned for partition {wrong[0]} does not verify under the "
            f"key of {route.file.path}"
        )


def _unwrapped(error: BaseException) -> BaseException:
    return error.args[0] if isinstance(error, CallableError) else error
