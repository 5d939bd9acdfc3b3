"""What an Engine and a Cluster have in common: taking jobs, counting them, and closing."""

import atexit
import itertools
import threading
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any, NamedTuple, Self

from pysupraseal._circuit.circuit import Circuit, as_circuit, require_fit
from pysupraseal._circuit.witness import Witness
from pysupraseal._core.assignment import Assignment
from pysupraseal._core.params import Params, Progress
from pysupraseal._engine.job import Job, Partition, Priority
from pysupraseal._engine.stats import EngineStats
from pysupraseal._system.files import AnyPath, as_path
from pysupraseal._system.fork import Home
from pysupraseal._system.host import processor_count
from pysupraseal.errors import ArgumentError, ClosedError

MOST_PARTITIONS = 4096


class Order(NamedTuple):
    """A call of `submit`, checked."""

    job: Job
    serial: int
    params: Params  # read anew, since the file may have changed since the caller's was made
    given_params: object  # what `setup` returns may own a temporary file
    partitions: list[Partition]
    circuit: Circuit | None


class DeviceFacts(NamedTuple):
    """What a status page says of a device."""

    ordinal: int
    name: str
    memory_bytes: int


class Executor(ABC):
    """`lock` guards the jobs and their counts."""

    def __init__(self, lock: threading.Condition) -> None:
        self._lock, self._home = lock, Home()
        self._jobs: set[Job] = set()
        self._endings: Counter[str] = Counter()
        self._serials = itertools.count(1)
        self._closed = False
        # No thread may be inside the library while the interpreter and CUDA shut down.
        atexit.register(self.close, cancel=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Drains, or after an exception such as Ctrl-C, cancels."""
        self.close(cancel=kind is not None)

    def submit(
        self,
        params: Params | AnyPath,
        partitions: Iterable[Partition],
        *,
        circuit: Circuit | None = None,
        priority: Priority = Priority.NORMAL,
        name: str | None = None,
    ) -> Job:
        """Queues a job. A partition is an Assignment, or a callable that makes one in Buffers.

        With a circuit, a partition is a Witness, or a callable that returns one.
        A callable runs on a thread of this process, and may run again if its proof is retried.
        """
        self._home.require()
        if not isinstance(priority, Priority):
            raise ArgumentError(f"priority is {priority!r}; give a Priority")
        if not isinstance(name, str | None):
            raise ArgumentError(f"name must be text, not {type(name).__name__}")
        sources = _as_partitions(partitions, Assignment if circuit is None else Witness)
        circuit = None if circuit is None else as_circuit(circuit)
        facts, serial = Params(_path_of(params)), next(self._serials)
        if circuit:
            require_fit(circuit, facts)
        job = Job(str(serial) if name is None else name, priority, len(sources))
        self._queue(Order(job, serial, facts, params, sources, circuit))
        return job

    def preload(
        self, params: Params | AnyPath, *, keep: bool = False, progress: Progress | None = None
    ) -> None:
        """Loads and checks parameters now, ahead of the partitions that are queued.

        They stay until they are idle and room is needed, or with `keep`, until `evict`.
        """
        self._preload(params, None, keep, progress)

    def _preload(
        self,
        params: Params | AnyPath,
        circuit: Circuit | None,
        keep: bool,
        progress: Progress | None,
    ) -> None:
        self._home.require()
        if not (progress is None or callable(progress)):
            raise ArgumentError(f"progress must be callable, not {type(progress).__name__}")
        job = Job("preload", Priority.CRITICAL if keep else Priority.HIGH, 0)
        order = Order(job, next(self._serials), Params(_path_of(params)), params, [], circuit)
        try:
            self._load(order, keep, progress)
        finally:
            job.cancel()

    def evict(self, params: Params | AnyPath) -> bool:
        """Closes parameters. False if they were not open, or a partition is using them."""
        self._home.require()
        return self._evict(_path_of(params))

    @abstractmethod
    def stats(self) -> EngineStats: ...

    def close(self, *, cancel: bool = False) -> None:
        """Takes no more jobs, finishes or cancels those that it has, and frees its memory."""
        if not self._home.is_here:  # a forked child has none of the threads that closing waits for
            return
        with self._lock:
            self._closed, jobs = True, list(self._jobs)
        try:
            if not cancel:
                wait(jobs)
        finally:
            for job in jobs:
                job.cancel()
            self._release()
            atexit.unregister(self.close)

    @abstractmethod
    def _queue(self, order: Order) -> None: ...

    @abstractmethod
    def _load(self, order: Order, keep: bool, progress: Progress | None) -> None: ...

    @abstractmethod
    def _evict(self, path: Path) -> bool: ...

    @abstractmethod
    def _release(self) -> None:
        """No job is unfinished by now."""

    @abstractmethod
    def _device_facts(self) -> dict[str, DeviceFacts]:
        """See `device_facts`."""

    @abstractmethod
    def _free_memory(self) -> dict[str, int]:
        """See `free_device_memory`."""

    def _require_open(self, what: str) -> None:
        if self._closed:
            raise ClosedError(f"the {what} is closed")

    def _count_ended(self) -> None:
        """A job's waiters wake before its callbacks run, so `stats` cannot rely on those alone."""
        for job in [job for job in self._jobs if job.done()]:
            self._count(job)

    def _count(self, job: Future[bytes]) -> None:
        """For a job that has ended. It counts only once."""
        if not (isinstance(job, Job) and job in self._jobs):
            return
        self._jobs.remove(job)
        if job.progress[1] == 0:  # a preload
            return
        if job.cancelled():
            self._endings["cancelled"] += 1
        else:
            self._endings["completed" if job.exception() is None else "failed"] += 1


def preload_for(
    executor: Executor, path: Path, circuit: Circuit, keep: bool, progress: Progress | None
) -> None:
    """As `preload`, but an engine loads only what this circuit's witnesses need."""
    executor._preload(path, circuit, keep, progress)


def device_facts(executor: Executor) -> dict[str, DeviceFacts]:
    """By the devices' names in `stats`. Only the first call may wait for a driver."""
    return executor._device_facts()


def free_device_memory(executor: Executor) -> dict[str, int]:
    """By the same names, for the devices that tell. It may hang."""
    return executor._free_memory()


def require_count(name: str, value: object) -> None:
    if not (isinstance(value, int) and 1 <= value <= 1024):
        raise ArgumentError(f"{name} is {value!r}; give a whole number from 1 to 1024")


def producer_count(given: int | None) -> int:
    count = processor_count() if given is None else given
    require_count("producers", count)
    return count


def _path_of(params: Params | AnyPath) -> Path:
    return params.path if isinstance(params, Params) else as_path(params).absolute()


def _as_partitions(partitions: Any, kind: type) -> list[Partition]:
    if not isinstance(partitions, Iterable):
        raise ArgumentError(f"partitions must be a list, not {type(partitions).__name__}")
    listed = list(itertools.islice(partitions, MOST_PARTITIONS + 1))
    if not 1 <= len(listed) <= MOST_PARTITIONS:
        raise ArgumentError(f"a job has from 1 to {MOST_PARTITIONS} partitions")
    for index, partition in enumerate(listed):
        if not (isinstance(partition, kind) or callable(partition)):
            raise ArgumentError(
                f"partition {index} is {type(partition).__name__}; give an Assignment or a "
                "callable, or with circuit=, a Witness or a callable"
            )
    return listed
