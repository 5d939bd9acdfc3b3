"""What the daemon proves on: an engine of its own, or a cluster."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from pysupraseal._daemon.config import Config
from pysupraseal._engine import Engine
from pysupraseal._engine.devices import make_devices
from pysupraseal._engine.executor import Executor
from pysupraseal._system.devices import DeviceId
from pysupraseal._system.host import available_memory
from pysupraseal._system.sizes import format_size
from pysupraseal.errors import ArgumentError, LibraryError, NoDeviceError

_OF_ONE_MACHINE = (
    "memory.total_budget",
    "memory.safety_margin",
    "gpus.reserved",
    "gpus.vram_limit",
    "gpus.gpu_workers_per_device",
)

log = logging.getLogger(__name__)


def make_engine(config: Config, producers: int) -> Executor:
    return _cluster(config, producers) if config.address else local_engine(config, producers)


def require_fit_for_cluster(config: Config) -> None:
    for key in _OF_ONE_MACHINE:
        if getattr(config, name := key.partition(".")[2]) != getattr(Config(), name):
            raise ArgumentError(f"{key} cannot be set with a cluster, whose nodes have their own")
    if config.devices not in ((), ("cpu",)):
        raise ArgumentError('with a cluster, gpus.devices is [] or ["cpu"]')


def _cluster(config: Config, producers: int) -> Executor:
    require_fit_for_cluster(config)
    try:
        from pysupraseal.cluster import Cluster
    except ModuleNotFoundError as error:
        raise LibraryError(str(error)) from None
    return Cluster(
        None if config.address == "local" else config.address,
        devices="cpu" if config.devices else "all",
        producers=producers,
        idle_seconds=config.eviction_min_idle,
    )


def local_engine(config: Config, producers: int) -> Engine:
    budget = config.total_budget
    if budget is None and config.safety_margin is not None:
        available = available_memory()
        if (budget := available - config.safety_margin) <= 0:
            raise ArgumentError(
                f"memory.safety_margin leaves nothing of the {format_size(available)} available"
            )
    with _naming_the_keys(config):
        return Engine(
            devices=config.devices or "all",
            reserved=config.reserved,
            memory=budget,
            workers_per_device=config.gpu_workers_per_device,
            producers=producers,
            vram_limit=config.vram_limit,
            idle_seconds=config.eviction_min_idle,
            log=sys.stderr if log.isEnabledFor(logging.INFO) else None,
        )


def config_devices(config: Config) -> list[DeviceId]:
    with _naming_the_keys(config):
        chosen = make_devices(config.devices or "all", config.reserved, 1)
    return list(dict.fromkeys(each.device_id for each in chosen))


@contextmanager
def _naming_the_keys(config: Config) -> Iterator[None]:
    try:
        yield
    except (ArgumentError, NoDeviceError) as error:
        keys = "gpus.devices and gpus.reserved" if config.reserved else "gpus.devices"
        raise type(error)(f"cannot use {keys}: {error}") from None
