"""Spaces out the copies that grpc makes of large requests.

It copies a request on the event loop, when the read that waited for it resumes. Any call needs the
loop several times, so in a burst it would wait for as many copies.
"""

import asyncio
import math
import time
import types
from collections.abc import Awaitable, Generator
from contextlib import ExitStack, closing, suppress
from typing import Any

from grpc import StatusCode

from pysupraseal._daemon.intake import Intake
from pysupraseal._daemon.refusal import RefusalError
from pysupraseal._system.sizes import format_size
from pysupraseal.filecoin._payloads import MOST_POREP_BYTES

LARGE_BYTES = 1 << 20
_LEAST_PAUSE_SECONDS = 0.02  # enough to answer a small call, unless the machine is busy
_BURST_SECONDS = 1


class Arrivals:
    """A size is unknown until it is copied, so the request that arrived fastest goes first.

    `room` is the memory that requests may hold until then. It is never less than one may need.
    """

    def __init__(self, room: int = 0) -> None:
        self._intake = Intake(max(room, MOST_POREP_BYTES))
        self._waiting: dict[asyncio.Future[None], float] = {}
        self._is_taken, self._copied_seconds = False, 0.0
        self._last_large, self._pause_seconds = -math.inf, _LEAST_PAUSE_SECONDS

    async def receive(self, read: Awaitable[object]) -> object:
        began = self._clock()
        with ExitStack() as stack:
            steps = stack.enter_context(closing(read.__await__()))
            try:
                awaited = next(steps)
            except StopIteration as ended:
                return ended.value
            if not await self._intake.wait_for(awaited):
                stack.pop_all()
                awaited.add_done_callback(lambda _: _discard(steps))
                raise RefusalError(
                    StatusCode.RESOURCE_EXHAUSTED,
                    "the queue is full: requests that are still arriving may hold "
                    f"{format_size(self._intake.room)}",
                )
            await self._turn(self._clock() - began)
            try:
                resumed = time.monotonic()
                request = await _finish(steps)
                if isinstance(request, bytes) and len(request) >= LARGE_BYTES:
                    self._last_large = time.monotonic()
                    copy_seconds = self._last_large - resumed
                    self._copied_seconds += copy_seconds
                    self._pause_seconds = max(_LEAST_PAUSE_SECONDS, copy_seconds / 2)
                return request
            finally:
                self._end_turn()

    def _clock(self) -> float:
        """Stands still during copies, which would make a small request seem slow."""
        return time.monotonic() - self._copied_seconds

    async def _turn(self, seconds_to_arrive: float) -> None:
        if not self._is_taken:
            self._is_taken = True
            return
        turn = asyncio.get_running_loop().create_future()
        self._waiting[turn] = seconds_to_arrive
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():  # it had just been given its turn
                self._pass_on()
            raise

    def _end_turn(self) -> None:
        if time.monotonic() - self._last_large < _BURST_SECONDS:
            asyncio.get_running_loop().call_later(self._pause_seconds, self._pass_on)
        else:
            self._pass_on()

    def _pass_on(self) -> None:
        while self._waiting:
            turn = min(self._waiting, key=self._waiting.__getitem__)
            del self._waiting[turn]
            if not turn.cancelled():
                turn.set_result(None)
                return
        self._is_taken = False


def _discard(steps: Generator[Any, None, object]) -> None:
    """grpc frees what it has gathered only if the read resumes."""
    with closing(steps), suppress(Exception):
        next(steps)


@types.coroutine
def _finish(steps: Generator[Any, None, object]) -> Generator[Any, None, object]:
    return (yield from steps)
