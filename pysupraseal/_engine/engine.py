"""The engine as its callers see it."""

import itertools
import math
import os
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future
from functools import cached_property, partial
from pathlib import Path
from typing import TextIO
from weakref import WeakKeyDictionary

from pysupraseal._circuit.circuit import Circuit
from pysupraseal._core.params import Progress
from pysupraseal._core.pool import PinnedPool
from pysupraseal._engine.budget import Budget
from pysupraseal._engine.devices import EngineDevice, make_devices
from pysupraseal._engine.executor import DeviceFacts, Executor, Order, producer_count, require_count
from pysupraseal._engine.job import Priority
from pysupraseal._engine.needs import Needs, needs_of
from pysupraseal._engine.open_params import ParamsFile
from pysupraseal._engine.pipeline import Pipeline
from pysupraseal._engine.recorder import Recorder
from pysupraseal._engine.scheduler import Scheduler
from pysupraseal._engine.stages import STAGES_OF_A_TASK
from pysupraseal._engine.stats import EngineStats
from pysupraseal._engine.task import Task
from pysupraseal._prover import EngineProver, Prover, idle_option
from pysupraseal._system.devices import Device, DeviceId, describe
from pysupraseal._system.file_version import Version
from pysupraseal._system.files import AnyPath
from pysupraseal._system.free_memory import free_memory
from pysupraseal._system.host import available_memory
from pysupraseal._system.sizes import parse_size
from pysupraseal.errors import ArgumentError


class Engine(Executor):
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
        require_count("workers_per_device", workers_per_device)
        producers = producer_count(producers)
        if not (isinstance(device_timeout, int | float) and device_timeout > 0):
            raise ArgumentError(f"device_timeout is {device_timeout!r}; give a positive number")
        if log is not None and not (hasattr(log, "write") and hasattr(log, "flush")):
            raise ArgumentError(f"log must be a text stream, not {type(log).__name__}")
        idle_option(idle_seconds)
        self._vram_limit = _vram_limit(vram_limit)
        self._idle_seconds = idle_seconds

        chosen = make_devices(devices, reserved, workers_per_device)
        # The budget bounds what is in use, so the pool only has to trim what is idle.
        pool = PinnedPool(2**62, device=str(chosen[0].device_id))
        self._recorder = Recorder(trace, log)
        self._scheduler = Scheduler(chosen, Budget(total), producers, self._recorder.moved)
        device_ids = [device.device_id for device in chosen]
        self._needs_of = partial(needs_of, device_ids=device_ids, vram_limit=self._vram_limit)
        self._needs_by_circuit: WeakKeyDictionary[Circuit, Needs] = WeakKeyDictionary()
        self._pipeline = Pipeline(
            self._scheduler, pool, self._recorder, self._open, self._needs_of, device_timeout
        )
        super().__init__(self._pipeline.changed)

    def stats(self) -> EngineStats:
        pipeline, scheduler = self._pipeline, self._scheduler
        pool_idle_bytes = pipeline.pool.idle_bytes
        with pipeline.changed:
            self._count_ended()
            waiting = (task for task in scheduler.waiting if not task.job.done())
            tasks = itertools.chain(waiting, scheduler.admitted)
            stages = Counter(task.stage for task in tasks if task.source is not None)
            return EngineStats(
                uptime_seconds=time.monotonic() - self._recorder.origin,
                devices=tuple(
                    device.meter.read(
                        device.label, device.reserved, device.out_because, scheduler.jobs_on(device)
                    )
                    for device in scheduler.devices
                ),
                params=scheduler.budget.read(),
                queues={stage.value: stages[stage] for stage in STAGES_OF_A_TASK},
                completed_jobs=self._endings["completed"],
                failed_jobs=self._endings["failed"],
                cancelled_jobs=self._endings["cancelled"],
                retries=pipeline.retries,
                memory_budget=scheduler.budget.total,
                params_bytes=scheduler.budget.params_bytes,
                in_flight_bytes=scheduler.budget.in_flight_bytes,
                pool_idle_bytes=pool_idle_bytes,
            )

    def _queue(self, order: Order) -> None:
        job, serial, file = order.job, order.serial, self._describe(order)
        numbered = enumerate(order.partitions)
        self._enqueue(
            [Task(job, serial, index, file, each, order.circuit) for index, each in numbered]
        )

    def _load(self, order: Order, keep: bool, progress: Progress | None) -> None:
        file = self._describe(order)
        task = Task(order.job, order.serial, 0, file, None, order.circuit, progress=progress)
        self._enqueue([task], keep=keep)
        order.job.result()

    def _evict(self, path: Path) -> bool:
        budget = self._scheduler.budget
        with self._pipeline.changing():
            evicted = [file for file in budget.versions_of(path) if budget.evict(file)]
        budget.evictions.complete()
        return bool(evicted)

    def _release(self) -> None:
        self._pipeline.stop()

    def _device_facts(self) -> dict[str, DeviceFacts]:
        return {
            device.label: DeviceFacts(device.device_id.first, facts.name, facts.memory_bytes)
            for device, facts in self._described.items()
        }

    def _free_memory(self) -> dict[str, int]:
        return {device.label: free_memory(facts) for device, facts in self._described.items()}

    @cached_property
    def _described(self) -> dict[EngineDevice, Device]:
        return {device: describe(device.device_id) for device in self._scheduler.devices}

    def _open(self, task: Task, device_id: DeviceId, kept: bool) -> Prover:
        assert task.opened is not None
        return EngineProver(
            task.file.params.path,
            task.circuit,
            max(1, task.opened.copy_limit),  # to the library, 0 means no limit
            device=str(device_id),
            vram_limit=self._vram_limit,
            idle_seconds=math.inf if kept else self._idle_seconds,
        )

    def _describe(self, order: Order) -> ParamsFile:
        version, needs = Version.of(order.params.path).as_loaded(), self._needs_of(order.params)
        return ParamsFile(order.params, version, needs, order.given_params, self._needs_by_circuit)

    def _enqueue(self, tasks: list[Task], *, keep: bool = False) -> None:
        job, budget = tasks[0].job, self._scheduler.budget
        job.add_done_callback(partial(self._job_ended, job.priority, tasks[0].serial))
        with self._pipeline.changing():
            self._require_open("engine")
            for task in tasks:
                if not budget.could_ever_admit(task):
                    raise budget.refusal(task)
            if keep:
                budget.keep(tasks[0].file)
            self._jobs.add(job)
            for task in tasks:
                self._scheduler.add(task)

    def _job_ended(self, priority: Priority, serial: int, job: Future[bytes]) -> None:
        with self._pipeline.changing():
            self._scheduler.waiting.remove_job(priority, serial)
            self._count(job)


def set_aside(engine: Engine, size: int) -> None:
    """Tells how much of the budget the engine's owner now holds."""
    with engine._pipeline.changing():
        engine._scheduler.budget.set_aside_bytes = size


def _vram_limit(given: int | str | None) -> int | None:
    """A bad setting is refused here, and not at the first job."""
    if given is not None:
        return parse_size("vram_limit", given)
    setting = os.environ.get("PYSUPRASEAL_VRAM_LIMIT", "").strip()
    return None if setting in ("", "0") else parse_size("PYSUPRASEAL_VRAM_LIMIT", setting)
