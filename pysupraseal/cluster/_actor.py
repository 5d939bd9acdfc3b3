"""What runs on a node: one Engine for all its devices, behind a Ray actor. And what it is sent."""

import os
import traceback
from collections.abc import Collection
from concurrent.futures import CancelledError
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import ray
from ray import cloudpickle

import pysupraseal
from pysupraseal import Assignment, Buffers, Circuit, Engine, EngineStats, Priority, Proof, Witness
from pysupraseal._engine.executor import DeviceFacts, device_facts, free_device_memory
from pysupraseal._engine.job import Ledger, as_made
from pysupraseal._engine.raised import add_note
from pysupraseal._system.file_version import Fingerprint, Version, fingerprint_of
from pysupraseal._system.threads import Abandoned, in_thread
from pysupraseal.errors import Error, InternalError, LibraryError, ParamsError


class NotHeldError(ParamsError):
    """A node's file is missing, or is not the caller's."""


class CallableError(Error):
    """Carries what a callable raised, to which asyncio or Ray might give a meaning of its own."""


class Settings(NamedTuple):
    version: str
    gpus: int  # with none, it proves on the CPU
    producers: int
    memory: int
    idle_seconds: float | None


class Reference(NamedTuple):
    """All of a parameter file that travels."""

    path: Path  # the caller's
    fingerprint: Fingerprint


class Parcel(NamedTuple):
    """In Ray's store. A node fetches nothing until it has found the parameters."""

    partition: "ray.ObjectRef[Any]"
    circuit: "ray.ObjectRef[Circuit] | None"


class Proved(NamedTuple):
    proof: Proof
    statement: list[int] | None  # of a partition that the node has made
    produce_seconds: float


class Actor:
    """Ray cancels a call by cancelling its coroutine."""

    _engine: Engine

    def __init__(self) -> None:
        self._callers_paths: dict[Path, Path] = {}
        self._circuits: dict[str, Circuit] = {}

    async def call(self, method: str, *arguments: object) -> tuple[Any, EngineStats | None]:
        """Our exceptions travel as values, so that Ray does not wrap them."""
        try:
            outcome = await getattr(self, method)(*arguments)
        except Error as error:
            outcome = error
        return outcome, self._stats() if hasattr(self, "_engine") else None

    async def start(self, settings: Settings) -> dict[str, DeviceFacts]:
        """By the devices' names on the node, of which this process may see only some."""
        if settings.version != pysupraseal.__version__:
            raise LibraryError(
                f"it has pysupraseal {pysupraseal.__version__}, and the caller {settings.version}"
            )
        self._engine = Engine(
            devices=list(range(settings.gpus)) or "cpu",
            producers=settings.producers,
            memory=settings.memory,
            idle_seconds=settings.idle_seconds,
        )
        names = [f"cuda:{each}" for each in ray.get_gpu_ids()] or ["cpu"]
        return dict(zip(names, device_facts(self._engine).values(), strict=True))

    async def preload(self, file: Reference, keep: bool) -> None:
        def load(abandoned: Abandoned) -> None:
            def progress(*_: int) -> None:
                if abandoned.done():
                    raise CancelledError

            self._engine.preload(self._locate(file), keep=keep, progress=progress)

        await in_thread(load)

    async def evict(self, path: Path) -> bool:
        return await in_thread(lambda _: self._engine.evict(_local_path(path)))

    async def prove(self, file: Reference, parcel: Parcel, priority: Priority, name: str) -> Proved:
        path, statement = await in_thread(lambda _: self._locate(file)), None
        circuit = await self._circuit(parcel.circuit) if parcel.circuit else None
        source = await _fetch(parcel.partition)

        def make(buffers: Buffers) -> Assignment | Witness:
            nonlocal statement
            try:
                made = as_made(source(buffers), circuit)
            except ParamsError as error:  # must not pass for a fault of the node's file
                raise CallableError(error) from None
            statement = statement_of(made, circuit)
            return made

        def prove(abandoned: Abandoned) -> Proved:
            only = make if callable(source) else source
            job = self._engine.submit(path, [only], circuit=circuit, priority=priority, name=name)
            abandoned.add_done_callback(lambda _: job.cancel())
            if (error := job.exception()) is not None:
                raise _for_the_caller(error)
            return Proved(Ledger(job).proofs[0], statement, job.produce_seconds)

        return await in_thread(prove)

    async def forget_circuits(self, keys: Collection[str]) -> set[str]:
        """Gives those that are left."""
        self._circuits = {key: each for key, each in self._circuits.items() if key not in keys}
        return set(self._circuits)

    async def free_memory(self) -> list[int]:
        return await in_thread(lambda _: list(free_device_memory(self._engine).values()))

    async def _circuit(self, stored: "ray.ObjectRef[Circuit]") -> Circuit:
        """A device keeps a circuit by its identity, so every partition must get the same object."""
        circuit = self._circuits.get(stored.hex()) or await _fetch(stored)
        return self._circuits.setdefault(stored.hex(), circuit)

    def _locate(self, file: Reference) -> Path:
        path = _local_path(file.path)
        try:
            found = fingerprint_of(path, Version.of(path))
        except ParamsError as error:
            raise NotHeldError(str(error)) from None
        if found != file.fingerprint:
            raise NotHeldError(f"{path} has {found}, and the caller's {file.fingerprint}")
        self._callers_paths[path] = file.path
        return path

    def _stats(self) -> EngineStats:
        stats = self._engine.stats()
        params = tuple(replace(each, path=self._callers_paths[each.path]) for each in stats.params)
        return replace(stats, params=params)


def statement_of(made: Assignment | Witness, circuit: Circuit | None) -> list[int]:
    if isinstance(made, Assignment):
        return made.public_inputs
    assert circuit is not None
    return circuit.public_inputs(made)


def summary(error: Exception) -> str:
    """Ray's messages have many lines, and end with their cause."""
    return str(error).strip().rpartition("\n")[2].strip()[:300]


def _local_path(callers: Path) -> Path:
    folder = os.environ.get("PYSUPRASEAL_PARAMS_DIR")
    return Path(folder, callers.name).absolute() if folder else callers


async def _fetch(stored: "ray.ObjectRef[Any]") -> Any:
    try:
        return await stored
    except ray.exceptions.RayError as error:
        raise InternalError(f"the node cannot read what it was sent: {summary(error)}") from None


def _for_the_caller(error: BaseException) -> Error:
    vars(error).pop("__notes__", None)  # to this engine, every partition is a job's first
    if not isinstance(error, Error):
        add_note(error, "".join(["On its node:\n", *traceback.format_tb(error.__traceback__)]))
    try:
        cloudpickle.loads(cloudpickle.dumps(error))  # type: ignore[no-untyped-call]
    except Exception:
        return CallableError(InternalError(f"a partition raised {error!r}, which cannot travel"))
    return error if isinstance(error, Error) else CallableError(error)
