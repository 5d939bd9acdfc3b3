"""One attempt at one partition."""

import time
from dataclasses import dataclass, field
from enum import StrEnum

from pysupraseal._assignment import Assignment
from pysupraseal._engine import footprint
from pysupraseal._engine.circuits import Circuit, OpenCircuit
from pysupraseal._engine.job import Job, Partition, Priority
from pysupraseal._engine.lanes import Lane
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
    circuit: Circuit
    source: Partition | None
    earlier: Failure | None = None

    stage: Stage = Stage.QUEUED
    since: float = field(default_factory=time.monotonic)

    # From admission on.
    opened: OpenCircuit | None = None
    held_bytes: int = 0
    needs_evictions: bool = False
    prover: Prover | None = None
    assignment: Assignment | None = None

    # From the start of its proof on.
    lane: Lane | None = None
    slot: int = 0
    abandoned: bool = False  # its device stopped answering, and another attempt took over

    @property
    def priority(self) -> Priority:
        return self.job.priority

    @property
    def order(self) -> tuple[int, int, int]:
        return -self.priority, self.serial, self.index

    @property
    def row_bytes(self) -> int:
        """A given assignment is the caller's memory, and counts as nothing."""
        return footprint.row_bytes(self.circuit.params) if callable(self.source) else 0

    @property
    def buffer_bytes(self) -> int:
        return self.row_bytes and self.row_bytes + footprint.aux_bytes(self.circuit.params)

    def again(self, earlier: Failure | None) -> "Task":
        return Task(self.job, self.serial, self.index, self.circuit, self.source, earlier)
