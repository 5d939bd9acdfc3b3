"""What the daemon holds beside its engine: payloads, and the Filecoin program's processes."""

import ctypes
from collections import Counter

from pysupraseal._daemon.arrivals import LARGE_BYTES
from pysupraseal._engine import Engine, EngineStats
from pysupraseal._engine.engine import set_aside
from pysupraseal._engine.executor import Executor
from pysupraseal._system.host import available_memory
from pysupraseal._system.threads import in_thread
from pysupraseal.filecoin import Kind
from pysupraseal.filecoin._workers import private_bytes

_TRIM_AFTER_BYTES = 128 << 20

_libc = ctypes.CDLL(None)


def return_large_blocks_when_freed() -> None:
    """glibc would otherwise raise its threshold to a payload's size, and keep freed payloads."""
    m_mmap_threshold, default_bytes = -3, 128 << 10
    if mallopt := getattr(_libc, "mallopt", None):
        mallopt(m_mmap_threshold, default_bytes)


class Memory:
    """Each kind's payloads have an equal share of the budget, which no other kind can take."""

    def __init__(self, engine: Executor) -> None:
        self._engine = engine if isinstance(engine, Engine) else None
        # A cluster's budget is that of other machines.
        total = self._engine.stats().memory_budget if self._engine else available_memory() // 8 * 7
        self.share = total // len(Kind)
        self.payload_bytes: Counter[Kind] = Counter()
        self._process_bytes = 0
        self._arrived_bytes = self._arrived_by_last_look = 0  # since the heap was trimmed

    def note_arrival(self, size: int) -> None:
        if size >= LARGE_BYTES:
            self._arrived_bytes += size

    def has_room(self, kind: Kind, size: int) -> bool:
        """A kind's only job always has."""
        return not self.payload_bytes[kind] or self.payload_bytes[kind] + size <= self.share

    def add(self, kind: Kind, size: int) -> None:
        """A negative size gives back."""
        self.payload_bytes[kind] += size
        self._tell_engine()

    async def tend(self) -> None:
        """Measures the processes. After a burst, frees the small blocks that it arrived in."""
        is_quiet = self._arrived_bytes == self._arrived_by_last_look
        if is_quiet and self._arrived_bytes > _TRIM_AFTER_BYTES and hasattr(_libc, "malloc_trim"):
            self._arrived_bytes = 0
            await in_thread(lambda _: _libc.malloc_trim(0))
        self._arrived_by_last_look = self._arrived_bytes
        if (size := await in_thread(lambda _: private_bytes())) != self._process_bytes:
            self._process_bytes = size
            self._tell_engine()

    def in_use(self, stats: EngineStats) -> int:
        return stats.params_bytes + stats.in_flight_bytes + stats.pool_idle_bytes + self._own_bytes

    @property
    def _own_bytes(self) -> int:
        return self.payload_bytes.total() + self._process_bytes

    def _tell_engine(self) -> None:
        if self._engine:
            set_aside(self._engine, self._own_bytes)


class Holding:
    """One job's payload in the accounts."""

    def __init__(self, memory: Memory, kind: Kind, size: int) -> None:
        self._memory, self._kind, self._size = memory, kind, 0
        self.resize(size)

    def resize(self, size: int) -> None:
        self._memory.add(self._kind, size - self._size)
        self._size = size
