"""The order in which requests that have arrived are copied."""

import asyncio
import threading

import pytest

from pysupraseal._daemon import intake
from pysupraseal._daemon.arrivals import COPIERS, LARGE_BYTES, Arrivals
from pysupraseal._daemon.refusal import RefusalError
from support.engine import PATIENCE

LARGE = bytes(LARGE_BYTES)


def run(work):
    return asyncio.run(asyncio.wait_for(work, PATIENCE))


class Burst:
    def __init__(self):
        self.arrivals, self.copied = Arrivals(), []

    async def call(self, name):
        """Gives the call, and the future that stands for the network."""
        network = asyncio.get_running_loop().create_future()

        async def read():
            try:
                request = await network
            except ConnectionError:
                return None
            self.copied.append(name)
            return request

        call = asyncio.create_task(self.arrivals.receive(read()))
        await asyncio.sleep(0)
        return call, network

    async def until_copied(self, names):
        while sorted(self.copied) != list(names):
            await asyncio.sleep(0.01)


async def stalling(network, wait):
    """A read whose copy blocks its thread."""
    await network
    return LARGE if wait(timeout=PATIENCE) else None


def test_a_quick_request_passes_the_large_ones_that_wait():
    async def main():
        burst = Burst()
        large = [await burst.call("large") for _ in range(4)]
        await asyncio.sleep(0.2)
        small = await burst.call("small")
        for _, network in large:
            network.set_result(LARGE)
        small[1].set_result(b"small")
        assert await asyncio.gather(*(call for call, _ in [*large, small])) == [
            *[LARGE] * 4,
            b"small",
        ]
        return burst.copied

    assert run(main()) == ["large", "small", "large", "large", "large"]


def test_a_copy_that_stalls_holds_up_no_other():
    answered = threading.Event()

    async def main():
        burst, network = Burst(), asyncio.get_running_loop().create_future()
        large = asyncio.create_task(burst.arrivals.receive(stalling(network, answered.wait)))
        small = await burst.call("small")
        network.set_result(None)
        small[1].set_result(b"small")
        assert await small[0] == b"small"
        assert not large.done()
        answered.set()
        assert await large == LARGE

    run(main())


def test_with_every_copier_stalled_a_quick_request_gets_the_first_that_is_free():
    permits = threading.Semaphore(0)

    async def main():
        burst, loop = Burst(), asyncio.get_running_loop()
        networks = [loop.create_future() for _ in range(COPIERS + 2)]
        reads = [stalling(each, permits.acquire) for each in networks]
        large = asyncio.gather(*map(burst.arrivals.receive, reads))
        await asyncio.sleep(0.5)
        for network in networks:
            network.set_result(None)
        await asyncio.sleep(0.6)  # a turn for each, if they could all have one
        small = await burst.call("small")
        small[1].set_result(b"small")
        await asyncio.sleep(0.05)  # for it to be waiting
        permits.release()
        assert await small[0] == b"small"
        permits.release(len(networks))
        assert await large == [LARGE] * len(networks)

    run(main())


def test_calls_that_leave_or_fail_hold_up_no_other_and_are_still_read():
    async def main():
        burst = Burst()
        first, arriving, waiting, broken, last = [await burst.call(name) for name in "abcde"]
        for _, network in (first, waiting, last):
            network.set_result(LARGE)
        broken[1].set_exception(ConnectionError())
        await first[0]
        arriving[0].cancel()
        waiting[0].cancel()
        assert await asyncio.gather(broken[0], last[0]) == [None, LARGE]
        arriving[1].set_result(LARGE)
        await burst.until_copied("abce")

    run(main())


def test_past_the_room_the_second_oldest_is_turned_away_and_still_read(monkeypatch):
    async def main():
        burst, heap = Burst(), iter([0, 0, 900 << 20])
        monkeypatch.setattr(intake, "heap_bytes", lambda: next(heap, 0))
        oldest, second, youngest = calls = [await burst.call(name) for name in "abc"]
        with pytest.raises(RefusalError, match=r"the queue is full: .* may hold 768"):
            await second[0]
        for _, network in calls:
            network.set_result(LARGE)
        assert await asyncio.gather(oldest[0], youngest[0]) == [LARGE, LARGE]
        await burst.until_copied("abc")

    run(main())


def test_the_heap_grows_by_the_small_blocks_that_are_held():
    if not (before := intake.heap_bytes()):
        pytest.skip("this allocator gives no figures")
    blocks = [bytes(1 << 16) for _ in range(1000)]
    assert intake.heap_bytes() - before == pytest.approx(sum(map(len, blocks)), rel=0.05)


def test_a_read_that_does_not_wait():
    async def at_once():
        return b"here"

    assert run(Arrivals().receive(at_once())) == b"here"
