"""One attempt at one partition."""

import time
from dataclasses import dataclass, field
from enum import StrEnum

from pysupraseal._assignment import Assignment
from pysupraseal._circuit.circuit import Circuit
from pysupraseal._circuit.witness import Witness
from pysupraseal._engine import footprint
from pysupraseal._engine.job import Job, Partition, Priority
from pysupraseal._engine.lanes import Lane
from pysupraseal._engine.open_params import OpenParams, ParamsFile
from pysupraseal._params import Progress
from pysupraseal._prover import Prover


class Stage(StrEnum):
    """In order. A partition that is given as an assignment skips `produce`."""

    QUEUED = "queued"
    PRODUCE = "produce"
    READY = "ready"
    START = "start"
    FINISH = "finish"


@dataclass(frozen=True)
class Failure:
    lane: Lane
    unverified: bool  # the proof was made, and was wrong


@dataclass(eq=False)
class Task:
    """With no `source`, it only loads the parameters."""

    job: Job
    serial: int  # of the job
    index: int
    file: ParamsFile
    source: Partition | None
    circuit: Circuit | None = None
    earlier: Failure | None = None
    progress: Progress | None = None  # of the load

    stage: Stage = Stage.QUEUED
    since: float = field(default_factory=time.monotonic)

    # From admission on.
    opened: OpenParams | None = None
    held_bytes: int = 0
    needs_evictions: bool = False
    prover: Prover | None = None
    assignment: Assignment | Witness | None = None

    # From the start of its proof on.
    lane: Lane | None = None
    slot: int = 0
    abandoned: bool = False  # its device stopped answering, and another attempt took over

    @property
    def priority(self) -> Priority:
        return self.job.priority

    @property
    def order(self) -> tuple[int, bool, int, int]:
        return -self.priority, self.source is not None, self.serial, self.index

    @property
    def is_unwanted(self) -> bool:
        return self.abandoned or self.job.done()

    @property
    def row_bytes(self) -> int:
        """What is free again once start returns. A given partition is the caller's memory."""
        if not callable(self.source):
            return 0
        if self.circuit:
            return footprint.witness_bytes(self.file.params, self.circuit._largest_witness_bytes)
        return footprint.row_bytes(self.file.params)

    @property
    def aux_bytes(self) -> int:
        has_aux = callable(self.source) and not self.circuit
        return footprint.aux_bytes(self.file.params) if has_aux else 0

    @property
    def buffer_bytes(self) -> int:
        return self.row_bytes + self.aux_bytes

    def again(self, earlier: Failure | None) -> "Task":
        return Task(
            self.job, self.serial, self.index, self.file, self.source, self.circuit, earlier
        )
