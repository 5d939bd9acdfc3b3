"""Examines the files before any job needs them, and again whenever they change."""

import asyncio
import logging
import time
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

from pysupraseal._circuit import Circuit
from pysupraseal._core.params import Params
from pysupraseal._daemon import room
from pysupraseal._daemon.circuits import Circuits
from pysupraseal._daemon.config import Config
from pysupraseal._daemon.names import CIRCUITS
from pysupraseal._daemon.readiness import PASSING, Condition, Readiness, State, condition_after
from pysupraseal._daemon.refusal import explain
from pysupraseal._engine import Engine
from pysupraseal._system.threads import Abandoned, in_thread
from pysupraseal.errors import Error
from pysupraseal.filecoin import Kind, Parameters
from pysupraseal.filecoin._file_checks import has_published_key, recording_places, require_sound
from pysupraseal.filecoin._request import default_priority
from pysupraseal.filecoin._worker import Worker, program_path
from pysupraseal.filecoin._workers import warm_up_for_winning_posts

LOOK_SECONDS = 2
RETRY_SECONDS = 60

Stamp: TypeAlias = tuple[int, int, int] | None  # changes with a file, and is None without one

log = logging.getLogger(__name__)


class _Seen(NamedTuple):
    fetched: tuple[Stamp, Stamp]  # the .params and the .vk
    recordings: tuple[Stamp, ...]


class Lookout:
    def __init__(self, circuits: Circuits, readiness: Readiness, config: Config) -> None:
        self._circuits, self._readiness, self._config = circuits, readiness, config
        self._seen: dict[str, _Seen] = {}
        self._program: Stamp = None
        self._recording = asyncio.Lock()
        self._examining: dict[str, asyncio.Task[None]] = {}

    async def keep_looking(self) -> None:
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            await self.look()

    def stop(self) -> None:
        for task in self._examining.values():
            task.cancel()

    async def look(self) -> None:
        """Begins to examine what is new or changed, and what has been amiss for a while."""
        found = await in_thread(lambda _: self._list_files())
        for name in self._seen.keys() - found.keys():
            if task := self._examining.get(name):
                task.cancel()
            del self._seen[name]
            self._readiness.forget(name)
        for name in sorted(found, key=lambda name: -default_priority(CIRCUITS[name][0])):
            is_new = name not in self._seen or found[name].fetched != self._seen[name].fetched
            if name not in self._examining and (is_new or self._is_due(name, found[name])):
                self._seen[name] = found[name]
                if is_new:
                    self._readiness.renew(name)
                self._examining[name] = task = asyncio.create_task(self._examine(name, is_new))
                task.add_done_callback(partial(self._examining.pop, name))
        self._readiness.note_program(await in_thread(self._program_fault))

    def _is_due(self, name: str, found: _Seen) -> bool:
        condition, since = self._readiness.circuits[name], self._readiness.noted_at[name]
        return not condition.is_lasting and (
            found != self._seen[name]
            or condition.state in PASSING  # a job began that, and may have been cancelled
            or (condition.state is not State.READY and time.monotonic() - since > RETRY_SECONDS)
        )

    def _list_files(self) -> dict[str, _Seen]:
        return {
            name: _Seen((own, _stamp(files.vk_path)), tuple(map(_stamp, recording_places(files))))
            for name, files in self._circuits.catalogue.items()
            if (own := _stamp(self._circuits.paths[name]))
        }

    def _program_fault(self, abandoned: Abandoned) -> str | None:
        """An upgrade can remove the program, or put another version in its place."""
        try:
            stamp = _stamp(path := program_path())
            if self._program not in (None, stamp):
                question = {"command": "describe", "kind": Kind.POREP, "sector_size": 2048}
                with Worker(path, {}) as worker:
                    worker.call(question, cancelled=abandoned.done)
        except Error as error:
            return explain(error)
        self._program = stamp
        return None

    async def _examine(self, name: str, is_new: bool) -> None:
        try:
            await self._make_ready(name, is_new)
        except Exception as error:
            if not isinstance(error, Error):
                log.exception("examining %s met a fault of the daemon", name)
            condition = condition_after(error)
        else:
            condition = Condition(State.READY)
        self._readiness.note_unless_lasting(name, condition)

    async def _make_ready(self, name: str, is_new: bool) -> None:
        files = self._circuits.catalogue[name]
        is_urgent = files.kind is Kind.WINNING_POST
        was_ready = self._readiness.circuits[name].state is State.READY
        params = await in_thread(lambda _: require_sound(files, self._circuits.folder.setting))
        if is_new and not await in_thread(lambda _: has_published_key(files)):
            log.warning("%s is not Filecoin's, so the chain will reject its proofs", params.path)
        await in_thread(lambda _: self._require_memory(files, params, None))
        if must_record := not any(self._seen[name].recordings):
            await in_thread(lambda _: room.require_disk(files, params))
            self._readiness.note_recording(name)
        # One recording at a time, so that the most urgent is done first.
        async with self._recording if must_record and not is_urgent else nullcontext():
            circuit = await self._circuits.prepare(files)
        await in_thread(lambda _: self._require_memory(files, params, circuit))
        if is_urgent and (is_new or not was_ready):
            await self._circuits.load_bases(files, circuit)
            await in_thread(lambda left: warm_up_for_winning_posts(left.done))

    def _require_memory(self, files: Parameters, params: Params, circuit: Circuit | None) -> None:
        if isinstance(engine := self._circuits.engine, Engine):  # a cluster's nodes have their own
            opened = engine.stats().params
            kept = sum(each.host_bytes for each in opened if each.kept and each.path != params.path)
            demand = room.demand_of(engine, files.kind, params, circuit)
            room.require_memory(demand, kept, self._config)


def _stamp(path: Path) -> Stamp:
    with suppress(OSError):
        facts = path.stat()
        return facts.st_ino, facts.st_size, facts.st_ctime_ns
    return None
