"""The tasks that are not yet admitted."""

import bisect
from collections.abc import Iterator
from itertools import chain
from operator import attrgetter

from pysupraseal._engine.job import Priority
from pysupraseal._engine.task import Task

ORDER = attrgetter("order")


class Waiting:
    """Callables have lines of their own, so passing over them takes no walk through them."""

    def __init__(self) -> None:
        self._lines: dict[tuple[Priority, bool], list[Task]] = {
            (priority, is_callable): [] for priority in Priority for is_callable in (False, True)
        }

    def __bool__(self) -> bool:
        return any(self._lines.values())

    def __iter__(self) -> Iterator[Task]:
        """In no order."""
        return chain.from_iterable(self._lines.values())

    def add(self, task: Task) -> None:
        bisect.insort(self._lines[task.priority, callable(task.source)], task, key=ORDER)

    def first(self, priority: Priority, *, with_callables: bool) -> Task | None:
        lines = (self._lines[priority, is_callable] for is_callable in {False, with_callables})
        return min((line[0] for line in lines if line), key=ORDER, default=None)

    def remove(self, task: Task) -> None:
        """For what `first` gave."""
        self._lines[task.priority, callable(task.source)].remove(task)

    def remove_job(self, priority: Priority, serial: int) -> None:
        for line in (self._lines[priority, False], self._lines[priority, True]):
            for is_partition in (False, True):
                start, stop = (
                    bisect.bisect_left(line, (-priority, is_partition, each), key=ORDER)
                    for each in (serial, serial + 1)
                )
                del line[start:stop]

    def take_all(self, priority: Priority) -> list[Task]:
        tasks = self._lines[priority, False] + self._lines[priority, True]
        self._lines[priority, False], self._lines[priority, True] = [], []
        return tasks
