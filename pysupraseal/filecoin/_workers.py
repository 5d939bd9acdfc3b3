"""Keeps idle workers, which have computed their Poseidon constants. Nobody ever waits for one."""

import atexit
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from pysupraseal._file_version import Version
from pysupraseal.filecoin._worker import Worker, program_path


class _Member(NamedTuple):
    worker: Worker
    # The crates read the folder's name and each verifying key only once in a process.
    origin: tuple[Path, Path]
    key_versions: dict[Path, Version]


class _Idle:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._members: list[_Member] = []

    def take(self, origin: tuple[Path, Path]) -> _Member | None:
        with self._lock:
            for member in reversed(self._members):
                if member.origin == origin:
                    self._members.remove(member)
                    return member
        return None

    def add(self, member: _Member) -> None:
        with self._lock:
            self._members.append(member)
        self.shrink_to(len(os.sched_getaffinity(0)) + 1)

    def shrink_to(self, count: int) -> None:
        with self._lock:
            oldest = [self._members.pop(0) for _ in range(len(self._members) - count)]
        for member in oldest:
            member.worker.close()


idle = _Idle()
atexit.register(idle.shrink_to, 0)
os.register_at_fork(after_in_child=idle.forget)


@contextmanager
def borrow(folder: Path, key: Path | None = None) -> Iterator[Worker]:
    """A worker for these parameters, that knows no older version of the verifying key."""
    program, versions = program_path(), {key: Version.of(key)} if key else {}
    while member := idle.take((program, folder)):
        known = member.key_versions
        if member.worker.is_alive and versions | known == known | versions:
            break
        member.worker.close()
    else:
        worker = Worker(program, {"FIL_PROOFS_PARAMETER_CACHE": os.fspath(folder)})
        member = _Member(worker, (program, folder), {})
    try:
        member.key_versions.update(versions)
        yield member.worker
    except BaseException:
        member.worker.close()
        raise
    idle.add(member)
