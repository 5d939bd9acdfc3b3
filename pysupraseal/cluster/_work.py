"""The caller's records of parameter files, jobs and partitions."""

import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pysupraseal import Priority, VerifyingKey
from pysupraseal._core.verifier import key_for_own_proofs
from pysupraseal._engine.executor import Order
from pysupraseal._engine.job import Ledger, Portable
from pysupraseal._engine.stages import Stage
from pysupraseal._system.file_version import Version, fingerprint_of
from pysupraseal.cluster._actor import Parcel, Reference
from pysupraseal.cluster._background import on_own_thread
from pysupraseal.errors import Error


class Refusal(NamedTuple):
    """Why a node cannot prove over a file."""

    asked_at: float
    kind: type[Error]
    reason: str


class File:
    """One version of the caller's parameters. Of it the caller reads only samples and the key."""

    key: VerifyingKey

    def __init__(self, path: Path, version: Version) -> None:
        self.path, self._version, self._reading = path, version, threading.Lock()
        self.reference: Reference | None = None  # once it is read
        self.refusals: dict[str, Refusal] = {}  # by the nodes' ids
        self.largest_witness_bytes = 0  # of those that were made for it in the caller

    async def read(self) -> None:
        def read_once() -> None:
            with self._reading:
                if not self.reference:
                    self.key = key_for_own_proofs(self.path)
                    self._version.require_current(self.path)
                    self.reference = Reference(self.path, fingerprint_of(self.path, self._version))

        if not self.reference:
            await on_own_thread(read_once)


@dataclass(eq=False)
class Route:
    """A job on its way."""

    order: Order
    file: File
    since: float = field(default_factory=time.monotonic)
    statements: dict[int, list[int]] = field(default_factory=dict)  # public inputs, by partition

    def __post_init__(self) -> None:
        self.job, self.ledger = self.order.job, Ledger(self.order.job)
        self.is_critical = self.job.priority is Priority.CRITICAL
        self.rank = -self.job.priority, self.order.serial


@dataclass(eq=False)
class Task:
    """A partition on its way. Its stage is START for as long as a node has it."""

    route: Route
    index: int
    stage: Stage = Stage.QUEUED
    held_bytes: int = 0
    parcel: Parcel | None = None

    def __post_init__(self) -> None:
        self.source = self.route.order.partitions[self.index]
        self.is_portable = isinstance(self.source, Portable)
        self.is_made_here = callable(self.source) and not self.is_portable
