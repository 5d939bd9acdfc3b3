"""Blocking work, kept off an event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeAlias, TypeVar

Result = TypeVar("Result")
Abandoned: TypeAlias = Future[None]  # done once the caller has stopped waiting

# Callers bound their own work. A limit here would queue a WinningPoSt behind the rest.
_pool = ThreadPoolExecutor(1 << 16, "pysupraseal")


async def in_thread(work: Callable[[Abandoned], Result]) -> Result:
    abandoned: Abandoned = Future()
    try:
        return await asyncio.wrap_future(_pool.submit(work, abandoned))
    except asyncio.CancelledError:
        abandoned.set_result(None)
        raise
