"""Keeps idle workers, which have computed their Poseidon constants. Nobody ever waits for one."""

import atexit
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pysupraseal._system.host import processor_count
from pysupraseal.filecoin._kind import Kind
from pysupraseal.filecoin._worker import Cancelled, Worker, program_path


class _Idle:
    """A new worker takes longer to warm up than a WinningPoSt to prove, so that has its own."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._by_urgency: dict[bool, list[Worker]] = {False: [], True: []}
        self.lent: set[Worker] = set()

    def take(self, program: Path, is_urgent: bool) -> Worker | None:
        while worker := self._pop(is_urgent):
            if worker.program == program and worker.is_alive:
                return worker
            worker.close()
        return None

    def add(self, worker: Worker, is_urgent: bool) -> None:
        with self._lock:
            self._by_urgency[is_urgent].append(worker)
        self.shrink_to(processor_count() + 1)

    def shrink_to(self, count: int) -> None:
        """Of each urgency."""
        with self._lock:
            lists = self._by_urgency.values()
            oldest = [each.pop(0) for each in lists for _ in range(len(each) - count)]
        for worker in oldest:
            worker.close()

    def listed(self) -> list[Worker]:
        with self._lock:
            return [worker for each in self._by_urgency.values() for worker in each]

    def _pop(self, is_urgent: bool) -> Worker | None:
        with self._lock:
            workers = self._by_urgency[is_urgent]
            return workers.pop() if workers else None


idle = _Idle()
atexit.register(idle.shrink_to, 0)
os.register_at_fork(after_in_child=idle.forget)


@contextmanager
def borrow(kind: Kind | None = None) -> Iterator[Worker]:
    program, is_urgent = program_path(), kind is Kind.WINNING_POST
    worker = idle.take(program, is_urgent) or Worker(program, {}, is_urgent)
    idle.lent.add(worker)
    try:
        yield worker
    except BaseException:
        worker.close()
        raise
    finally:
        idle.lent.discard(worker)
    idle.add(worker, is_urgent)


def warm_up_for_winning_posts(cancelled: Cancelled) -> None:
    with borrow(Kind.WINNING_POST) as worker:
        worker.call({"command": "warm_up"}, cancelled=cancelled)


def private_bytes() -> int:
    """Of the workers that are idle or borrowed."""
    return sum(worker.private_bytes for worker in idle.lent.union(idle.listed()))
