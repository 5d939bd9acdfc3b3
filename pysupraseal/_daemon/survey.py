"""What a driver or a disk is asked for, either of which may hang."""

import asyncio
from contextlib import suppress
from typing import NamedTuple

from pysupraseal._daemon.circuits import Circuits
from pysupraseal._engine.executor import free_device_memory
from pysupraseal._system.host import available_memory
from pysupraseal._system.threads import in_thread
from pysupraseal.errors import ClosedError

_PATIENCE_SECONDS = 0.05
_FIRST_PATIENCE_SECONDS = 1
_RENEW_SECONDS = 5


class Survey(NamedTuple):
    free_bytes: dict[str, int]  # by device
    file_bytes: dict[str, int]  # by circuit
    available_bytes: int  # of the host


class Surveyor:
    """A caller gets a new survey if that is quick, and otherwise one of the last seconds."""

    def __init__(self, circuits: Circuits) -> None:
        self._circuits = circuits
        self._last: Survey | None = None
        self._asking: asyncio.Task[None] | None = None

    async def read(self) -> Survey:
        if self._asking is None or self._asking.done():
            self._asking = asyncio.create_task(self._ask())
        patience = _PATIENCE_SECONDS if self._last else _FIRST_PATIENCE_SECONDS
        await asyncio.wait([self._asking], timeout=patience)
        self._last = self._last or Survey({}, {}, 0)
        return self._last

    async def keep_fresh(self) -> None:
        while True:
            await self.read()
            await asyncio.sleep(_RENEW_SECONDS)

    async def _ask(self) -> None:
        engine, sizes = self._circuits.engine, self._circuits.sizes_on_disk
        with suppress(ClosedError):
            self._last = await in_thread(
                lambda _: Survey(free_device_memory(engine), sizes(), available_memory())
            )
