"""The accounts of the one host memory budget."""

import time
from pathlib import Path

from pysupraseal._engine.job import Priority
from pysupraseal._engine.open_params import Evictions, OpenParams, ParamsFile
from pysupraseal._engine.stats import ParamsStats
from pysupraseal._engine.task import Task
from pysupraseal.errors import OutOfMemoryError

MOST_HELD_BACK = 1 << 30
# Parameters that are resident on a GPU cost no host memory, but each holds a file open.
MOST_IDLE_FILES = 16


class Budget:
    """A task takes all that it will ever need at once, so one that is admitted always ends."""

    def __init__(self, total: int) -> None:
        self.total = total
        self.in_flight_bytes = 0
        self.evictions = Evictions()
        self._open: dict[ParamsFile, OpenParams] = {}  # the last used is last
        self._kept: dict[Path, ParamsFile] = {}  # by path, so that a new version replaces the old

    @property
    def params_bytes(self) -> int:
        return sum(file.host_bytes for file in self._open)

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
                host_bytes=file.host_bytes,
                kept=self.is_kept(file),
                users=opened.users,
                idle_seconds=0 if opened.users else now - opened.last_used,
            )
            for file, opened in self._open.items()
        )

    def _limit(self, priority: Priority) -> int:
        held_back = min(MOST_HELD_BACK, self.total // 8)
        return self.total if priority is Priority.CRITICAL else self.total - held_back

    def _most_room(self, task: Task) -> int:
        kept = (file for file in self._open if self.is_kept(file) and file != task.file)
        return self._limit(task.priority) - sum(file.host_bytes for file in kept)

    def refusal(self, task: Task) -> OutOfMemoryError:
        return OutOfMemoryError(
            f"one partition needs {task.file.host_bytes} bytes of host memory for its "
            f"parameters and {task.buffer_bytes} for its buffers, and the budget of {self.total} "
            f"leaves {self._most_room(task)} for a job of its priority"
        )

    def could_ever_admit(self, task: Task) -> bool:
        return task.file.host_bytes + task.buffer_bytes <= self._most_room(task)

    def admit(self, task: Task) -> bool:
        """Evicts idle parameters only if that makes enough room."""
        needed = task.buffer_bytes + (0 if task.file in self._open else task.file.host_bytes)
        short = self.params_bytes + self.in_flight_bytes + needed - self._limit(task.priority)
        idle = [
            file
            for file, opened in self._open.items()
            if not (opened.users or file == task.file or self.is_kept(file))
        ]
        if short > sum(file.host_bytes for file in idle):
            return False
        for place, file in enumerate(idle):
            if (short > 0 and file.host_bytes) or len(idle) - place > MOST_IDLE_FILES:
                short -= file.host_bytes
                self.evictions.add(self._open.pop(file))
                task.needs_evictions = True

        task.opened = self._open.pop(task.file, None) or OpenParams(task.file)
        self._open[task.file] = task.opened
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
