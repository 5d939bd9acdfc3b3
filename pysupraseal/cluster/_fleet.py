"""Keeps one actor on each device of each live node, and calls them."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

import pysupraseal
from pysupraseal.cluster._actor import Actor, Reply, Report, Settings
from pysupraseal.cluster._background import on_own_thread, spawn
from pysupraseal.cluster._connection import SHUT_DOWN, Connection
from pysupraseal.cluster._digests import NotHeldError
from pysupraseal.cluster._store import Store
from pysupraseal.cluster._work import Answer, File, Member
from pysupraseal.errors import ClosedError, DeviceError, Error, InternalError

POLL_SECONDS = 2
ANSWER_SECONDS = 120  # to a poll
_START_SECONDS = 120
_RETRY_SECONDS = 30  # after an actor could not start
_DEPARTED_SECONDS = 3600  # for which a node that has left is still listed

log = logging.getLogger(__package__)


class LostError(DeviceError):
    """An actor has died, or its node."""


class _Link(NamedTuple):
    member: Member
    actor: Any
    lost: "asyncio.Future[str]"

    def lose(self, because: str) -> None:
        """Jobs wait for the actor that will take its place."""
        if not self.lost.done():
            self.lost.set_result(because)
            self.member.is_starting, self.member.out_because = True, because


@dataclass(eq=False)
class Fleet:
    """It fills `members`, and calls `changed` whenever the scheduler should look again."""

    connection: Connection
    store: Store
    members: list[Member]
    changed: Callable[[], None]
    on_gpus: bool
    idle_seconds: float | None

    def __post_init__(self) -> None:
        self.store_bytes = 0  # of the caller's node
        self.kept: dict[Path, File] = {}
        self._links: dict[Member, _Link] = {}
        self._keepers: dict[str, dict[Member, asyncio.Task[None]]] = {}  # by node
        self._departed: dict[Member, float] = {}
        self._surveying: list[asyncio.Task[None]] = []

    async def start(self) -> None:
        await self._survey()
        self._surveying.append(spawn(self._keep_surveying()))

    async def stop(self) -> None:
        keepers = [task for tasks in self._keepers.values() for task in tasks.values()]
        for task in (*self._surveying, *keepers):
            task.cancel()
        await asyncio.gather(*self._surveying, *keepers, return_exceptions=True)

    async def call(self, member: Member, method: str, *arguments: object) -> Any:
        """Raises what the actor raised, or LostError. Cancelling reaches the actor."""
        if (link := self._links.get(member)) and not self.connection.is_open:
            link.lose(SHUT_DOWN)
        if link is None or link.lost.done():
            raise LostError(member.out_because)
        pending = link.actor.call.remote(method, *arguments)
        answer = asyncio.wrap_future(pending.future())
        try:
            await asyncio.wait([answer, link.lost], return_when=asyncio.FIRST_COMPLETED)
        finally:
            if answer.cancel() and not link.lost.done() and self.connection.is_open:
                ray.cancel(pending)
        try:
            reply: Reply | None = None if answer.cancelled() else answer.result()
        except ray.exceptions.RayTaskError as error:
            raise InternalError(f"{method} failed on its node: {error.cause!r}") from None
        except ray.exceptions.RayError as error:
            link.lose(f"its actor has died: {_summary(error)}")
        if link.lost.done() or reply is None:
            raise LostError(link.lost.result())
        if reply.report:
            _take_report(member, reply.report)
        if isinstance(reply.outcome, Error):
            raise reply.outcome
        return reply.outcome

    async def call_about(self, member: Member, method: str, file: File, *arguments: object) -> Any:
        """Also notes whether the node has the file."""
        asked_at = time.monotonic()
        try:
            outcome = await self.call(member, method, file.reference, *arguments)
        except NotHeldError as error:
            member.answers[file] = Answer(asked_at, str(error))
            raise
        member.answers[file] = Answer(asked_at, None)
        return outcome

    async def preload(self, member: Member, file: File, keep: bool) -> Error | None:
        """Gives the failure, if there is one."""
        try:
            await self.call_about(member, "preload", file, keep)
        except Error as error:
            if not isinstance(error, NotHeldError):
                log.warning("%s cannot load %s: %s", member.label, file.params.path, error)
            return error
        return None

    async def _keep_surveying(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            try:
                await self._survey()
            except Exception as error:  # the actors' own polls will tell of a lasting fault
                log.debug("cannot list Ray's nodes: %s", error)

    async def _survey(self) -> None:
        is_open = self.connection.is_open
        listed = await self._ask_ray(ray.nodes) if is_open else []
        nodes = {node["NodeID"]: node for node in listed if node["Alive"]}
        for node_id in self._keepers.keys() - nodes.keys():
            for member, keeper in self._keepers.pop(node_id).items():
                member.out_because = "its node has left" if is_open else SHUT_DOWN
                member.is_starting, self._departed[member] = False, time.monotonic()
                keeper.cancel()
        names = {node["NodeName"] for key, node in nodes.items() if key not in self._keepers}
        for member, left_at in list(self._departed.items()):
            if member.node_name in names or time.monotonic() - left_at > _DEPARTED_SECONDS:
                self.members.remove(member)
                del self._departed[member]
        for node_id, node in nodes.items():
            if node_id not in self._keepers:
                self._enrol(node_id, node["NodeName"], node["Resources"])
            if node_id == self.connection.node_id:
                self.store_bytes = int(node["Resources"].get("object_store_memory", 0))
        self.changed()

    def _enrol(self, node_id: str, name: str, resources: dict[str, float]) -> None:
        if any(member.node_name == name for member in self.members):
            name = f"{name}#{node_id[:6]}"
        count = int(resources.get("GPU", 0)) if self.on_gpus else 1
        self._keepers[node_id] = {}
        for number in range(count):
            member = Member(node_id, name, f"{name}/{f'gpu#{number}' if self.on_gpus else 'cpu'}")
            memory = int(resources.get("memory", 0)) // 8 * 7 // count
            device = "cuda:0" if self.on_gpus else "cpu"
            settings = Settings(pysupraseal.__version__, device, memory, self.idle_seconds)
            self.members.append(member)
            self._keepers[node_id][member] = spawn(self._keep(member, settings))

    async def _keep(self, member: Member, settings: Settings) -> None:
        """Replaces an actor that dies. Jobs wait for that only if the last one had started."""
        while True:
            try:
                await self._start_actor(member, settings)
            except Exception as error:
                reason = f"it could not start: {error}"
                if reason != member.out_because:
                    log.warning("%s is out: %s", member.label, reason)
                member.is_starting, member.out_because, pause = False, reason, _RETRY_SECONDS
            else:
                await self._watch(member)
                pause = 0
            finally:
                self.changed()
                await self._end_actor(member)
            await asyncio.sleep(pause)

    async def _start_actor(self, member: Member, settings: Settings) -> None:
        placement = NodeAffinitySchedulingStrategy(member.node_id, soft=False)
        actor = _REMOTE_ACTOR.options(num_gpus=int(self.on_gpus), scheduling_strategy=placement)
        handle = await self._ask_ray(actor.remote)
        self._links[member] = _Link(member, handle, asyncio.get_running_loop().create_future())
        member.report, member.last_file, member.wrong_proofs = None, None, 0
        try:
            async with asyncio.timeout(_START_SECONDS):
                name, member.device = await self.call(member, "start", settings)
        except TimeoutError:
            raise DeviceError(
                f"Ray gave it no actor in {_START_SECONDS} s; another program may hold the GPU"
            ) from None
        member.label = f"{member.node_name}/{name}"
        member.is_starting, member.out_because = False, None
        for file in self.kept.values():
            spawn(self.preload(member, file, keep=True))
        self.changed()

    async def _watch(self, member: Member) -> None:
        """Returns once the actor is lost. Ray notices a death, but not a process that hangs."""
        link = self._links[member]
        while not link.lost.done():
            await asyncio.wait([link.lost], timeout=POLL_SECONDS)
            try:
                async with asyncio.timeout(ANSWER_SECONDS):
                    await self.call(member, "keep_circuits", *self.store.circuit_serials())
            except TimeoutError:
                link.lose(f"its actor gave no answer in {ANSWER_SECONDS} s")
            except Error as error:
                link.lose(str(error))

    async def _end_actor(self, member: Member) -> None:
        if link := self._links.pop(member, None):
            if not link.lost.done():
                link.lost.set_result(member.out_because or "its actor was ended")
            with suppress(ClosedError, ray.exceptions.RayError):
                await self._ask_ray(partial(ray.kill, link.actor))

    async def _ask_ray(self, call: Callable[[], Any]) -> Any:
        """For calls that wait for the head node."""
        return await on_own_thread(partial(self.connection.run, call))


_REMOTE_ACTOR: Any = ray.remote(num_cpus=0)(Actor)


def _take_report(member: Member, report: Report) -> None:
    """Replies can overtake each other."""
    if not member.report or report.stats.uptime_seconds >= member.report.stats.uptime_seconds:
        member.report, member.reported_at = report, time.monotonic()
        member.out_because = member.out_because or report.stats.devices[0].out_because


def _summary(error: Exception) -> str:
    """Ray's messages have many lines, and end with their cause."""
    return str(error).strip().rpartition("\n")[2].strip()[:300]
