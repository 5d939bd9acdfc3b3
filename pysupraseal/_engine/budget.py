"""The accounts of the one host memory budget."""

import time
from pathlib import Path

from pysupraseal._engine.job import Priority
from pysupraseal._engine.needs import Needs
from pysupraseal._engine.open_params import Evictions, OpenParams, ParamsFile
from pysupraseal._engine.stats import ParamsStats
from pysupraseal._engine.task import Task
from pysupraseal.errors import OutOfMemoryError

MOST_HELD_BACK = 1 << 30
# Parameters that are resident on a GPU cost no host memory, but each holds a file open.
MOST_IDLE_FILES = 16


class Budget:
    """A task that is admitted never waits for memory again, so it always ends."""

    def __init__(self, total: int) -> None:
        self.total = total
        self.in_flight_bytes = 0
        self.set_aside_bytes = 0  # what the engine's owner holds
        self.evictions = Evictions()
        self._open: dict[ParamsFile, OpenParams] = {}  # the last used is last
        self._kept: dict[Path, ParamsFile] = {}  # by path, so that a new version replaces the old

    @property
    def params_bytes(self) -> int:
        return sum(opened.host_bytes for opened in self._open.values())

    def is_kept(self, file: ParamsFile) -> bool:
        return file in self._kept.values()

    def keep(self, file: ParamsFile) -> None:
        """A prover's idle time is fixed when it opens, so one that is idle makes way."""
        if not self.is_kept(file):
            self.evict(file)
            self._kept[file.params.path] = file

    def evict(self, file: ParamsFile) -> bool:
        """Leaves a file alone that is in use."""
        if file not in self._open or self._open[file].users:
            return False
        self.evictions.add(self._open.pop(file))
        self._kept = {path: kept for path, kept in self._kept.items() if kept != file}
        return True

    def versions_of(self, path: Path) -> list[ParamsFile]:
        return [file for file in self._open if file.params.path == path]

    def read(self) -> tuple[ParamsStats, ...]:
        now = time.monotonic()
        return tuple(
            ParamsStats(
                path=file.params.path,
                host_bytes=opened.host_bytes,
                kept=self.is_kept(file),
                users=opened.users,
                idle_seconds=0 if opened.users else now - opened.last_used,
            )
            for file, opened in self._open.items()
        )

    def _limit(self, priority: Priority) -> int:
        held_back = min(MOST_HELD_BACK, self.total // 8)
        return self.total if priority is Priority.CRITICAL else self.total - held_back

    def _copy_limit(self, task: Task, needs: Needs) -> int:
        """Copies may take all that leaves room for one partition."""
        return needs.copy_limit(self._most_room(task) - task.most_buffer_bytes)

    def _opened(self, task: Task) -> OpenParams:
        """As it is, or as it would be."""
        if opened := self._open.get(task.file):
            return opened
        needs = task.file.needs
        limit = self._copy_limit(task, needs)
        return OpenParams(task.file, limit, needs.host_bytes(limit))

    def _most_room(self, task: Task) -> int:
        kept = (file for file in self._open if self.is_kept(file) and file != task.file)
        return self._limit(task.priority) - sum(self._open[file].host_bytes for file in kept)

    def refusal(self, task: Task, host_bytes: int = 0) -> OutOfMemoryError:
        return OutOfMemoryError(
            f"one partition needs {host_bytes or self._opened(task).host_bytes} bytes of host "
            f"memory for its parameters and {task.buffer_bytes} for its buffers, and the budget of "
            f"{self.total} leaves {self._most_room(task)} for a job of its priority"
        )

    def could_ever_admit(self, task: Task) -> bool:
        return self._opened(task).host_bytes + task.buffer_bytes <= self._most_room(task)

    def _make_room(self, task: Task, needed: int) -> bool:
        """Evicts idle parameters only if that makes enough room."""
        short = self.params_bytes + self.in_flight_bytes + needed - self._limit(task.priority)
        idle = [
            opened
            for file, opened in self._open.items()
            if not (opened.users or file == task.file or self.is_kept(file))
        ]
        if short > sum(opened.host_bytes for opened in idle):
            return False
        for place, opened in enumerate(idle):
            if (short > 0 and opened.host_bytes) or len(idle) - place > MOST_IDLE_FILES:
                short -= opened.host_bytes
                self.evictions.add(self._open.pop(opened.file))
                task.needs_evictions = True
        return True

    def grow(self, task: Task, needs: Needs) -> None:
        """For a plan that is known only once there is a witness. Later admissions wait for it."""
        assert task.opened is not None
        if not task.opened.is_open:
            task.opened.copy_limit = self._copy_limit(task, needs)
        host_bytes = needs.host_bytes(task.opened.copy_limit)
        if (more := host_bytes - task.opened.host_bytes) > 0:
            if host_bytes + task.buffer_bytes > self._most_room(task):
                raise self.refusal(task, host_bytes)
            self._make_room(task, more)
            task.opened.host_bytes = host_bytes

    def admit(self, task: Task, *, is_alone: bool) -> bool:
        """What is set aside is freed only as jobs end, so it never stops a task that is alone."""
        opened = self._opened(task)
        needed = task.buffer_bytes + (0 if task.file in self._open else opened.host_bytes)
        aside = 0 if task.priority is Priority.CRITICAL else self.set_aside_bytes
        has_room = self._make_room(task, needed + aside)
        if not (has_room or (is_alone and self._make_room(task, needed))):
            return False
        self._open.pop(task.file, None)
        self._open[task.file] = task.opened = opened
        task.opened.users += 1
        task.held_bytes = task.buffer_bytes
        self.in_flight_bytes += task.held_bytes
        return True

    def release_rows(self, task: Task) -> None:
        self.in_flight_bytes -= task.held_bytes - task.aux_bytes
        task.held_bytes = task.aux_bytes

    def release(self, task: Task) -> None:
        self.in_flight_bytes -= task.held_bytes
        if task.opened:
            task.opened.users -= 1
            task.opened.last_used = time.monotonic()

    def evict_all(self) -> None:
        while self._open:
            self.evictions.add(self._open.popitem()[1])
