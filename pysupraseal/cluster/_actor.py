"""What runs on a node: an Engine for one device, behind a Ray actor."""

import asyncio
from collections.abc import Collection
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any, NamedTuple

import ray

import pysupraseal
from pysupraseal._assignment import Assignment
from pysupraseal._circuit.circuit import Circuit
from pysupraseal._circuit.witness import Witness
from pysupraseal._devices import Device, describe, resolve
from pysupraseal._engine import Engine, EngineStats, Job, ParamsStats, Priority
from pysupraseal._free_memory import free_memory
from pysupraseal._proof import Proof
from pysupraseal._threads import Abandoned, in_thread
from pysupraseal.cluster._digests import Reference, local_path
from pysupraseal.errors import Error, LibraryError


class Settings(NamedTuple):
    version: str
    device: str
    memory: int
    idle_seconds: float | None


class StoredCircuit(NamedTuple):
    """Its arrays are in the object store, where all actors of a node map one copy."""

    serial: int
    arrays: "ray.ObjectRef[Any]"
    size: int


class Report(NamedTuple):
    stats: EngineStats
    params: dict[Reference, ParamsStats]  # those that are open


class Reply(NamedTuple):
    """Our exceptions travel as values, so that Ray does not wrap them."""

    outcome: Any
    report: Report | None


class Actor:
    """Ray cancels a call by cancelling its coroutine."""

    def __init__(self) -> None:
        self._engine: Engine | None = None
        self._references: dict[Path, Reference] = {}
        self._circuits: dict[int, Circuit] = {}

    async def call(self, method: str, *arguments: object) -> Reply:
        try:
            outcome = await getattr(self, method)(*arguments)
        except Error as error:
            vars(error).pop("__notes__", None)  # to this engine, every partition is a job's first
            outcome = error
        return Reply(outcome, self._report() if self._engine else None)

    async def start(self, settings: Settings) -> tuple[str, Device]:
        """Also gives the device's name on its node: this process sees no other GPU."""
        if settings.version != pysupraseal.__version__:
            raise LibraryError(
                f"it has pysupraseal {pysupraseal.__version__}, and the caller {settings.version}"
            )
        self._engine = Engine(
            devices=settings.device, memory=settings.memory, idle_seconds=settings.idle_seconds
        )
        self._device = describe(resolve(settings.device))
        return next((f"cuda:{each}" for each in ray.get_gpu_ids()), "cpu"), self._device

    async def look_for(self, file: Reference) -> None:
        await in_thread(lambda _: self._locate(file))

    async def preload(self, file: Reference, keep: bool) -> None:
        def load(abandoned: Abandoned) -> None:
            def progress(*_: int) -> None:
                if abandoned.done():
                    raise CancelledError

            self.engine.preload(self._locate(file), keep=keep, progress=progress)

        await in_thread(load)

    async def evict(self, path: Path) -> bool:
        return await in_thread(lambda _: self.engine.evict(local_path(path)))

    async def prove(
        self,
        file: Reference,
        stored: StoredCircuit | None,
        partition: Assignment | Witness,
        priority: Priority,
        name: str,
    ) -> Proof | None:
        circuit = await self._circuit(stored) if stored else None

        def submit(abandoned: Abandoned) -> Job:
            job = self.engine.submit(
                self._locate(file), [partition], circuit=circuit, priority=priority, name=name
            )
            abandoned.add_done_callback(lambda _: job.cancel())
            return job

        job = await in_thread(submit)
        await job
        return job._proofs[0]

    async def keep_circuits(self, serials: Collection[int], last_serial: int) -> None:
        """Any after `last_serial` were stored after this call was made."""
        for serial in list(self._circuits):
            if serial <= last_serial and serial not in serials:
                del self._circuits[serial]

    async def free_memory(self) -> int:
        return await asyncio.to_thread(free_memory, self._device)

    @property
    def engine(self) -> Engine:
        assert self._engine is not None
        return self._engine

    async def _circuit(self, stored: StoredCircuit) -> Circuit:
        """A device keeps a circuit by its identity, so every partition must get the same object."""
        if stored.serial not in self._circuits:
            self._circuits.setdefault(stored.serial, Circuit._of(*await stored.arrays))
        return self._circuits[stored.serial]

    def _locate(self, file: Reference) -> Path:
        path = file.locate()
        self._references[path] = file
        return path

    def _report(self) -> Report:
        stats = self.engine.stats()
        return Report(stats, {self._references[each.path]: each for each in stats.params})
