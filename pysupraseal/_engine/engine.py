"""The engine as its callers see it."""

import atexit
import itertools
import math
import os
import threading
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, wait
from typing import Any, Self, TextIO

from pysupraseal._assignment import Assignment
from pysupraseal._circuit.circuit import Circuit, as_circuit
from pysupraseal._circuit.witness import Witness
from pysupraseal._devices import Target
from pysupraseal._engine.budget import Budget
from pysupraseal._engine.footprint import params_bytes
from pysupraseal._engine.job import Job, Partition, Priority
from pysupraseal._engine.lanes import make_lanes
from pysupraseal._engine.open_params import ParamsFile, identity_of
from pysupraseal._engine.pipeline import Pipeline
from pysupraseal._engine.recorder import Recorder
from pysupraseal._engine.scheduler import Scheduler
from pysupraseal._engine.stats import EngineStats
from pysupraseal._engine.task import Stage, Task
from pysupraseal._files import AnyPath, as_path
from pysupraseal._host import available_memory
from pysupraseal._params import Params, Progress
from pysupraseal._pool import PinnedPool
from pysupraseal._prover import Prover, idle_option
from pysupraseal._sizes import parse_size
from pysupraseal.errors import ArgumentError, ClosedError

MOST_PARTITIONS = 4096


class Engine:
    """Proves the partitions of many jobs in a pipeline. Threads may share it.

    devices: "all" GPUs, "cpu", or a list of indices, ids such as "cuda:1", and UUIDs.
    reserved: devices that take critical jobs only.
    memory: the host memory for parameters and buffers; by default 7/8 of what is available.
    workers_per_device: proofs that one device has at a time. A second uploads during the first.
    producers: callables that run at a time; by default one for each processor.
    device_timeout: seconds after which a device that has not answered is taken out.
    trace: a file to write a trace to. log: a stream for cuzk's TIMELINE and CUZK_TIMING lines.
    vram_limit, idle_seconds: as for a Prover.
    """

    def __init__(
        self,
        *,
        devices: str | int | Sequence[str | int] = "all",
        reserved: Sequence[str | int] = (),
        memory: int | str | None = None,
        workers_per_device: int = 2,
        producers: int | None = None,
        device_timeout: float = 1800,
        vram_limit: int | str | None = None,
        idle_seconds: float | None = None,
        trace: AnyPath | None = None,
        log: TextIO | None = None,
    ) -> None:
        total = available_memory() // 8 * 7 if memory is None else parse_size("memory", memory)
        if producers is None:
            producers = len(os.sched_getaffinity(0))
        _require_count("workers_per_device", workers_per_device)
        _require_count("producers", producers)
        if not (isinstance(device_timeout, int | float) and device_timeout > 0):
            raise ArgumentError(f"device_timeout is {device_timeout!r}; give a positive number")
        if log is not None and not (hasattr(log, "write") and hasattr(log, "flush")):
            raise ArgumentError(f"log must be a text stream, not {type(log).__name__}")
        idle_option(idle_seconds)
        self._vram_limit = _vram_limit(vram_limit)
        self._idle_seconds = idle_seconds

        lanes = make_lanes(devices, reserved, workers_per_device)
        # The budget bounds what is in use, so the pool only has to trim what is idle.
        pool = PinnedPool(2**62, device=str(lanes[0].target))
        self._recorder = Recorder(trace, log)
        self._scheduler = Scheduler(lanes, Budget(total), producers, self._recorder.moved)
        timeout = min(device_timeout, threading.TIMEOUT_MAX / 2)
        self._pipeline = Pipeline(self._scheduler, pool, self._recorder, self._open, timeout)
        self._jobs: set[Job] = set()
        self._serials = itertools.count(1)
        self._closed = False
        # No thread may be inside the library while the interpreter and CUDA shut down.
        atexit.register(self._close_at_exit, os.getpid())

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
        A callable runs on a thread of the engine, and again if its proof has to be retried.
        """
        if not isinstance(priority, Priority):
            raise ArgumentError(f"priority is {priority!r}; give a Priority")
        if not isinstance(name, str | None):
            raise ArgumentError(f"name must be text, not {type(name).__name__}")
        sources = _as_partitions(partitions, Assignment if circuit is None else Witness)
        circuit = None if circuit is None else as_circuit(circuit)
        file, serial = self._describe(params), next(self._serials)
        if circuit:
            circuit._check_fits(file.params)
        job = Job(str(serial) if name is None else name, priority, len(sources))
        self._enqueue(
            [Task(job, serial, index, file, each, circuit) for index, each in enumerate(sources)]
        )
        return job

    def preload(
        self, params: Params | AnyPath, *, keep: bool = False, progress: Progress | None = None
    ) -> None:
        """Loads and checks parameters now, ahead of the partitions that are queued.

        They stay until they are idle and room is needed, or with `keep`, until `evict`.
        """
        if not (progress is None or callable(progress)):
            raise ArgumentError(f"progress must be callable, not {type(progress).__name__}")
        job = Job("preload", Priority.CRITICAL if keep else Priority.HIGH, 0)
        task = Task(job, next(self._serials), 0, self._describe(params), None, progress=progress)
        try:
            self._enqueue([task], keep=keep)
            job.result()
        finally:
            job.cancel()

    def evict(self, params: Params | AnyPath) -> bool:
        """Closes parameters. False if they were not open, or a partition is using them."""
        path = params.path if isinstance(params, Params) else as_path(params).absolute()
        budget = self._scheduler.budget
        with self._pipeline.changing():
            evicted = [file for file in budget.versions_of(path) if budget.evict(file)]
        budget.evictions.complete()
        return bool(evicted)

    def stats(self) -> EngineStats:
        pipeline, scheduler = self._pipeline, self._scheduler
        pool_idle_bytes = pipeline.pool.idle_bytes
        with pipeline.changed:
            self._count_ended()
            tasks = itertools.chain(scheduler.waiting, scheduler.admitted)
            stages = Counter(task.stage for task in tasks if task.source is not None)
            return EngineStats(
                uptime_seconds=time.monotonic() - self._recorder.origin,
                devices=tuple(
                    lane.meter.read(
                        lane.label, lane.reserved, lane.out_because, scheduler.jobs_on(lane)
                    )
                    for lane in scheduler.lanes
                ),
                params=scheduler.budget.read(),
                queues={stage.value: stages[stage] for stage in Stage},
                completed_jobs=pipeline.counts["completed"],
                failed_jobs=pipeline.counts["failed"],
                cancelled_jobs=pipeline.counts["cancelled"],
                retries=pipeline.counts["retries"],
                memory_budget=scheduler.budget.total,
                params_bytes=scheduler.budget.params_bytes,
                in_flight_bytes=scheduler.budget.in_flight_bytes,
                pool_idle_bytes=pool_idle_bytes,
            )

    def close(self, *, cancel: bool = False) -> None:
        """Takes no more jobs, finishes or cancels those that it has, and frees its memory."""
        pipeline = self._pipeline
        with pipeline.changed:
            self._closed, jobs = True, list(self._jobs)
        try:
            if not cancel:
                wait(jobs)
        finally:
            for job in jobs:
                job.cancel()
            pipeline.stop()
            atexit.unregister(self._close_at_exit)

    def _close_at_exit(self, owner: int) -> None:
        if os.getpid() == owner:  # a forked child has none of the threads that closing waits for
            self.close(cancel=True)

    def _open(self, params: Params, target: Target, kept: bool) -> Prover:
        return Prover(
            params.path,
            device=str(target),
            vram_limit=self._vram_limit,
            idle_seconds=math.inf if kept else self._idle_seconds,
        )

    def _describe(self, params: Params | AnyPath) -> ParamsFile:
        # Read again, since the file may have changed since the caller's Params was made.
        facts = Params(params.path if isinstance(params, Params) else params)
        targets = (lane.target for lane in self._scheduler.lanes)
        host_bytes = params_bytes(facts, targets, self._vram_limit)
        return ParamsFile(facts, identity_of(facts), host_bytes, params)

    def _enqueue(self, tasks: list[Task], *, keep: bool = False) -> None:
        job, budget = tasks[0].job, self._scheduler.budget
        job.add_done_callback(self._job_ended)
        with self._pipeline.changing():
            if self._closed:
                raise ClosedError("the engine is closed")
            for task in tasks:
                if not budget.could_ever_admit(task):
                    raise budget.refusal(task)
            if keep:
                budget.keep(tasks[0].file)
            self._jobs.add(job)
            for task in tasks:
                self._scheduler.add(task)

    def _job_ended(self, _: Future[bytes]) -> None:
        """The change lets the scheduler drop what is left of the job."""
        with self._pipeline.changing():
            self._count_ended()

    def _count_ended(self) -> None:
        """A job's waiters wake before its callbacks run, so `stats` cannot rely on those alone."""
        for job in [job for job in self._jobs if job.done()]:
            self._jobs.remove(job)
            if job.progress[1] == 0:  # a preload
                continue
            if job.cancelled():
                self._pipeline.counts["cancelled"] += 1
            else:
                self._pipeline.counts["completed" if job.exception() is None else "failed"] += 1


def _require_count(name: str, value: object) -> None:
    if not (isinstance(value, int) and 1 <= value <= 1024):
        raise ArgumentError(f"{name} is {value!r}; give a whole number from 1 to 1024")


def _vram_limit(given: int | str | None) -> int | None:
    """The budget has to know the limit even where the library would read it for itself."""
    if given is not None:
        return parse_size("vram_limit", given)
    setting = os.environ.get("PYSUPRASEAL_VRAM_LIMIT", "").strip()
    return None if setting in ("", "0") else parse_size("PYSUPRASEAL_VRAM_LIMIT", setting)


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
