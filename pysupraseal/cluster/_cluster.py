"""The cluster as its callers see it."""

import asyncio
import threading
import time
from collections import Counter
from collections.abc import Coroutine
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, TypeVar

from pysupraseal._engine.executor import Card, Executor, Order, producer_count
from pysupraseal._engine.stats import EngineStats
from pysupraseal._engine.task import Stage
from pysupraseal._file_version import Version
from pysupraseal._fork import HomeCondition
from pysupraseal._library import library
from pysupraseal._params import Params, Progress
from pysupraseal._prover import idle_option
from pysupraseal.cluster._connection import Connection
from pysupraseal.cluster._dispatcher import Dispatcher
from pysupraseal.cluster._stats import device_stats, params_stats
from pysupraseal.cluster._work import Batch, File
from pysupraseal.errors import ArgumentError

Result = TypeVar("Result")

_MOST_KNOWN_FILES = 64
_PROGRESS_SECONDS = 0.1


class Cluster(Executor):
    """Proves the partitions of many jobs on the devices of a Ray cluster. Threads may share it.

    address: Ray's, as "host:port" or "auto". Without one, it uses the Ray that the program has
        initialised, or else starts one that is confined to this machine.
    devices: "all" GPUs of every node, or "cpu" for every node's processors.
    producers: callables that run at a time, in this process; by default one for each processor.
    idle_seconds: as for a Prover.
    """

    def __init__(
        self,
        address: str | None = None,
        *,
        devices: Literal["all", "cpu"] = "all",
        producers: int | None = None,
        idle_seconds: float | None = None,
    ) -> None:
        if not (isinstance(devices, str) and devices in ("all", "cpu")):
            raise ArgumentError(f'devices is {devices!r}; give "all" or "cpu"')
        producers = producer_count(producers)
        idle_option(idle_seconds)
        on_gpus = devices == "all" and library().default_backend() != "cpu"
        self._origin = time.monotonic()
        self._files: dict[tuple[Path, Version], File] = {}  # the last used is last
        self._releasing = threading.Lock()
        self._connection = Connection(address)
        self._dispatcher = Dispatcher(self._connection, on_gpus, producers, idle_seconds)
        self._loop, self._leaving = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._run_loop, name="pysupraseal", daemon=True)
        self._thread.start()
        super().__init__(HomeCondition())
        try:
            self._on_loop(self._dispatcher.start()).result()
        except BaseException:
            self.close(cancel=True)
            raise

    def stats(self) -> EngineStats:
        dispatcher, scheduler = self._dispatcher, self._dispatcher.scheduler
        with self._lock:
            self._count_ended()
            unproved = sum(total - done for done, total in (job.progress for job in self._jobs))
            endings = self._endings.copy()
        members, tasks = list(scheduler.members), list(scheduler.admitted)
        serving = [] if self._leaving.is_set() else [each for each in members if each.is_serving]
        engines = [report.stats for each in serving if (report := each.report)]
        stages = Counter(task.stage for task in tasks)
        stages[Stage.QUEUED] += max(0, unproved - len(tasks))
        retried = (report.stats.retries for each in members if (report := each.report))
        return EngineStats(
            uptime_seconds=time.monotonic() - self._origin,
            devices=tuple(
                device_stats(each) for each in members if each.is_serving or each.out_because
            ),
            params=params_stats(serving),
            queues={stage.value: stages[stage] for stage in Stage},
            completed_jobs=endings["completed"],
            failed_jobs=endings["failed"],
            cancelled_jobs=endings["cancelled"],
            retries=dispatcher.retries + sum(retried),
            memory_budget=dispatcher.room + sum(each.memory_budget for each in engines),
            params_bytes=sum(each.params_bytes for each in engines),
            in_flight_bytes=sum(task.held_bytes for task in tasks),
            pool_idle_bytes=0,
        )

    def _cards(self) -> dict[str, Card]:
        cards = {}
        for ordinal, member in enumerate(list(self._dispatcher.scheduler.members)):
            name, size = (
                (member.device.name, member.device.memory_bytes)
                if member.device
                else ("unknown", 0)
            )
            cards[member.label] = Card(ordinal, f"{member.label}: {name}", size)
        return cards

    def _free_memory(self) -> dict[str, int]:
        with self._lock:
            self._require_open("cluster")
            asked = self._on_loop(self._dispatcher.free_memory())
        return asked.result()

    def _queue(self, order: Order) -> None:
        file = self._file(order.params)
        order.job.add_done_callback(self._job_ended)
        with self._lock:
            self._require_open("cluster")
            self._jobs.add(order.job)
            self._on_loop(self._dispatcher.add(Batch(order, file)))

    def _load(self, order: Order, keep: bool, progress: Progress | None) -> None:
        file, size, done = self._file(order.params), order.params.file_bytes, 0

        def note(answered: int, asked: int) -> None:
            nonlocal done
            done = size * answered // asked

        with self._lock:
            self._require_open("cluster")
            self._jobs.add(order.job)
            loading = self._on_loop(self._dispatcher.preload(file, keep, note))
        order.job.add_done_callback(self._job_ended)
        order.job.add_done_callback(lambda _: loading.cancel())
        is_over = False
        while not is_over:
            is_over = bool(wait([loading], _PROGRESS_SECONDS).done) or loading.cancelled()
            if progress:
                progress(done, size)
        loading.result()

    def _evict(self, path: Path) -> bool:
        with self._lock:
            if self._closed:
                return False
            evicting = self._on_loop(self._dispatcher.evict(path))
        return evicting.result()

    def _release(self) -> None:
        with self._releasing:
            try:
                if self._thread.is_alive():
                    self._on_loop(self._dispatcher.stop()).result()
                    self._loop.call_soon_threadsafe(self._leaving.set)
                    self._thread.join()
            finally:
                self._connection.close()

    def _run_loop(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._leaving.wait())

    def _on_loop(self, work: Coroutine[Any, Any, Result]) -> Future[Result]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def _file(self, params: Params) -> File:
        key = params.path, Version.of(params.path)
        with self._lock:
            known = self._files.pop(key, None)
            file = self._files[key] = known or File(params, key[1])
            if len(self._files) > _MOST_KNOWN_FILES:
                del self._files[next(iter(self._files))]
        return file

    def _job_ended(self, _: Future[bytes]) -> None:
        with self._lock:
            self._count_ended()
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._dispatcher.changed)
