"""Follows Ray's nodes as they come and go, and asks of all of them what is not a proof."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import ray

import pysupraseal
from pysupraseal.cluster._actor import NotHeldError, Settings
from pysupraseal.cluster._background import Turns, spawn
from pysupraseal.cluster._connection import SHUT_DOWN, Connection
from pysupraseal.cluster._node import POLL_SECONDS, LostError, Node, log
from pysupraseal.cluster._store import Store
from pysupraseal.cluster._work import File
from pysupraseal.errors import DeviceError, Error, NoDeviceError, OutOfMemoryError, ParamsError

_STRAGGLER_SECONDS = 10
_DEPARTED_SECONDS = 3600  # for which a node that has left is still listed
_MOST_PRODUCERS = 1024  # of an Engine
_MOST_NAMED = 20


@dataclass(eq=False)
class Fleet:
    connection: Connection
    store: Store
    turns: Turns
    on_gpus: bool
    idle_seconds: float | None

    def __post_init__(self) -> None:
        self.nodes: list[Node] = []
        self.store_bytes = 0  # of the caller's node
        self._kept: dict[Path, File] = {}
        self._keepers: dict[Node, asyncio.Task[None]] = {}
        self._surveying: list[asyncio.Task[None]] = []

    @property
    def serving(self) -> list[Node]:
        return [node for node in self.nodes if node.devices_in_service]

    @property
    def is_starting(self) -> bool:
        return any(node.is_starting for node in self.nodes)

    async def start(self) -> None:
        """Returns once the nodes that are there have started."""
        await self._survey()
        self._surveying.append(spawn(self._keep_surveying()))
        await self.turns.until(lambda: self.serving or not self.is_starting)
        with suppress(TimeoutError):
            async with asyncio.timeout(_STRAGGLER_SECONDS):
                await self.turns.until(lambda: not self.is_starting)
        if not self.nodes:
            raise NoDeviceError('no node of the cluster has a GPU; devices="cpu" needs none')
        if not self.serving:
            raise NoDeviceError(f"the cluster has no device ({_listed(self._devices_out())})")

    async def stop(self) -> None:
        for task in (tasks := [*self._surveying, *self._keepers.values()]):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def preload(self, file: File, keep: bool, told: Callable[[int, int], None]) -> None:
        """`told` gets the nodes that have answered, and those in all."""
        await file.read()
        await self.turns.until(lambda: self.serving or not self.is_starting)
        loads = [spawn(_preload(node, file, keep)) for node in self.serving]
        if keep:
            self._kept[file.path] = file
        try:
            errors = []
            for load in asyncio.as_completed(loads):
                errors.append(await load)
                told(len(errors), len(loads))
            if None not in errors:
                own = (each for each in errors if not isinstance(each, NotHeldError | LostError))
                raise next(own, None) or self.refusal(file)
        except BaseException:
            if keep:
                self._kept.pop(file.path, None)
            for load in loads:
                load.cancel()
            raise

    async def evict(self, path: Path) -> bool:
        self._kept.pop(path, None)
        calls = (node.call("evict", path) for node in self.nodes)
        return True in await asyncio.gather(*calls, return_exceptions=True)

    async def free_memory(self) -> dict[str, int]:
        """By device, of the nodes that answer in time."""

        async def ask(node: Node) -> None:
            with suppress(Error, TimeoutError):
                async with asyncio.timeout(_STRAGGLER_SECONDS):
                    found.update(zip(node.devices, await node.call("free_memory"), strict=True))

        found: dict[str, int] = {}
        await asyncio.gather(*map(ask, self.serving))
        return found

    def refusal(self, file: File) -> Error:
        """Why no node can prove over a file."""
        refusals = {n.name: file.refusals[n.id] for n in self.serving if n.id in file.refusals}
        told = {name: each.reason for name, each in refusals.items()}
        reasons, path = _listed(told | self._devices_out()), file.path
        if not refusals:
            return DeviceError(f"the cluster has no device left ({reasons})")
        if any(each.kind is OutOfMemoryError for each in refusals.values()):
            return OutOfMemoryError(f"no node in service has room for {path} ({reasons})")
        return ParamsError(f"no node in service has {path} ({reasons})")

    def _devices_out(self) -> dict[str, str]:
        devices = (device for node in self.nodes for device in node.device_stats())
        return {each.device: each.out_because for each in devices if each.out_because}

    async def _keep_surveying(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            try:
                await self._survey()
            except Exception as error:  # the actors' own polls will tell of a lasting fault
                log.debug("cannot list Ray's nodes: %s", error)

    async def _survey(self) -> None:
        is_open = self.connection.is_open
        listed = await self.connection.ask(ray.nodes) if is_open else []
        alive = {each["NodeID"]: each for each in listed if each["Alive"]}
        if own := alive.get(self.connection.node_id):
            self.store_bytes = int(own["Resources"].get("object_store_memory", 0))
        for node in list(self._keepers):
            if not alive.pop(node.id, None):
                node.out_because = "its node has left" if is_open else SHUT_DOWN
                node.is_starting, node.left_at = False, time.monotonic()
                self._keepers.pop(node).cancel()
        long_ago = time.monotonic() - _DEPARTED_SECONDS
        newcomers = {each["NodeName"] for each in alive.values()}
        for node in list(self.nodes):
            if node.left_at and (node.name in newcomers or node.left_at < long_ago):
                self.nodes.remove(node)
        for node_id, each in alive.items():
            self._enrol(node_id, each["NodeName"], each["Resources"])
        self.turns.changed()

    def _enrol(self, node_id: str, name: str, resources: dict[str, float]) -> None:
        gpus = int(resources.get("GPU", 0)) if self.on_gpus else 0
        if self.on_gpus and not gpus:
            return
        if any(node.name == name for node in self.nodes):
            name = f"{name}#{node_id[:6]}"
        producers = min(max(1, int(resources.get("CPU", 0))), _MOST_PRODUCERS)
        memory = int(resources.get("memory", 0)) // 8 * 7
        settings = Settings(pysupraseal.__version__, gpus, producers, memory, self.idle_seconds)
        self.nodes.append(node := Node(node_id, name, settings, self.connection, self.turns))
        self._keepers[node] = spawn(node.keep_actor(self.store, self._load_kept))

    def _load_kept(self, node: Node) -> None:
        for file in self._kept.values():
            spawn(_preload(node, file, keep=True))


async def _preload(node: Node, file: File, keep: bool) -> Error | None:
    """Gives the failure, if there is one."""
    try:
        await node.call_about(file, "preload", keep)
    except Error as error:
        if not isinstance(error, ParamsError):
            log.warning("%s cannot load %s: %s", node.name, file.path, error)
        return error
    return None


def _listed(reasons: dict[str, str]) -> str:
    lines = [f"{name}: {reason}" for name, reason in reasons.items()]
    more = [f"and {len(lines) - _MOST_NAMED} more"] if len(lines) > _MOST_NAMED else []
    return "; ".join(lines[:_MOST_NAMED] + more) or "it has no node with one"
