"""Moves grpc's copies of requests off the event loop, and spaces out those of large ones.

It copies a request twice when the read that waited for it resumes, and holds the GIL for the first
copy. Any call needs the GIL several times, so in a burst it would wait for as many copies.
"""

import asyncio
import time
from collections.abc import Awaitable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any, TypeAlias

from grpc import StatusCode

from pysupraseal._daemon.intake import Intake
from pysupraseal._daemon.refusal import RefusalError
from pysupraseal._system.sizes import format_size
from pysupraseal.errors import InternalError
from pysupraseal.filecoin._payloads import MOST_POREP_BYTES

LARGE_BYTES = 1 << 20
_MOST_TURN_SECONDS = 0.08  # for the first copy of a PoRep, and then to answer a small call

COPIERS = 3  # few, since each thread's heap keeps some of what it has held

_copiers = ThreadPoolExecutor(COPIERS, "pysupraseal")

_Steps: TypeAlias = Generator[Any, None, object]


class Arrivals:
    """A size is unknown until it is copied, so the request that arrived fastest goes first.

    `room` is the memory that requests may hold until then. It is never less than one may need.
    """

    def __init__(self, room: int = 0) -> None:
        self._intake = Intake(max(room, MOST_POREP_BYTES))
        self._waiting: dict[asyncio.Future[None], float] = {}
        self._is_taken, self._copying = False, 0

    async def receive(self, read: Awaitable[object]) -> object:
        began, steps = time.monotonic(), read.__await__()
        try:
            awaited = next(steps)
        except StopIteration as ended:
            return ended.value
        try:
            if not await self._intake.wait_for(awaited):
                raise RefusalError(
                    StatusCode.RESOURCE_EXHAUSTED,
                    "the queue is full: requests that are still arriving may hold "
                    f"{format_size(self._intake.room)}",
                )
            await self._turn(time.monotonic() - began)
        except BaseException:
            awaited.add_done_callback(lambda _: self._copy(steps))
            raise
        return await self._copy_in_turn(steps)

    async def _copy_in_turn(self, steps: _Steps) -> object:
        """The turn ends with the first of two timers, so a copy that stalls holds up no other."""
        loop = asyncio.get_running_loop()
        (turn := loop.create_future()).add_done_callback(lambda _: self._end_turn())
        loop.call_later(_MOST_TURN_SECONDS, turn.cancel)
        resumed = time.monotonic()
        request = await asyncio.shield(self._copy(steps))
        is_large = isinstance(request, bytes) and len(request) >= LARGE_BYTES
        pause_seconds = time.monotonic() - resumed if is_large else 0
        loop.call_later(pause_seconds, turn.cancel)
        return request

    def _copy(self, steps: _Steps) -> asyncio.Future[object]:
        def note_end(_: object) -> None:
            self._copying -= 1
            self._give_turn()

        self._copying += 1
        copy = asyncio.get_running_loop().run_in_executor(_copiers, _resume, steps)
        copy.add_done_callback(note_end)
        return copy

    async def _turn(self, seconds_to_arrive: float) -> None:
        turn = asyncio.get_running_loop().create_future()
        self._waiting[turn] = seconds_to_arrive
        self._give_turn()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():  # it had just been given its turn
                self._end_turn()
            raise

    def _end_turn(self) -> None:
        self._is_taken = False
        self._give_turn()

    def _give_turn(self) -> None:
        """Only with a copier free: in the pool's own queue, a small request could pass nobody."""
        while self._waiting and not self._is_taken and self._copying < COPIERS:
            turn = min(self._waiting, key=self._waiting.__getitem__)
            del self._waiting[turn]
            if not turn.cancelled():
                self._is_taken = True
                turn.set_result(None)


def _resume(steps: _Steps) -> object:
    """Also for a call that has ended: grpc frees what it has gathered only if the read resumes."""
    with closing(steps):
        try:
            next(steps)
        except StopIteration as ended:
            return ended.value
    raise InternalError("grpc waited again for a request that had arrived")
