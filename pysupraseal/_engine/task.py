"""One attempt at one partition, and the buffers that it takes."""

import time
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from pysupraseal._circuit.circuit import Circuit
from pysupraseal._circuit.witness import Witness, packed_of
from pysupraseal._core.assignment import Assignment
from pysupraseal._core.layout import SCALAR_BYTES
from pysupraseal._core.params import Params, Progress
from pysupraseal._engine.devices import EngineDevice
from pysupraseal._engine.job import Job, Partition, Priority
from pysupraseal._engine.needs import Needs
from pysupraseal._engine.open_params import OpenParams, ParamsFile
from pysupraseal._engine.stages import Stage
from pysupraseal._prover import Prover

_PAGE_SCALARS = 128

# Of the witnesses that an engine has seen.
largest_witness_bytes: WeakKeyDictionary[Circuit, int] = WeakKeyDictionary()


def pooled_count(scalars: int) -> int:
    """Rounds up to one of four sizes an octave, so that circuits share the pool's blocks."""
    step = max(_PAGE_SCALARS, 1 << max(scalars.bit_length() - 3, 0))
    return -(-scalars // step) * step


def row_bytes(params: Params) -> int:
    """For a, b and c together."""
    return 3 * pooled_count(params.domain_size) * SCALAR_BYTES


def aux_bytes(params: Params) -> int:
    return pooled_count(params.aux_count) * SCALAR_BYTES


def witness_bytes(params: Params, largest_so_far: int) -> int:
    """Until one is seen, no value is taken to be 0 or 1."""
    most = (params.input_count + params.aux_count) * SCALAR_BYTES + params.aux_count // 4 + 16
    return largest_so_far or most


def partition_bytes(partition: Assignment | Witness) -> int:
    if isinstance(partition, Assignment):
        return 3 * partition.a.nbytes + partition.inputs.nbytes + partition.aux.nbytes
    packed = packed_of(partition)
    return packed.inputs.nbytes + 2 * packed.ones.nbytes + packed.other_values.nbytes


@dataclass(frozen=True)
class Failure:
    device: EngineDevice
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
    is_first_attempt: bool = True

    stage: Stage = Stage.QUEUED
    since: float = field(default_factory=time.monotonic)

    # From admission on.
    opened: OpenParams | None = None
    held_bytes: int = 0
    needs_evictions: bool = False
    prover: Prover | None = None
    assignment: Assignment | Witness | None = None

    # From the start of its proof on.
    device: EngineDevice | None = None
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
    def wants_company(self) -> bool:
        """Whether to prove it with others of its job. Later attempts go alone, to find a fault."""
        return self.is_first_attempt and self.needs.shares_work

    @property
    def needs(self) -> Needs:
        """By the latest plan for its circuit."""
        planned = self.circuit and self.file.needs_by_circuit.get(self.circuit)
        return planned or self.file.needs

    @property
    def row_bytes(self) -> int:
        """What is free again once start returns. A given partition is the caller's memory."""
        if not callable(self.source):
            return 0
        if self.circuit:
            return witness_bytes(self.file.params, largest_witness_bytes.get(self.circuit, 0))
        return row_bytes(self.file.params)

    @property
    def aux_bytes(self) -> int:
        has_aux = callable(self.source) and not self.circuit
        return aux_bytes(self.file.params) if has_aux else 0

    @property
    def buffer_bytes(self) -> int:
        return self.row_bytes + self.aux_bytes

    @property
    def most_buffer_bytes(self) -> int:
        """For any partition of its kind, even if this task has none."""
        params = self.file.params
        return witness_bytes(params, 0) if self.circuit else row_bytes(params) + aux_bytes(params)

    def again(self, earlier: Failure | None) -> "Task":
        same = self.job, self.serial, self.index, self.file, self.source, self.circuit
        return Task(*same, earlier, is_first_attempt=False)
