"""The daemon's life: start, warm up, serve, drain."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any, NamedTuple

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection, reflection_pb2

from pysupraseal._daemon.circuits import Circuits
from pysupraseal._daemon.config import Config
from pysupraseal._daemon.engines import make_engine
from pysupraseal._daemon.failed_requests import FailedRequests
from pysupraseal._daemon.folder import daemons_folder
from pysupraseal._daemon.health import Health
from pysupraseal._daemon.jobs import Jobs
from pysupraseal._daemon.listening import bind, warn_of_exposure
from pysupraseal._daemon.lookout import Lookout
from pysupraseal._daemon.memory import Memory, return_large_blocks_when_freed
from pysupraseal._daemon.metrics import Metrics
from pysupraseal._daemon.proving import Proving
from pysupraseal._daemon.readiness import Readiness
from pysupraseal._daemon.schema import POOL, SERVICE, SIZE_LIMITS
from pysupraseal._daemon.service import Service
from pysupraseal._daemon.status import Status
from pysupraseal._daemon.web import serving_pages
from pysupraseal._engine.executor import Executor
from pysupraseal._system.address import HostPort, SocketFile
from pysupraseal._system.host import processor_count
from pysupraseal._system.sizes import format_size
from pysupraseal.errors import DeviceError

LAST_SECONDS = 30  # of a daemon without a device

_REPLY_SECONDS = 5  # for the last replies to leave
_TEND_SECONDS = 1

log = logging.getLogger(__name__)


class Running(NamedTuple):
    service: Service
    address: SocketFile | HostPort
    pages: HostPort | None
    loss: asyncio.Task[DeviceError]  # ends with the last device


def serve(config: Config) -> None:
    """Returns after a signal to stop, once the jobs have ended. Raises once no device is left."""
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
            jobs, loss = started[0].service.jobs, started[0].loss
            if await until_signal(asyncio.wait([loss])):
                await _give_up(jobs, loss.result())
            log.info("draining %d jobs; a second signal cancels them", len(jobs.live))
            await until_signal(jobs.drain())
    log.info("stopped")


async def _give_up(jobs: Jobs, error: DeviceError) -> None:
    # Freeing a lost card's memory may never return. Nothing handles this signal, so it kills.
    signal.alarm(LAST_SECONDS)
    with suppress(TimeoutError):
        async with asyncio.timeout(_REPLY_SECONDS):
            await jobs.drain()  # the engine fails them, with the cause
    raise error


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
        service = _service(engine, config, producers)
        proving, jobs, pages = service.proving, service.jobs, None
        server.add_generic_rpc_handlers([service.handler()])
        checks = Health(engine, service.status, _add_health_and_reflection(server))

        stack.push_async_callback(server.stop, _REPLY_SECONDS)
        stack.callback(jobs.cancel_all)
        address = bind(server, config)
        lookout = Lookout(proving.circuits, proving.readiness, config)
        stack.callback(lookout.stop)
        await lookout.look()
        if config.status_listen:
            pages = stack.enter_context(serving_pages(config.status_listen, service))
            log.info("/status and /metrics are at http://%s", pages)
        for work in (lookout.keep_looking(), service.status.surveyor.keep_fresh(), _tend(jobs)):
            stack.callback(asyncio.create_task(work).cancel)
        await checks.settle()
        await server.start()
        stats = engine.stats()
        devices = ", ".join(each.device for each in stats.devices)
        place = f"{address} with {devices} and a budget of {format_size(stats.memory_budget)}"
        stack.callback((loss := asyncio.create_task(checks.watch(place))).cancel)
        yield Running(service, address, pages, loss)


def _service(engine: Executor, config: Config, producers: int) -> Service:
    folder = daemons_folder(config)
    log.info("the parameters are in %s; %s changes that", folder.path, folder.setting)
    readiness = Readiness(folder)
    circuits = Circuits(engine, folder, readiness.note_recording)
    proving, failed = Proving(circuits, readiness, config, producers), None
    if config.failed_requests:
        failed = FailedRequests(config.failed_requests, config.failed_requests_limit)
    jobs = Jobs(proving.prove, config.max_jobs_per_kind, Memory(engine), failed)
    status = Status(proving, jobs, config.eviction_min_idle)
    metrics = Metrics(proving, jobs, status, config.gpu_workers_per_device)
    return Service(proving, jobs, status, metrics)


def _add_health_and_reflection(server: grpc.aio.Server) -> Any:
    checks = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    for module in (health_pb2, reflection_pb2):
        POOL.AddSerializedFile(module.DESCRIPTOR.serialized_pb)
    names = [SERVICE.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME]
    reflection.enable_server_reflection(names, server, POOL)
    return checks


async def _tend(jobs: Jobs) -> None:
    while True:
        jobs.forget_old()  # on an idle daemon too
        await jobs.memory.tend()
        await asyncio.sleep(_TEND_SECONDS)
