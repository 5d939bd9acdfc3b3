"""A node as the caller sees it: the actor that is kept on it, and what that has told."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from pysupraseal import DeviceStats, EngineStats
from pysupraseal._engine.executor import DeviceFacts
from pysupraseal._engine.stats import Meter
from pysupraseal.cluster._actor import Actor, NotHeldError, Settings, summary
from pysupraseal.cluster._background import Turns
from pysupraseal.cluster._connection import SHUT_DOWN, Connection
from pysupraseal.cluster._store import Store
from pysupraseal.cluster._work import File, Refusal, Task
from pysupraseal.errors import ClosedError, DeviceError, Error, InternalError, ParamsError

POLL_SECONDS = 2
ANSWER_SECONDS = 120  # to a poll
_START_SECONDS = 120
_RETRY_SECONDS = 30  # after an actor could not start
_MOST_CALLS = 1 << 14  # at a time; beyond Ray's default, a poll could wait behind partitions

_REMOTE_ACTOR: Any = ray.remote(num_cpus=0)(Actor)

log = logging.getLogger(__package__)


class LostError(DeviceError):
    """An actor has died, or its node."""


@dataclass(eq=False)
class Node:
    """It outlasts actors that die. `devices` is by the names that stats give them."""

    id: str
    name: str
    settings: Settings
    connection: Connection
    turns: Turns
    is_starting: bool = True
    out_because: str | None = None
    left_at: float | None = None
    stats: EngineStats | None = None  # from the actor's last reply
    tasks: list[Task] = field(default_factory=list)
    wrong_proofs: int = 0  # in a row

    def __post_init__(self) -> None:
        names = [f"gpu#{number}" for number in range(self.settings.gpus)] or ["cpu"]
        self.devices = {f"{self.name}/{each}": DeviceFacts(0, "unknown", 0) for each in names}
        self._actor: Any = None
        self._lost: asyncio.Future[str] = asyncio.Future()

    @property
    def devices_in_service(self) -> int:
        if self.is_starting or self.out_because or not self.stats:
            return 0
        return sum(not device.out_because for device in self.stats.devices)

    def device_stats(self) -> list[DeviceStats]:
        """A device lists every job on its node, and first those that it was last seen with."""
        stats, names = self.stats, list(self.devices)
        told = stats.devices if stats else [Meter().read("", False, None)] * len(names)
        jobs = dict.fromkeys(task.route.job.name for task in list(self.tasks))
        return [
            replace(
                device,
                device=name,
                out_because=self.out_because or device.out_because,
                jobs=tuple({job: None for job in device.jobs if job in jobs} | jobs),
            )
            for name, device in zip(names, told, strict=True)
        ]

    async def call(self, method: str, *arguments: object) -> Any:
        """Raises what the actor raised, or LostError. Cancelling reaches the actor."""
        lost = self._lost
        if not self.connection.is_open:
            self._lose(lost, SHUT_DOWN)
        if self._actor is None or lost.done():
            raise LostError(self.out_because)
        pending = self._actor.call.remote(method, *arguments)
        answer = asyncio.wrap_future(pending.future())
        try:
            await asyncio.wait([answer, lost], return_when=asyncio.FIRST_COMPLETED)
        finally:
            if answer.cancel() and not lost.done() and self.connection.is_open:
                ray.cancel(pending)
        try:
            outcome, stats = (None, None) if answer.cancelled() else answer.result()
        except ray.exceptions.RayTaskError as error:
            raise InternalError(f"{method} failed on its node: {error.cause!r}") from None
        except ray.exceptions.RayError as error:
            self._lose(lost, f"its actor has died: {summary(error)}")
        if lost.done():
            raise LostError(lost.result())
        # Replies can overtake each other.
        if stats and not (self.stats and stats.uptime_seconds < self.stats.uptime_seconds):
            self.stats = stats
        if isinstance(outcome, Error):
            raise outcome
        return outcome

    async def call_about(self, file: File, method: str, *arguments: object) -> Any:
        """Also notes whether the node can use the file."""
        asked_at = time.monotonic()
        try:
            outcome = await self.call(method, file.reference, *arguments)
        except ParamsError as error:
            self.refuse(file, error, asked_at)
            raise
        file.refusals.pop(self.id, None)
        return outcome

    def refuse(self, file: File, error: Error, asked_at: float) -> None:
        if not isinstance(error, NotHeldError):
            log.warning("%s cannot use %s: %s", self.name, file.path, error)
        file.refusals[self.id] = Refusal(asked_at, type(error), str(error))

    async def keep_actor(self, store: Store, on_start: Callable[["Node"], None]) -> None:
        """Replaces an actor that dies. Jobs wait for that only if the last one had started."""
        while True:
            try:
                await self._start_actor()
            except Exception as error:
                reason = f"it could not start: {error}"
                if reason != self.out_because:
                    log.warning("%s is out: %s", self.name, reason)
                self.is_starting, self.out_because, pause = False, reason, _RETRY_SECONDS
            else:
                on_start(self)
                await self._watch(store)
                pause = 0
            finally:
                self.turns.changed()
                await self._end_actor()
            await asyncio.sleep(pause)

    def _lose(self, lost: "asyncio.Future[str]", because: str) -> None:
        if not lost.done():
            lost.set_result(because)
            self.is_starting, self.out_because = True, because

    async def _start_actor(self) -> None:
        placement = NodeAffinitySchedulingStrategy(self.id, soft=False)
        actor = _REMOTE_ACTOR.options(
            num_gpus=self.settings.gpus, scheduling_strategy=placement, max_concurrency=_MOST_CALLS
        )
        self._actor, self._lost = await self.connection.ask(actor.remote), asyncio.Future()
        self.stats, self.wrong_proofs = None, 0
        try:
            async with asyncio.timeout(_START_SECONDS):
                devices = await self.call("start", self.settings)
        except TimeoutError:
            raise DeviceError(
                f"Ray gave it no actor in {_START_SECONDS} s; another program may hold a GPU"
            ) from None
        self.devices = {f"{self.name}/{name}": device for name, device in devices.items()}
        self.is_starting, self.out_because = False, None

    async def _watch(self, store: Store) -> None:
        """Returns once the actor is lost. Ray notices a death, but not a process that hangs."""
        held: set[str] = set()
        while not self._lost.done():
            self.turns.changed()
            await asyncio.wait([self._lost], timeout=POLL_SECONDS)
            try:
                async with asyncio.timeout(ANSWER_SECONDS):
                    held = await self.call("forget_circuits", held - store.circuits().keys())
            except TimeoutError:
                self._lose(self._lost, f"its actor gave no answer in {ANSWER_SECONDS} s")
            except Error as error:
                self._lose(self._lost, str(error))

    async def _end_actor(self) -> None:
        actor, self._actor = self._actor, None
        if not self._lost.done():
            self._lost.set_result(self.out_because or "its actor was ended")
        if actor is not None:
            with suppress(ClosedError, ray.exceptions.RayError):
                await self.connection.ask(partial(ray.kill, actor))
