"""Decides what is made and sent next. It has no threads, and knows nothing of Ray."""

import bisect
import time
from collections import Counter
from dataclasses import dataclass, field
from operator import attrgetter

from pysupraseal._engine.job import Priority
from pysupraseal._engine.task import Stage
from pysupraseal.cluster._work import Batch, File, Member, Task
from pysupraseal.errors import DeviceError, Error, ParamsError

SLOTS = 2  # partitions that a device has at a time, so that one travels during the other's proof
ASK_AGAIN_SECONDS = 30  # a node that lacked a file, while others have it

_RANK = attrgetter("rank")
_MOST_NAMED = 20


@dataclass
class Moves:
    """What the owner must now do."""

    ask: list[tuple[Member, File]] = field(default_factory=list)
    store: list[Task] = field(default_factory=list)
    prove: list[Task] = field(default_factory=list)
    fail: dict[Batch, Error] = field(default_factory=dict)


class Scheduler:
    """A partition is admitted, made and stored, then waits as READY for a device's slot."""

    def __init__(self, producers: int) -> None:
        self.members: list[Member] = []
        self.batches: list[Batch] = []  # in order
        self.admitted: set[Task] = set()
        self._producers = producers

    def add(self, batch: Batch) -> None:
        bisect.insort(self.batches, batch, key=_RANK)

    def take_off(self, task: Task) -> None:
        if task.member:
            task.member.running.remove(task)
        task.member, task.stage = None, Stage.READY

    def retire(self, task: Task) -> None:
        self.take_off(task)
        task.stored = task.circuit = None
        self.admitted.remove(task)

    def holders(self, file: File) -> list[Member]:
        return [member for member in self.members if member.holds(file)]

    def advance(self, room: int) -> Moves:
        """`room` is the bytes that partitions may take."""
        moves = Moves()
        self.batches = [batch for batch in self.batches if not batch.order.job.done()]
        for task in self._ready():
            if task.batch.order.job.done():
                self.retire(task)
        holders = {file: self.holders(file) for file in {each.file for each in self.batches}}
        self._find_holders(holders, moves)
        self._assign(holders, moves)
        self._admit(holders, room, moves)
        return moves

    def refusal(self, file: File) -> Error:
        """Why no device can prove over a file."""
        reasons = {}
        for member in self.members:
            if member.is_serving and (answer := member.answers.get(file)):
                reasons[member.node_name] = answer.problem
        if not reasons:
            return DeviceError(f"the cluster has no device left ({self.reasons_out()})")
        listed = _listed(reasons | self._out())
        return ParamsError(f"no node in service has {file.params.path} ({listed})")

    def reasons_out(self) -> str:
        return _listed(self._out()) or "it has no node with one"

    def _out(self) -> dict[str, str | None]:
        return {each.label: each.out_because for each in self.members if each.out_because}

    def _ready(self) -> list[Task]:
        return sorted((task for task in self.admitted if task.stage is Stage.READY), key=_RANK)

    def _find_holders(self, holders: dict[File, list[Member]], moves: Moves) -> None:
        """A job fails only on answers that are newer than itself."""
        stale = time.monotonic() - ASK_AGAIN_SECONDS
        for file, found in holders.items():
            if file.reference and 0 < len(found) < len(self.members):
                self._ask(file, stale, moves)
        for batch in self.batches:
            if batch.file.reference and not holders[batch.file]:
                is_asking = self._ask(batch.file, batch.submitted_at, moves)
                if not (is_asking or any(member.is_starting for member in self.members)):
                    moves.fail[batch] = self.refusal(batch.file)

    def _ask(self, file: File, since: float, moves: Moves) -> bool:
        """Whether any answer is to come."""
        is_asking = False
        for member in self.members:
            answer = member.answers.get(file)
            if member.is_serving and (not answer or (answer.problem and answer.asked_at < since)):
                is_asking = True
                if file not in member.asking:
                    member.asking.add(file)
                    moves.ask.append((member, file))
        return is_asking

    def _assign(self, holders: dict[File, list[Member]], moves: Moves) -> None:
        full = set()
        for task in self._ready():
            file, is_critical = task.batch.file, task.batch.priority is Priority.CRITICAL
            if (file, is_critical) in full:
                continue
            able = holders.get(file, [])
            welcome = [member for member in able if member not in task.shunned] or able
            free = [member for member in welcome if len(member.running) < SLOTS + is_critical]
            if free:
                member = min(free, key=lambda member: _cost(member, file))
                member.running.append(task)
                member.last_file = member.last_file if is_critical else file
                task.member, task.stage = member, Stage.START
                moves.prove.append(task)
            elif not task.shunned:
                full.add((file, is_critical))

    def _admit(self, holders: dict[File, list[Member]], room: int, moves: Moves) -> None:
        """In order: nothing passes a partition that waits for room, so none can starve."""
        producing: Counter[bool] = Counter()  # critical work has producers of its own
        lined_up: Counter[tuple[File, Priority]] = Counter()
        held: Counter[bool] = Counter()

        def count(task: Task) -> None:
            is_critical = task.batch.priority is Priority.CRITICAL
            held[is_critical] += task.held_bytes
            if task.stage is Stage.PRODUCE:
                producing[is_critical] += 1
            elif task.stage is not Stage.START:
                lined_up[task.batch.file, task.batch.priority] += 1

        for task in self.admitted:
            count(task)
        for batch in self.batches:
            is_critical = batch.priority is Priority.CRITICAL
            ahead = [level for level in Priority if level >= batch.priority]
            while batch.begun < len(batch.order.partitions):
                source = batch.order.partitions[batch.begun]
                if sum(lined_up[batch.file, level] for level in ahead) >= len(holders[batch.file]):
                    break  # every device already has its next partition
                if callable(source) and producing[is_critical] >= self._producers:
                    break
                needed = batch.expected_bytes(source)
                # One that is too large goes alone. Critical ones wait only for their own kind.
                in_the_way = held[True] if is_critical else held.total()
                if in_the_way and in_the_way + needed > room:
                    return
                stage = Stage.PRODUCE if callable(source) else Stage.QUEUED
                count(task := Task(batch, batch.begun, stage, needed))
                batch.begun += 1
                self.admitted.add(task)
                moves.store.append(task)


def _cost(member: Member, file: File) -> float:
    """Loading the bases is worse than waiting behind one proof, and better than behind two."""
    if not member.has_loaded(file):
        return len(member.running) + 1.5
    return len(member.running) + 0.5 * (member.last_file is not file)


def _listed(reasons: dict[str, str | None]) -> str:
    lines = [f"{name}: {reason}" for name, reason in reasons.items()]
    more = [f"and {len(lines) - _MOST_NAMED} more"] if len(lines) > _MOST_NAMED else []
    return "; ".join(lines[:_MOST_NAMED] + more)
