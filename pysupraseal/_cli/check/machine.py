"""The rows that concern every kind."""

import os
from collections import Counter
from collections.abc import Generator
from contextlib import ExitStack
from pathlib import Path

from pysupraseal._cli.check.circuit import Case
from pysupraseal._cli.check.finding import Finding, Verdict, found
from pysupraseal._cli.output import Activity
from pysupraseal._daemon import room
from pysupraseal._daemon.config import Config
from pysupraseal._daemon.engines import config_devices, local_engine, require_fit_for_cluster
from pysupraseal._daemon.folder import daemons_folder
from pysupraseal._engine import Engine
from pysupraseal._synthetic import SHAPES
from pysupraseal._system.address import SocketFile
from pysupraseal._system.devices import DeviceId, describe
from pysupraseal._system.free_memory import free_memory
from pysupraseal._system.host import available_memory
from pysupraseal._system.sizes import format_size
from pysupraseal._tools.bench.room import estimate_params_bytes
from pysupraseal._tools.selftest import check_small_circuit
from pysupraseal.errors import ArgumentError, Error, WriteError
from pysupraseal.filecoin import Kind, Parameters
from pysupraseal.filecoin._worker import program_path

_CONTEXTS_BYTES = 2 << 30  # what the driver, a display and this command may take of a card


def settings(config: Config, path: Path) -> Finding:
    text = str(path) if path.exists() else f"the defaults, since there is no {path}"
    if config.ignored_keys:
        text += f", where these have no meaning: {', '.join(config.ignored_keys)}"
    return Finding(text, Verdict.WARNING if config.ignored_keys else Verdict.OK, subject="Settings")


def listening(config: Config) -> Finding:
    """It opens nothing, since a daemon may be running."""
    from pysupraseal._daemon.listening import credentials_of

    text = f"{config.listen}{', with TLS' if credentials_of(config) else ''}"
    if isinstance(config.listen, SocketFile) and not room.is_writable(config.listen.path.parent):
        # Not a failure: the systemd unit makes the default one.
        advice = "make that folder for this user, or change daemon.listen"
        return Finding(f"{text} cannot be made: {advice}", Verdict.WARNING)
    return Finding(text)


def failed_requests(config: Config) -> Finding:
    assert config.failed_requests
    if not room.is_writable(config.failed_requests):
        raise ArgumentError(
            f"daemon.failed_requests is {config.failed_requests}, no writable folder"
        )
    return Finding(f"up to {format_size(config.failed_requests_limit)} in {config.failed_requests}")


def program() -> Finding:
    Parameters(Kind.POREP, "2KiB").params_path  # noqa: B018, as only the program knows it
    return Finding(str(program_path()))


def folder(config: Config) -> Finding:
    path, setting = daemons_folder(config)
    return Finding(f"{path}; {setting} changes it", facts={"path": str(path)})


def devices(
    config: Config, stack: ExitStack, shown: Activity
) -> Generator[Finding, None, Engine | None]:
    """Returns the engine that the daemon would have."""
    try:
        if config.address:
            require_fit_for_cluster(config)
            text = "they are the cluster's: run this on each machine, without cluster.address"
            yield Finding(text, Verdict.WARNING, subject="Devices")
            return None
        engine = stack.enter_context(local_engine(config, 1))
    except Error as error:
        yield Finding(str(error), Verdict.FAILED, subject="Devices")
        return None
    for device_id in config_devices(config):
        shown.step(f"Proving on {device_id}")
        yield found(f"Device {device_id}", _device, device_id, config)
    yield found("Budget", _budget, engine, config)
    return engine


def disk(cases: list[Case]) -> Finding:
    """Whether there is room for what is still to be fetched and recorded."""
    needed: Counter[Path] = Counter({cases[0].files.folder: 0})
    for case in cases:
        files, aux_count = case.files, case.params.aux_count if case.params else 0
        if files.sector_size >= 32 << 30 and not case.params:  # the smaller ones take little
            shape = SHAPES["snap" if files.kind is Kind.SNAP_DEALS else files.kind]
            aux_count = shape.aux
            if not os.path.lexists(files.params_path):
                needed[files.folder] += estimate_params_bytes(shape)
        if aux_count and not case.circuit:
            needed[room.recording_folder(files)] += room.recording_bytes(files.kind, aux_count)
    free = {path: room.free_disk_bytes(path) for path in needed}
    text = "; ".join(
        f"{path} has {format_size(free[path])} free"
        + (f", and what is missing takes about {format_size(size)}" if size else "")
        for path, size in needed.items()
    )
    if any(size > free[path] for path, size in needed.items()):
        raise WriteError(f"{text}: make room, or set {cases[0].folder.setting} to another disk")
    return Finding(text)


def _device(device_id: DeviceId, config: Config) -> Finding:
    device = describe(device_id)
    free = free_memory(device)
    text = f"{device.name}, {format_size(device.memory_bytes)}"
    if free:  # or else the driver will not say
        text += f", {format_size(free)} free"
    is_shared = device.uuid and 0 < free < device.memory_bytes - _CONTEXTS_BYTES
    if is_shared and free < _CONTEXTS_BYTES:
        return Finding(f"{text}: another program fills it, so it was not tried", Verdict.WARNING)
    check_small_circuit(device_id)
    text += "; its proof of a small circuit verifies"
    if is_shared and not room.vram_setting(config):
        advice = "Unless it is the daemon that uses this card, set gpus.vram_limit"
        return Finding(f"{text}. {advice}", Verdict.WARNING)
    return Finding(text)


def _budget(engine: Engine, config: Config) -> Finding:
    budget, available = engine.stats().memory_budget, available_memory()
    text = f"{format_size(budget)}, and {format_size(available)} is available now."
    is_over = config.total_budget is not None and budget > available
    verdict = Verdict.WARNING if is_over else Verdict.OK
    return Finding(f"{text} {room.budget_setting(config)}", verdict, {"budget_bytes": budget})
