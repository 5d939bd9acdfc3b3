"""Threads and coroutines that nobody waits for, and the order in which coroutines wake."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from operator import itemgetter
from typing import Any, TypeVar

from pysupraseal.errors import OutOfMemoryError

Result = TypeVar("Result")

_running: set[asyncio.Task[Any]] = set()  # a loop holds its tasks only weakly


def spawn(work: Coroutine[Any, Any, Result]) -> asyncio.Task[Result]:
    _running.add(task := asyncio.create_task(work))
    task.add_done_callback(_running.discard)
    return task


async def on_own_thread(work: Callable[[], Result]) -> Result:
    """At exit Python would wait for a pool's threads, before their work could be cancelled."""
    outcome: Future[Result] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    try:
        threading.Thread(target=run, name="pysupraseal", daemon=True).start()
    except RuntimeError:
        raise OutOfMemoryError("the cluster could not start a thread") from None
    return await asyncio.wrap_future(outcome)


class Turns:
    """After a change, those who wait look again one by one, the lowest rank first."""

    def __init__(self) -> None:
        self._waiting: list[tuple[tuple[int, ...], asyncio.Future[None]]] = []
        self._is_due = False

    def changed(self) -> None:
        """Many changes lead to one round."""
        if not self._is_due:
            self._is_due = True
            asyncio.get_running_loop().call_soon(self._wake)

    async def wait(self, rank: tuple[int, ...] = ()) -> None:
        self._waiting.append((rank, turn := asyncio.get_running_loop().create_future()))
        await turn

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await self.wait()

    def _wake(self) -> None:
        waiting, self._waiting, self._is_due = self._waiting, [], False
        for _, turn in sorted(waiting, key=itemgetter(0)):
            if not turn.cancelled():
                turn.set_result(None)
