"""Handles what a caller's callable has raised, which may be any exception at all."""

import traceback
from concurrent.futures import CancelledError
from contextlib import suppress


def forget_locals(error: BaseException) -> None:
    """A job keeps its error, whose frames would keep the partition's buffers out of the pool."""
    seen, chain = set(), [error]
    while chain:
        if id(each := chain.pop()) not in seen:
            seen.add(id(each))
            traceback.clear_frames(each.__traceback__)
            chain += [link for link in (each.__cause__, each.__context__) if link is not None]


def add_note(error: BaseException, note: str) -> None:
    """Some take none, such as a frozen dataclass."""
    with suppress(Exception):
        error.add_note(note)


def for_a_future(error: BaseException) -> BaseException:
    """A Future takes an exception that is false, such as an empty collection, for a success."""
    with suppress(Exception):
        if error:
            return error
    return _stand_in(error)


def for_a_coroutine(error: BaseException) -> BaseException:
    """To asyncio these are no failures: they would hang or cancel the waiter, or end its loop."""
    if isinstance(error, StopIteration | CancelledError) or not isinstance(error, Exception):
        return _stand_in(error)
    return for_a_future(error)


def _stand_in(error: BaseException) -> RuntimeError:
    stand_in = RuntimeError(f"a partition raised {type(error).__name__}")
    stand_in.__cause__ = error
    return stand_in
