"""Refusals for the child of a fork, which has its parent's objects and none of its threads."""

import os
import threading

from pysupraseal.errors import ArgumentError


class Home:
    """The process that made an object."""

    def __init__(self) -> None:
        self._pid = os.getpid()

    @property
    def is_here(self) -> bool:
        return os.getpid() == self._pid

    def require(self) -> None:
        if not self.is_here:
            raise ArgumentError(
                "this object is the parent's, and cannot be used in the child of a fork; "
                'start a new process instead, as multiprocessing\'s "spawn" does'
            )


class HomeCondition(threading.Condition):
    """Refuses to be taken in a forked child, where nobody might ever release or notify it."""

    def __init__(self) -> None:
        self.home, self._mutex = Home(), threading.RLock()
        super().__init__(self._mutex)
        vars(self).pop("acquire", None)  # the base binds the lock's own, which would hide ours

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        self.home.require()
        return self._mutex.acquire(blocking, timeout)

    def __enter__(self) -> bool:
        self.home.require()
        return self._mutex.__enter__()
