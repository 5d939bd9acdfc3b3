"""Keeps idle workers, which have computed their Poseidon constants. Nobody ever waits for one."""

import atexit
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pysupraseal._system.host import processor_count
from pysupraseal.filecoin._worker import Worker, program_path


class _Idle:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._workers: list[Worker] = []
        self.lent: set[Worker] = set()

    def take(self, program: Path) -> Worker | None:
        while worker := self._pop():
            if worker.program == program and worker.is_alive:
                return worker
            worker.close()
        return None

    def add(self, worker: Worker) -> None:
        with self._lock:
            self._workers.append(worker)
        self.shrink_to(processor_count() + 1)

    def shrink_to(self, count: int) -> None:
        with self._lock:
            oldest = [self._workers.pop(0) for _ in range(len(self._workers) - count)]
        for worker in oldest:
            worker.close()

    def listed(self) -> list[Worker]:
        with self._lock:
            return list(self._workers)

    def _pop(self) -> Worker | None:
        with self._lock:
            return self._workers.pop() if self._workers else None


idle = _Idle()
atexit.register(idle.shrink_to, 0)
os.register_at_fork(after_in_child=idle.forget)


@contextmanager
def borrow() -> Iterator[Worker]:
    program = program_path()
    worker = idle.take(program) or Worker(program, {})
    idle.lent.add(worker)
    try:
        yield worker
    except BaseException:
        worker.close()
        raise
    finally:
        idle.lent.discard(worker)
    idle.add(worker)


def private_bytes() -> int:
    """Of the workers that are idle or borrowed."""
    return sum(worker.private_bytes for worker in idle.lent.union(idle.listed()))
