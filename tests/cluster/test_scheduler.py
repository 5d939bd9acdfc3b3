"""The decisions alone, over devices that exist only as records."""

import time

import pytest

import support.cluster  # noqa: F401
from pysupraseal import Job, Params, Priority
from pysupraseal._engine.executor import Order
from pysupraseal._engine.task import Stage
from pysupraseal._file_version import Version
from pysupraseal.cluster._scheduler import Scheduler
from pysupraseal.cluster._work import Answer, Batch, File, Member

PLENTY = 1 << 40


class Floor:
    def __init__(self, path, devices, producers=2):
        self.scheduler, self.path = Scheduler(producers), path
        self.scheduler.members += [
            Member(str(each), f"node{each}", f"node{each}/cpu", is_starting=False)
            for each in range(devices)
        ]
        self.sent = []

    def file(self, *holders):
        (file := File(Params(self.path), Version.of(self.path))).read()
        for number, member in enumerate(self.scheduler.members):
            member.answers[file] = Answer(time.monotonic(), None if number in holders else "none")
        return file

    def add(self, name, file, partitions, priority=Priority.NORMAL):
        job, serial = Job(name, priority, len(partitions)), len(self.scheduler.batches)
        self.scheduler.add(Batch(Order(job, serial, file.params, None, partitions, None), file))

    def settle(self, room=PLENTY):
        """Every partition that is admitted is stored at once."""
        while (moves := self.scheduler.advance(room)).store or moves.prove:
            self.sent += moves.prove
            for task in moves.store:
                task.stage = Stage.READY

    def drain(self):
        done = 0
        while self.settle() or done < len(self.sent):
            self.scheduler.retire(self.sent[done])
            done += 1

    def names(self, tasks):
        return [f"{task.batch.order.job.name}{task.index}" for task in tasks]


@pytest.fixture
def given(witnesses):
    return [witnesses[0].assignment]


def test_partitions_go_by_priority_and_then_by_arrival(params_path, given):
    file = (floor := Floor(params_path, 1)).file(0)
    floor.add("low", file, given * 4, Priority.LOW)
    floor.settle()
    for name, priority in [("a", Priority.NORMAL), ("b", Priority.NORMAL), ("high", Priority.HIGH)]:
        floor.add(name, file, given * 2, priority)
    floor.drain()
    assert " ".join(floor.names(floor.sent)) == "low0 low1 high0 high1 a0 a1 b0 b1 low2 low3"


def test_a_file_that_few_nodes_have_holds_up_no_other(params_path, given):
    floor = Floor(params_path, 3)
    floor.add("rare", floor.file(0), given * 9, Priority.HIGH)
    floor.add("common", floor.file(0, 1, 2), given * 9, Priority.LOW)
    floor.settle()
    assert [floor.names(each.running) for each in floor.scheduler.members] == [
        ["rare0", "rare1"],
        ["common0", "common1"],
        ["common2", "common3"],
    ]


def test_critical_work_has_producers_and_room_of_its_own(params_path):
    file = (floor := Floor(params_path, 4, producers=3)).file(0, 1, 2, 3)
    floor.add("bulk", file, [print] * 9)
    assert len(floor.scheduler.advance(PLENTY).store) == 3
    floor.add("block", file, [print] * 2, Priority.CRITICAL)
    assert floor.names(floor.scheduler.advance(1).store) == ["block0"]
    assert floor.names(floor.scheduler.advance(PLENTY).store) == ["block1"]


def test_partitions_wait_for_room_and_none_passes(params_path, given):
    file = (floor := Floor(params_path, 4)).file(0, 1, 2, 3)
    floor.add("large", file, [print] * 3)
    floor.add("small", file, given)
    floor.settle(room=1)
    (alone,) = floor.scheduler.admitted
    floor.settle(room=3 * alone.held_bytes - 1)
    assert floor.names(floor.sent) == ["large0", "large1"]


def test_a_job_waits_for_a_device_that_starts_and_for_a_fresh_answer(params_path, given):
    file = (floor := Floor(params_path, 2)).file()
    (first, second), scheduler = floor.scheduler.members, floor.scheduler
    second.is_starting = True
    floor.add("job", file, given)
    moves = scheduler.advance(PLENTY)
    assert (moves.ask, moves.fail) == ([(first, file)], {})
    first.answers[file] = Answer(time.monotonic(), "it is missing")
    assert not scheduler.advance(PLENTY).fail
    second.is_starting, second.out_because = False, "no driver"
    (error,) = scheduler.advance(PLENTY).fail.values()
    assert str(error).endswith("(node0: it is missing; node1/cpu: no driver)")
