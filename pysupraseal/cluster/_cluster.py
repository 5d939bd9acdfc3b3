"""The cluster as its callers see it."""

import asyncio
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Literal, TypeVar

from pysupraseal._core.params import Progress
from pysupraseal._engine.executor import DeviceFacts, Executor, Order, producer_count
from pysupraseal._engine.stages import STAGES_OF_A_TASK, Stage
from pysupraseal._engine.stats import EngineStats, ParamsStats
from pysupraseal._prover import idle_option
from pysupraseal._system.file_version import Version
from pysupraseal._system.fork import HomeCondition
from pysupraseal._system.library import library
from pysupraseal.cluster._background import Turns
from pysupraseal.cluster._connection import Connection
from pysupraseal.cluster._fleet import Fleet
from pysupraseal.cluster._router import Router
from pysupraseal.cluster._store import Store
from pysupraseal.cluster._work import File, Route
from pysupraseal.errors import ArgumentError

Result = TypeVar("Result")

_PROGRESS_SECONDS = 0.1
_MOST_KNOWN_FILES = 64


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
        self._under_way: dict[Future[bytes], Future[None]] = {}  # by job
        self._files = lru_cache(_MOST_KNOWN_FILES)(File)
        self._releasing = threading.Lock()
        self._connection = connection = Connection(address)
        self._fleet = Fleet(connection, Store(connection), Turns(), on_gpus, idle_seconds)
        self._router = Router(self._fleet, producers)
        self._loop, self._leaving = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._run_loop, name="pysupraseal", daemon=True)
        self._thread.start()
        super().__init__(HomeCondition())
        try:
            self._on_loop(self._fleet.start()).result()
        except BaseException:
            self.close(cancel=True)
            raise

    def stats(self) -> EngineStats:
        with self._lock:
            self._count_ended()
            unproved = sum(total - done for done, total in (job.progress for job in self._jobs))
            endings = self._endings.copy()
        nodes, tasks = list(self._fleet.nodes), list(self._router.tasks)
        listed = [node for node in nodes if node.out_because or not node.is_starting]
        serving = [] if self._leaving.is_set() else [n for n in nodes if n.devices_in_service]
        told = {node: stats for node in nodes if (stats := node.stats)}
        engines = [told[node] for node in serving if node in told]
        # A node's last report may be of partitions that have since been cancelled.
        on_nodes = sum(each.in_flight_bytes for node, each in told.items() if node.tasks)
        stages = Counter(task.stage for task in tasks)
        stages[Stage.QUEUED] += max(0, unproved - len(tasks))
        return EngineStats(
            uptime_seconds=time.monotonic() - self._origin,
            devices=tuple(device for node in listed for device in node.device_stats()),
            params=_params_stats(engines),
            queues={stage.value: stages[stage] for stage in STAGES_OF_A_TASK},
            completed_jobs=endings["completed"],
            failed_jobs=endings["failed"],
            cancelled_jobs=endings["cancelled"],
            retries=self._router.retries + sum(each.retries for each in told.values()),
            memory_budget=self._router.room + sum(each.memory_budget for each in engines),
            params_bytes=sum(each.params_bytes for each in engines),
            in_flight_bytes=on_nodes + sum(task.held_bytes for task in tasks),
            pool_idle_bytes=sum(each.pool_idle_bytes for each in engines),
        )

    def _device_facts(self) -> dict[str, DeviceFacts]:
        devices = (pair for node in list(self._fleet.nodes) for pair in node.devices.items())
        return {
            name: DeviceFacts(ordinal, f"{name}: {device.name}", device.memory_bytes)
            for ordinal, (name, device) in enumerate(devices)
        }

    def _free_memory(self) -> dict[str, int]:
        with self._lock:
            self._require_open("cluster")
            asked = self._on_loop(self._fleet.free_memory())
        return asked.result()

    def _queue(self, order: Order) -> None:
        self._run_job(order, partial(self._router.prove, Route(order, self._file(order))))

    def _load(self, order: Order, keep: bool, progress: Progress | None) -> None:
        size, done = order.params.file_bytes, 0

        def note(answered: int, asked: int) -> None:
            nonlocal done
            done = size * answered // asked

        loading = self._run_job(order, partial(self._fleet.preload, self._file(order), keep, note))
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
            evicting = self._on_loop(self._router.evict(path))
        return evicting.result()

    def _release(self) -> None:
        with self._releasing:
            try:
                if self._thread.is_alive():
                    self._on_loop(self._router.stop()).result()
                    self._loop.call_soon_threadsafe(self._leaving.set)
                    self._thread.join()
            finally:
                self._connection.close()

    def _run_loop(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._leaving.wait())

    def _on_loop(self, work: Coroutine[Any, Any, Result]) -> Future[Result]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def _file(self, order: Order) -> File:
        version = Version.of(order.params.path)
        with self._lock:
            return self._files(order.params.path, version)

    def _run_job(self, order: Order, work: Callable[[], Coroutine[Any, Any, None]]) -> Future[None]:
        """The work is cancelled when its job ends."""
        with self._lock:
            self._require_open("cluster")
            self._jobs.add(order.job)
            running = self._under_way[order.job] = self._on_loop(work())
        order.job.add_done_callback(self._job_ended)
        return running

    def _job_ended(self, job: Future[bytes]) -> None:
        with self._lock:
            self._count(job)
            self._under_way.pop(job).cancel()


def _params_stats(engines: list[EngineStats]) -> tuple[ParamsStats, ...]:
    """One for each of the caller's files that is open anywhere."""
    copies: defaultdict[Path, list[ParamsStats]] = defaultdict(list)
    for copy in (copy for engine in engines for copy in engine.params):
        copies[copy.path].append(copy)
    return tuple(
        ParamsStats(
            path=path,
            host_bytes=sum(copy.host_bytes for copy in found),
            kept=any(copy.kept for copy in found),
            users=sum(copy.users for copy in found),
            idle_seconds=min(copy.idle_seconds for copy in found),
        )
        for path, found in copies.items()
    )
