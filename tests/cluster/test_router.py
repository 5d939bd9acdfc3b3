"""The router's decisions, over nodes that exist only as records and answer when they are told."""

import asyncio
import itertools
import re
import time
from dataclasses import replace
from pathlib import Path

import pytest

import support.cluster  # noqa: F401
from pysupraseal import Engine, Job, Params, Priority, cluster
from pysupraseal._engine.executor import Order
from pysupraseal._system.file_version import Version
from pysupraseal.cluster import _router
from pysupraseal.cluster._actor import NotHeldError, Proved, Settings
from pysupraseal.cluster._background import Turns, spawn
from pysupraseal.cluster._fleet import Fleet
from pysupraseal.cluster._node import Node
from pysupraseal.cluster._work import File, Route
from support.portable import Calling

NODES_PRODUCERS = 3


class Floor:
    """Its store makes nothing, and takes no time unless it is told to wait."""

    def __init__(self, path, devices, producers=2):
        self.path, self.sent, self.answers, self.filled = path, [], [], []
        self.serials, self.storing = itertools.count(), asyncio.Event()
        self.storing.set()
        self.fleet = Fleet(None, self, Turns(), False, None)
        self.fleet.store_bytes = 1 << 40
        self.router = _router.Router(self.fleet, producers)
        with Engine(devices="cpu") as engine:
            idle = engine.stats()
        for number, count in enumerate(devices):
            settings = Settings("", 0, NODES_PRODUCERS, 0, None)
            node = Node(str(number), f"node{number}", settings, None, self.fleet.turns)
            node.is_starting, node.stats = False, replace(idle, devices=idle.devices * count)
            node.call = self.call
            self.fleet.nodes.append(node)

    def circuits(self):
        return {}

    async def fill(self, task):
        self.filled.append(name := f"{task.route.job.name}{task.index}")
        await self.storing.wait()
        task.parcel = name

    async def call(self, method, file, parcel, *_):
        self.sent.append(parcel)
        self.answers.append(answer := asyncio.Future())
        return await answer

    async def file(self, *holders):
        await (file := File(self.path, Version.of(self.path))).read()
        for number, node in enumerate(self.fleet.nodes):
            if number not in holders:
                node.refuse(file, NotHeldError("none"), time.monotonic())
        return file

    def add(self, name, file, partitions, priority=Priority.NORMAL):
        job = Job(name, priority, len(partitions))
        order = Order(job, next(self.serials), Params(self.path), None, partitions, None)
        spawn(self.router.prove(Route(order, file)))
        return job

    async def settle(self):
        """Nothing here waits for a thread, so a few rounds of the loop do all that can be done."""
        for _ in range(200):
            await asyncio.sleep(0)

    async def drain(self):
        for answer in self.answers:
            answer.set_result(Proved(b"a proof", None, 0))
            await self.settle()

    def on_nodes(self):
        return [[task.parcel for task in node.tasks] for node in self.fleet.nodes]


@pytest.fixture
def run(params_path, monkeypatch):
    async def on_the_loop(work):
        outcome = work()
        return await outcome if asyncio.iscoroutine(outcome) else outcome

    async def main(story, devices, options):
        await story(Floor(params_path, devices, **options))

    monkeypatch.setattr(_router, "on_own_thread", on_the_loop)
    monkeypatch.setattr(_router, "_verify", lambda route: None)
    return lambda story, *devices, **options: asyncio.run(main(story, devices, options))


@pytest.fixture
def given(witnesses):
    return [witnesses[0].assignment]


def test_partitions_go_by_priority_and_then_by_arrival(run, given):
    async def story(floor):
        floor.add("low", file := await floor.file(0), given * 4, Priority.LOW)
        await floor.settle()
        floor.add("a", file, given * 2)
        floor.add("b", file, given * 2)
        floor.add("high", file, given * 2, Priority.HIGH)
        await floor.settle()
        await floor.drain()
        assert " ".join(floor.sent) == "low0 low1 high0 high1 a0 a1 b0 b1 low2 low3"

    run(story, 1)


def test_a_file_that_few_nodes_have_holds_up_no_other(run, given):
    async def story(floor):
        rare, common = await floor.file(0), await floor.file(0, 1, 2)
        floor.add("rare", rare, given * 9, Priority.HIGH)
        await floor.settle()
        floor.add("common", common, given * 9, Priority.LOW)
        await floor.settle()
        assert floor.on_nodes() == [
            ["rare0", "rare1"],
            ["common0", "common1"],
            ["common2", "common3"],
        ]

    run(story, 1, 1, 1)


@pytest.mark.parametrize(("is_portable", "more"), [(False, 0), (True, NODES_PRODUCERS)])
def test_a_node_gets_work_for_its_devices_and_its_producers(run, given, is_portable, more):
    async def story(floor):
        partitions = [Calling(print)] if is_portable else given
        floor.add("job", await floor.file(0, 1), partitions * 40)
        await floor.settle()
        assert list(map(len, floor.on_nodes())) == [2 + more, 8 + more]

    run(story, 1, 4, producers=1)


def test_urgent_portable_partitions_wait_behind_no_others(run):
    async def story(floor):
        floor.add("bulk", file := await floor.file(0), [Calling(print)] * 9)
        await floor.settle()
        floor.add("post", file, [Calling(print)] * 2, Priority.HIGH)
        await floor.settle()
        assert floor.sent[2 + NODES_PRODUCERS :] == ["post0", "post1"]

    run(story, 1)


def test_critical_work_has_producers_and_room_of_its_own(run):
    async def story(floor):
        floor.storing.clear()
        floor.add("bulk", file := await floor.file(0), [print] * 9)
        await floor.settle()
        assert floor.filled == ["bulk0", "bulk1", "bulk2"]
        floor.fleet.store_bytes = 8
        floor.add("block", file, [print] * 2, Priority.CRITICAL)
        await floor.settle()
        assert floor.filled[3:] == ["block0"]
        floor.fleet.store_bytes = 1 << 40
        floor.fleet.turns.changed()
        await floor.settle()
        assert floor.filled[3:] == ["block0", "block1"]

    run(story, 4, producers=3)


def test_partitions_wait_for_room_and_none_passes(run, given):
    async def story(floor):
        floor.fleet.store_bytes = 8
        floor.add("large", file := await floor.file(0), [print] * 3)
        floor.add("small", file, given)
        await floor.settle()
        (alone,) = floor.router.tasks
        floor.fleet.store_bytes = (3 * alone.held_bytes - 1) // 7 * 8
        floor.fleet.turns.changed()
        await floor.settle()
        assert floor.sent == ["large0", "large1"]

    run(story, 4)


def test_a_job_waits_for_a_node_that_starts_and_for_a_fresh_answer(run, given):
    async def story(floor):
        (second := floor.fleet.nodes[1]).is_starting = True
        job = floor.add("job", await floor.file(), given)
        await floor.settle()
        assert floor.on_nodes() == [["job0"], []]
        floor.answers[0].set_exception(NotHeldError("it is missing"))
        await floor.settle()
        assert not job.done()
        second.is_starting, second.out_because = False, "no driver"
        floor.fleet.turns.changed()
        await floor.settle()
        assert str(job.exception(0)).endswith("(node0: it is missing; node1/cpu: no driver)")

    run(story, 1, 1)


def test_only_starting_and_joining_ray_use_its_private_names():
    sources = Path(cluster.__file__).parent.glob("*.py")
    users = {each.name for each in sources if re.search(r"\bray\._[a-z]", each.read_text())}
    assert users <= {"_supervisor.py", "_connection.py"}
