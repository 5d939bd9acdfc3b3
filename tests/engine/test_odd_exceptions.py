"""Whatever a producer raises ends its job, and nothing else."""

import asyncio
from concurrent.futures import CancelledError
from dataclasses import dataclass

import pytest

from support.engine import PATIENCE, filling, proves


@dataclass(frozen=True)
class FrozenError(Exception):
    sector: int


class OwnNotesError(Exception):
    __notes__ = "not a list"


class EmptyError(Exception):
    def __len__(self):
        return 0


class UndecidedError(Exception):
    def __bool__(self):
        raise ValueError("ambiguous")


PLAIN = [lambda: FrozenError(7), OwnNotesError]
FALSE = [EmptyError, UndecidedError]
SPECIAL = [
    StopIteration,
    CancelledError,
    asyncio.CancelledError,
    GeneratorExit,
    KeyboardInterrupt,
    SystemExit,
]


def by_result(job):
    try:
        job.result(PATIENCE)
    except BaseException as error:
        return error


def by_await(job):
    async def wait():
        try:
            async with asyncio.timeout(PATIENCE):
                await job
        except Exception as error:
            return error

    return asyncio.run(wait())


@pytest.mark.parametrize("wait", [by_result, by_await])
@pytest.mark.parametrize("make_error", PLAIN + FALSE + SPECIAL)
def test_it_reaches_the_caller_and_the_engine_goes_on(make_error, wait, make_engine, tiny):
    (path, (witness, *_)), engine, error = tiny, make_engine(), make_error()

    def fail(_):
        raise error

    caught = wait(engine.submit(path, [fail]))
    if make_error in FALSE or (wait is by_await and make_error in SPECIAL):
        assert isinstance(caught, RuntimeError)
        assert type(error).__name__ in str(caught)
        caught = caught.__cause__
    assert caught is error
    assert proves(engine.submit(path, [filling(witness)]), path, witness)
    stats = engine.stats()
    assert (stats.failed_jobs, stats.cancelled_jobs, stats.completed_jobs) == (1, 0, 1)
    engine.close()
