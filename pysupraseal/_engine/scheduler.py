"""Decides what happens next. It has no threads and no lock: its owner calls it one at a time."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter

from pysupraseal._engine.budget import Budget
from pysupraseal._engine.devices import EngineDevice, ranked
from pysupraseal._engine.job import Job, Ledger, Priority
from pysupraseal._engine.stages import Stage
from pysupraseal._engine.task import Task
from pysupraseal._engine.waiting import ORDER, Waiting
from pysupraseal.errors import DeviceError, Error

# A job of higher priority waits for them all, unless it is critical.
MOST_TOGETHER = 16
# How long a ready partition waits for those of its job that are still being made.
GATHER_SECONDS = 1.0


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
        self.waiting = Waiting()
        self.admitted: set[Task] = set()
        self.patience: float | None = None  # seconds until `advance` is due, if nothing changes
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
        self.waiting.add(task)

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

        for task in self._ready():
            if task.priority not in served:
                moves.fail[task.job] = self._no_device()
            if task.priority not in served or task.job.done():
                self.retire(task)
        for priority in set(Priority) - served:
            for task in self.waiting.take_all(priority):
                moves.fail[task.job] = self._no_device()

    def _no_device(self) -> DeviceError:
        out = (
            f"{device.label}: {device.out_because}" for device in self.devices if device.out_because
        )
        return DeviceError(f"every device for this job was taken out ({'; '.join(out)})")

    def _ready(self) -> list[Task]:
        return sorted((task for task in self.admitted if task.stage is Stage.READY), key=ORDER)

    def _devices_for(self, task: Task) -> list[EngineDevice]:
        return ranked(self.devices, task.priority, task.file, task.earlier and task.earlier.device)

    def _assign_workers(self, moves: Moves) -> None:
        self.patience = None
        for first in self._ready():
            if first.stage is not Stage.READY:
                continue
            devices = self._devices_for(first)
            for device in devices:
                if (slot := device.free_slot(first.priority)) is not None:
                    if self._awaits_company(first, device):
                        return
                    elsewhere = sum(other.workers for other in devices if other is not device)
                    moves.prove.append(self._company(first, elsewhere))
                    for task in moves.prove[-1]:
                        task.device, task.slot, device.last_params = device, slot, task.file
                        self.move(task, Stage.START)
                    device.busy_slots.add(slot)
                    break

    def _awaits_company(self, first: Task, device: EngineDevice) -> bool:
        """An idle device waits only where going alone would send the bases twice."""
        if not (first.circuit and first.wants_company) or first.priority is Priority.CRITICAL:
            return False
        if not (device.busy_slots or first.needs.shares_uploads):
            return False
        stages = [task.stage for task in self.admitted if task.job is first.job]
        waiting = self.waiting.first(first.priority, with_callables=True)
        is_more = {Stage.QUEUED, Stage.PRODUCE} & set(stages) or (
            waiting and waiting.job is first.job
        )
        left = first.since + GATHER_SECONDS - time.monotonic()
        if is_more and stages.count(Stage.READY) < MOST_TOGETHER and left > 0:
            self.patience = left
        return self.patience is not None

    def _company(self, first: Task, workers_elsewhere: int) -> list[Task]:
        """The ready partitions of its job, less a share for the workers of other devices."""
        if not first.wants_company:
            return [first]
        ready = [task for task in self._ready() if task.job is first.job and task.wants_company]
        return ready[: min(MOST_TOGETHER, math.ceil(len(ready) / (1 + workers_elsewhere)))]

    def _admit(self, moves: Moves) -> None:
        """In order: nothing passes a task that waits for memory, so a large one cannot starve."""
        for priority in sorted(Priority, reverse=True):
            with_callables = True
            while task := self.waiting.first(priority, with_callables=with_callables):
                if task.job.done():
                    self.waiting.remove(task)
                elif task.source is not None and self._has_backlog(task):
                    return
                elif callable(task.source) and not self._has_producer(priority):
                    with_callables = False
                elif self.budget.admit(task, is_alone=not self.is_busy):
                    self._begin(task, moves)
                else:
                    if not self.is_busy:
                        moves.fail[task.job] = self._no_room(task)
                    return

    def _no_room(self, task: Task) -> Error:
        error = self.budget.refusal(task)
        if self.admitted:
            error.add_note("A device that stopped answering still holds part of it.")
        return error

    def _begin(self, task: Task, moves: Moves) -> None:
        self.waiting.remove(task)
        self.admitted.add(task)
        Ledger(task.job).begin()
        if callable(task.source):
            self.move(task, Stage.PRODUCE)
        device = self._devices_for(task)[0]
        device.last_params = device.last_params or task.file
        moves.prepare.append((task, device))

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
