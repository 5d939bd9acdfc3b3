"""The daemon's life: start, warm up, serve, drain."""

import asyncio
import logging
import os
import signal
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, NamedTuple

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection, reflection_pb2

from pysupraseal._daemon.config import Config
from pysupraseal._daemon.engines import make_engine
from pysupraseal._daemon.jobs import Jobs
from pysupraseal._daemon.listening import bind, warn_of_exposure
from pysupraseal._daemon.memory import Memory, return_large_blocks_when_freed
from pysupraseal._daemon.metrics import Metrics
from pysupraseal._daemon.proving import Proving
from pysupraseal._daemon.schema import POOL, SERVICE, SIZE_LIMITS
from pysupraseal._daemon.service import Service
from pysupraseal._daemon.status import Status
from pysupraseal._daemon.web import serving_pages
from pysupraseal._system.address import HostPort, SocketFile
from pysupraseal._system.host import processor_count
from pysupraseal._system.sizes import format_size
from pysupraseal.errors import ArgumentError
from pysupraseal.filecoin._parameters import parameter_folder

_CUZK_FOLDER = Path("/data/zk/params")
_REPLY_SECONDS = 5  # for the last replies to leave
_WATCH_SECONDS = 0.25
_TEND_SECONDS = 1

log = logging.getLogger(__name__)


class Running(NamedTuple):
    service: Service
    address: SocketFile | HostPort
    pages: HostPort | None


def serve(config: Config) -> None:
    """Returns after a signal to stop, once the jobs have ended."""
    return_large_blocks_when_freed()
    asyncio.run(_serve(config))


async def _serve(config: Config) -> None:
    signals: asyncio.Queue[None] = asyncio.Queue()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, signals.put_nowait, None)

    async def until_signal(work: Coroutine[Any, Any, object]) -> bool:
        """Whether the work came to its end."""
        task, interruption = asyncio.create_task(work), asyncio.create_task(signals.get())
        await asyncio.wait([task, interruption], return_when=asyncio.FIRST_COMPLETED)
        interruption.cancel()
        if task.cancel():
            await asyncio.wait([task])
            return False
        task.result()
        return interruption.cancelling() > 0

    async with AsyncExitStack() as stack:
        started: list[Running] = []

        async def start() -> None:
            started.append(await stack.enter_async_context(running(config)))

        if await until_signal(start()):
            await signals.get()
            jobs = started[0].service.jobs
            log.info("draining %d jobs; a second signal cancels them", len(jobs.live))
            await until_signal(jobs.drain())
    log.info("stopped")


@asynccontextmanager
async def running(config: Config) -> AsyncIterator[Running]:
    """Leaving cancels the jobs that are left."""
    if config.ignored_keys:
        log.warning("these keys have no meaning here: %s", ", ".join(config.ignored_keys))
    warn_of_exposure(config)
    # With the port shared, a second daemon would start and take half of the requests.
    server = grpc.aio.server(options=[*SIZE_LIMITS, ("grpc.so_reuseport", 0)])
    async with AsyncExitStack() as stack:
        producers = min(config.max_parallel_synthesis or 1024, processor_count())
        engine = make_engine(config, producers)
        stack.callback(engine.close, cancel=True)
        proving = Proving(engine, _folder(config), producers)
        jobs = Jobs(proving.prove, config.max_jobs_per_kind, Memory(engine))
        status = Status(proving, jobs, config.eviction_min_idle)
        metrics = Metrics(proving, jobs, config.gpu_workers_per_device)
        service, pages = Service(proving, jobs, status, metrics), None
        server.add_generic_rpc_handlers([service.handler()])
        checks = _add_health_and_reflection(server)

        stack.push_async_callback(server.stop, _REPLY_SECONDS)
        stack.callback(jobs.cancel_all)
        address = bind(server, config)
        if config.status_listen:
            pages = stack.enter_context(serving_pages(config.status_listen, service))
            log.info("/status and /metrics are at http://%s", pages)
        await proving.warm_winning_posts()
        stack.callback(asyncio.create_task(_watch(service, checks)).cancel)
        stack.callback(asyncio.create_task(_tend(jobs.memory)).cancel)
        await server.start()
        devices = ", ".join(each.device for each in proving.engine.stats().devices)
        budget = format_size(proving.engine.stats().memory_budget)
        log.info("ready on %s with %s and a budget of %s", address, devices, budget)
        yield Running(service, address, pages)


def _folder(config: Config) -> Path:
    if config.param_cache is None:
        is_cuzks = not os.environ.get("FIL_PROOFS_PARAMETER_CACHE") and _CUZK_FOLDER.is_dir()
        return parameter_folder(_CUZK_FOLDER if is_cuzks else None)
    if not os.path.isdir(config.param_cache):  # noqa: PTH112, as Path.is_dir can raise
        raise ArgumentError(f"srs.param_cache is {config.param_cache}, which is not a folder")
    return config.param_cache


def _add_health_and_reflection(server: grpc.aio.Server) -> Any:
    checks = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    for module in (health_pb2, reflection_pb2):
        POOL.AddSerializedFile(module.DESCRIPTOR.serialized_pb)
    names = [SERVICE.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME]
    reflection.enable_server_reflection(names, server, POOL)
    return checks


async def _tend(memory: Memory) -> None:
    while True:
        await memory.tend()
        await asyncio.sleep(_TEND_SECONDS)


async def _watch(service: Service, checks: Any) -> None:
    """Keeps gRPC's health in step with the devices, and lets results expire on an idle daemon."""
    told, out = None, set()
    while True:
        service.jobs.forget_old()
        devices = service.proving.engine.stats().devices
        for each in devices:
            if each.out_because and each.device not in out:
                log.error("%s is out: %s", each.device, each.out_because)
        out = {each.device for each in devices if each.out_because}
        is_able = any(not (each.out_because or each.reserved) for each in devices)
        state = "SERVING" if is_able and not service.jobs.is_draining else "NOT_SERVING"
        if state != told:
            for name in ("", SERVICE.full_name):
                await checks.set(name, state)
            told = state
        await asyncio.sleep(_WATCH_SECONDS)
