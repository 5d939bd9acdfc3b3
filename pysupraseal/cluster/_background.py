"""Threads and coroutines that nobody waits for."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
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
