"""Bounds the memory of requests that are still arriving, of which grpc tells neither size nor kind.

It gathers them in small blocks, which little else in a daemon takes from the heap. So the heap's
growth is their size.
"""

import asyncio
import ctypes
import math
from typing import Any

_LOOK_SECONDS = 0.05


class _HeapFigures(ctypes.Structure):
    """glibc's struct mallinfo2."""

    _fields_ = (
        ("earlier", ctypes.c_size_t * 7),
        ("in_use", ctypes.c_size_t),
        ("later", ctypes.c_size_t * 2),
    )


def heap_bytes() -> int:
    """Always 0 before glibc 2.33."""
    if (measure := getattr(ctypes.CDLL(None), "mallinfo2", None)) is None:
        return 0
    measure.restype = _HeapFigures
    return int(measure().in_use)


class Intake:
    """The oldest read always goes on. The next oldest are turned away first, as they hold most."""

    def __init__(self, room: int) -> None:
        self.room = room
        self._refusals: list[asyncio.Future[None]] = []  # one for each read, the oldest first
        self._watching: asyncio.Task[None] | None = None

    async def wait_for(self, read: asyncio.Future[Any]) -> bool:
        """False if it is turned away before its end."""
        self._refusals.append(refusal := asyncio.get_running_loop().create_future())
        if self._watching is None or self._watching.done():
            self._watching = asyncio.create_task(self._watch())
        try:
            await asyncio.wait([read, refusal], return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._refusals.remove(refusal)
        return read.done()

    async def _watch(self) -> None:
        least = heap_bytes()
        while self._refusals:
            seen = list(self._refusals)  # a small request is gone by the next look
            await asyncio.sleep(_LOOK_SECONDS)
            least = min(least, now := heap_bytes())
            if (held := now - least) > self.room:
                reads = [each for each in seen if each in self._refusals and not each.done()]
                for refusal in reads[1:][: math.ceil(len(reads) * (1 - self.room / held))]:
                    refusal.set_result(None)
