"""Reuses pinned buffers, since pinning takes longer than the upload that it speeds up."""

import mmap
import operator
import warnings
import weakref
from collections import deque
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from pysupraseal._core.layout import SCALAR_BYTES, Limbs
from pysupraseal._system import pinned
from pysupraseal._system.closing import Closing
from pysupraseal._system.devices import resolve
from pysupraseal._system.fork import HomeCondition
from pysupraseal._system.sizes import parse_size
from pysupraseal.errors import ArgumentError, ClosedError, OutOfMemoryError

_Block: TypeAlias = NDArray[np.uint8]


def _page_aligned(size: int) -> _Block:
    try:
        return np.frombuffer(mmap.mmap(-1, size, mmap.MAP_PRIVATE), np.uint8)
    except OSError as error:
        raise OutOfMemoryError(f"cannot allocate {size} bytes: {error.strerror}") from error


def _give_back(queue: weakref.ref[deque[_Block]], block: _Block) -> None:
    """Takes no lock, because the collector can call this while its thread holds the pool's."""
    if (returned := queue()) is not None:
        returned.append(block)


class PinnedPool(Closing):
    """Arrays in pinned memory, up to `limit` bytes in all. Threads may share the pool.

    An array goes back to the pool when it and every view of it are gone. Without a GPU, or for the
    CPU, the arrays are ordinary page-aligned memory. `device` is as for a Prover.
    """

    def __init__(self, limit: int | str, *, device: str = "auto") -> None:
        self._limit = self._kept_limit = parse_size("limit", limit)
        self._device_id = resolve(device)
        self._pinned = self._device_id.backend == "cuda"
        if self._pinned and (reason := pinned.why_unavailable()):
            warnings.warn(f"cuda-python cannot pin memory: {reason}", RuntimeWarning, stacklevel=2)
            self._pinned = False
        self._lock = HomeCondition()
        self._returned: deque[_Block] = deque()
        self._idle: list[_Block] = []
        self._used = 0
        self._closed = False

    @property
    def pinned(self) -> bool:
        """Whether the arrays really are page-locked."""
        return self._pinned

    @property
    def used_bytes(self) -> int:
        """The memory behind arrays that are alive."""
        with self._lock:
            self._collect()
            return self._used

    @property
    def idle_bytes(self) -> int:
        """The memory that is kept for reuse."""
        with self._lock:
            self._collect()
            return sum(map(len, self._idle))

    def scalars(self, count: int) -> Limbs:
        """A (count, 4) array, not cleared. Raises OutOfMemoryError if it would pass the limit."""
        if not hasattr(count, "__index__") or count < 0:
            raise ArgumentError(f"count is {count!r}; give a number of scalars")
        size = operator.index(count) * SCALAR_BYTES
        with self._lock:
            if self._closed:
                raise ClosedError("the pool is closed")
            if not size:
                return np.empty((0, 4), np.uint64)
            block, returned = self._reserve(size), weakref.ref(self._returned)
        if block is None:
            block = self._allocate(size)
        lease = pinned.Region(block.ctypes.data, size)
        weakref.finalize(lease, _give_back, returned, block).atexit = False
        return np.asarray(lease).view(np.uint64).reshape(-1, 4)

    def close(self) -> None:
        """Frees the idle memory. Arrays that are alive stay good, and are freed when they go."""
        if not self._lock.home.is_here:
            return
        with self._lock:
            self._closed, self._returned, self._idle, self._used = True, deque(), [], 0

    def _collect(self) -> None:
        while self._returned:
            self._idle.append(self._returned.popleft())
            self._used -= len(self._idle[-1])

    def _reserve(self, size: int) -> _Block | None:
        """Counts the bytes as used, and returns an idle block for them if there is one."""
        self._collect()
        if self._used + size > self._limit:
            raise OutOfMemoryError(
                f"{size} bytes are wanted, and {self._used} of the pool's {self._limit} are in use"
            )
        # A much larger block would use up the limit for nothing.
        most = min(size + size // 8, self._limit - self._used)
        sizes = list(map(len, self._idle))
        fitting = [each for each in sizes if size <= each <= most]
        self._used += min(fitting, default=size)
        return self._idle.pop(sizes.index(min(fitting))) if fitting else None

    def _allocate(self, size: int) -> _Block:
        """Outside the lock: pinning gigabytes takes seconds, and others may only need a reuse."""
        try:
            self._trim()
            if self._pinned:
                return pinned.allocate(size, self._device_id.first)
            return _page_aligned(size)
        except BaseException:
            with self._lock:
                self._used = max(0, self._used - size)  # closing has made it zero
            raise

    def _trim(self) -> None:
        surplus = []
        with self._lock:
            self._collect()
            while self._idle and self._used + sum(map(len, self._idle)) > self._kept_limit:
                surplus.append(self._idle.pop(0))
        surplus.clear()  # which frees it, outside the lock


def keep_within(pool: PinnedPool, total: int) -> None:
    """From now on, idle memory is freed where it would take the pool past `total`."""
    pool._kept_limit = total
    pool._trim()
