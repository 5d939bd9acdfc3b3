"""Decides what happens next. It has no threads and no lock: its owner calls it one at a time."""

import bisect
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter

from pysupraseal._engine.budget import Budget
from pysupraseal._engine.devices import EngineDevice, ranked
from pysupraseal._engine.job import Job, Priority
from pysupraseal._engine.stages import Stage
from pysupraseal._engine.task import Task
from pysupraseal.errors import DeviceError, Error

_ORDER = attrgetter("order")
# A job of higher priority waits for them all, unless it is critical.
MOST_TOGETHER = 10


@dataclass
class Moves:
    """What the owner must now do, outside its lock."""

    # With the device to load its bases on.
    prepare: list[tuple[Task, EngineDevice]] = field(default_factory=list)
    prove: list[list[Task]] = field(default_factory=list)  # each list in one call
    fail: dict[Job, Error] = field(default_factory=dict)


class Scheduler:
    """`on_move` is told of a task that leaves its stage, the next stage if any, and the time."""

    def __init__(
        self,
        devices: list[EngineDevice],
        budget: Budget,
        producers: int,
        on_move: Callable[[Task, Stage | None, float], None],
    ) -> None:
        self.devices, self.budget = devices, budget
        self.waiting: list[Task] = []  # not yet admitted, in order
        self.admitted: set[Task] = set()
        self._producers, self._on_move = producers, on_move

    @property
    def is_busy(self) -> bool:
        """Work that is stuck on a device which stopped answering may never end, and is left out."""
        return any(not task.abandoned for task in self.admitted)

    def jobs_on(self, device: EngineDevice) -> tuple[str, ...]:
        started = [task for task in self.admitted if task.stage is Stage.START]
        started.sort(key=attrgetter("since"))
        return tuple(dict.fromkeys(task.job.name for task in started if task.device is device))

    def add(self, task: Task) -> None:
        bisect.insort(self.waiting, task, key=_ORDER)

    def move(self, task: Task, stage: Stage | None) -> None:
        if task.stage is Stage.START and task.device:
            task.device.busy_slots.discard(task.slot)
        now = time.monotonic()
        if task.stage is Stage.PRODUCE:
            task.job._produce_seconds += now - task.since
        self._on_move(task, stage, now)
        if stage:
            task.stage, task.since = stage, now

    def retire(self, task: Task) -> None:
        """For an admitted task whose thread, if it has one, no longer holds its buffers."""
        self.move(task, None)
        task.assignment = task.prover = None
        self.admitted.remove(task)
        self.budget.release(task)

    def abandon(self, device: EngineDevice, because: str) -> None:
        """Takes a device out, and queues again what is stuck on it."""
        device.out_because = because
        for task in self.admitted:
            if task.device is device and task.stage is Stage.START and not task.abandoned:
                task.abandoned = True
                self.add(task.again(task.earlier))

    def advance(self) -> Moves:
        moves = Moves()
        self._drop_unwanted(moves)
        self._assign_workers(moves)
        self._admit(moves)
        return moves

    def _drop_unwanted(self, moves: Moves) -> None:
        served = {
            level for level in Priority if any(device.serves(level) for device in self.devices)
        }

        def is_wanted(task: Task) -> bool:
            if task.priority not in served:
                moves.fail[task.job] = self._no_device()
                return False
            return not task.job.done()

        for task in self._ready():
            if not is_wanted(task):
                self.retire(task)
        self.waiting = list(filter(is_wanted, self.waiting))

    def _no_device(self) -> DeviceError:
        out = (
            f"{device.label}: {device.out_because}" for device in self.devices if device.out_because
        )
        return DeviceError(f"every device for this job was taken out ({'; '.join(out)})")

    def _ready(self) -> list[Task]:
        return sorted((task for task in self.admitted if task.stage is Stage.READY), key=_ORDER)

    def _devices_for(self, task: Task) -> list[EngineDevice]:
        return ranked(self.devices, task.priority, task.file, task.earlier and task.earlier.device)

    def _assign_workers(self, moves: Moves) -> None:
        for first in self._ready():
            if first.stage is not Stage.READY:
                continue
            devices = self._devices_for(first)
            for device in devices:
                if (slot := device.free_slot(first.priority)) is not None:
                    elsewhere = sum(other.workers for other in devices if other is not device)
                    moves.prove.append(self._company(first, elsewhere))
                    for task in moves.prove[-1]:
                        task.device, task.slot, device.last_params = device, slot, task.file
                        self.move(task, Stage.START)
                    device.busy_slots.add(slot)
                    break

    def _company(self, first: Task, workers_elsewhere: int) -> list[Task]:
        """The ready partitions of its job, less a share for the workers of other devices."""
        if not first.wants_company:
            return [first]
        ready = [task for task in self._ready() if task.job is first.job and task.wants_company]
        return ready[: min(MOST_TOGETHER, math.ceil(len(ready) / (1 + workers_elsewhere)))]

    def _admit(self, moves: Moves) -> None:
        """In order: nothing passes a task that waits for memory, so a large one cannot starve."""
        taken, short_of_producers = set(), set()
        for task in self.waiting:
            if callable(task.source) and task.priority in short_of_producers:
                continue
            if task.source is not None and self._has_backlog(task):
                break
            if callable(task.source) and not self._has_producer(task.priority):
                short_of_producers.add(task.priority)
                continue
            if not self.budget.admit(task):
                if not self.is_busy:
                    error = self.budget.refusal(task)
                    if self.admitted:
                        error.add_note("A device that stopped answering still holds part of it.")
                    moves.fail[task.job] = error
                break
            taken.add(task)
            self.admitted.add(task)
            task.job._began_at = task.job._began_at or time.monotonic()
            if callable(task.source):
                self.move(task, Stage.PRODUCE)
            device = self._devices_for(task)[0]
            device.last_params = device.last_params or task.file
            moves.prepare.append((task, device))
        if taken:
            self.waiting = [task for task in self.waiting if task not in taken]

    def _has_backlog(self, task: Task) -> bool:
        """Whether every worker already has its next partitions. More would only take memory."""
        lined_up = sum(
            other.stage in (Stage.QUEUED, Stage.READY)
            and other.source is not None
            and other.priority >= task.priority
            for other in self.admitted
        )
        # Buffers for a, b and c are too large to be filled only for company.
        gathers = task.wants_company and not task.aux_bytes
        each = MOST_TOGETHER if gathers else 0
        return lined_up >= sum(max(device.workers, each) for device in self.devices)

    def _has_producer(self, priority: Priority) -> bool:
        """Critical work has producers of its own."""
        critical = priority is Priority.CRITICAL
        producing = sum(
            task.stage is Stage.PRODUCE and (task.priority is Priority.CRITICAL) == critical
            for task in self.admitted
        )
        return producing < self._producers
