"""The caller's records of parameter files, partitions and devices."""

import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from pysupraseal._devices import Device
from pysupraseal._engine.executor import Order
from pysupraseal._engine.job import Partition, Priority
from pysupraseal._engine.task import Stage, aux_bytes, partition_bytes, row_bytes, witness_bytes
from pysupraseal._file_version import Version
from pysupraseal._params import Params
from pysupraseal._verifier import VerifyingKey
from pysupraseal.cluster._actor import Report, StoredCircuit
from pysupraseal.cluster._digests import Reference, digest_of


@dataclass(eq=False)
class File:
    """One version of the caller's parameters. Of it the caller reads only a digest and the key."""

    params: Params
    version: Version
    reference: Reference | None = None  # once it is read
    key: VerifyingKey | None = None

    def read(self) -> None:
        path = self.params.path
        digest, self.key = digest_of(path, self.version), VerifyingKey(path)
        self.version.require_current(path)
        self.reference = Reference(path, self.version.size, digest)


class Answer(NamedTuple):
    """Whether a node has a file."""

    asked_at: float
    problem: str | None


@dataclass(eq=False)
class Member:
    """The place of one actor: a GPU, or a node's CPU. It outlasts actors that die."""

    node_id: str
    node_name: str
    label: str
    is_starting: bool = True
    out_because: str | None = None
    device: Device | None = None
    report: Report | None = None
    reported_at: float = 0
    answers: WeakKeyDictionary[File, Answer] = field(default_factory=WeakKeyDictionary)
    asking: set[File] = field(default_factory=set)
    running: list["Task"] = field(default_factory=list)
    last_file: File | None = None
    wrong_proofs: int = 0  # in a row

    @property
    def is_serving(self) -> bool:
        return not self.is_starting and self.out_because is None

    def holds(self, file: File) -> bool:
        answer = self.answers.get(file)
        return self.is_serving and answer is not None and answer.problem is None

    def has_loaded(self, file: File) -> bool:
        is_open = self.report is not None and file.reference in self.report.params
        return is_open or any(task.batch.file is file for task in self.running)


@dataclass(eq=False)
class Batch:
    """A job's partitions. They are begun in order."""

    order: Order
    file: File
    submitted_at: float = field(default_factory=time.monotonic)
    begun: int = 0
    statements: dict[int, list[int]] = field(default_factory=dict)  # public inputs, by partition

    @property
    def priority(self) -> Priority:
        return self.order.job.priority

    @cached_property
    def rank(self) -> tuple[int, int]:
        return -self.priority, self.order.serial

    def expected_bytes(self, source: Partition) -> int:
        """The host memory that a partition takes until it is in the object store."""
        params, circuit = self.order.params, self.order.circuit
        if not callable(source):
            return partition_bytes(source)
        if circuit:
            return witness_bytes(params, circuit._largest_witness_bytes)
        return 2 * (row_bytes(params) + aux_bytes(params))


@dataclass(eq=False)
class Task:
    """A partition that has been begun."""

    batch: Batch
    index: int
    stage: Stage
    held_bytes: int
    stored: Any = None  # Ray's reference to it
    circuit: StoredCircuit | None = None
    member: Member | None = None
    setbacks: int = 0
    shunned: set[Member] = field(default_factory=set)
    made_wrong_proofs: list[Member] = field(default_factory=list)

    @property
    def rank(self) -> tuple[tuple[int, int], int]:
        return self.batch.rank, self.index
