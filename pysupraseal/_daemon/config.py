"""cuzk's TOML file."""

import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pysupraseal._system.address import HostPort, SocketFile, parse_address, parse_host_port
from pysupraseal._system.files import as_path, reading
from pysupraseal._system.sizes import parse_size
from pysupraseal.errors import ArgumentError

DEFAULT_FILE = Path("/data/zk/cuzk.toml")
LOG_LEVELS = {
    "trace": 10,
    "debug": 10,
    "info": 20,
    "warn": 30,
    "warning": 30,
    "error": 40,
    "off": 50,
}

_DEFAULT_SOCKET = SocketFile(Path("/run/curio/cuzk.sock"))
_MOST_FILE_BYTES = 1 << 20

Value = TypeVar("Value")


@dataclass(frozen=True, kw_only=True)
class Config:
    """Each field is named after its key. None leaves the choice to the daemon."""

    listen: SocketFile | HostPort = _DEFAULT_SOCKET
    status_listen: HostPort | None = None
    max_jobs_per_kind: int = 64
    failed_requests: Path | None = None
    failed_requests_limit: int = 1 << 30
    certificate: Path | None = None
    private_key: Path | None = None
    client_ca: Path | None = None
    param_cache: Path | None = None
    total_budget: int | None = None
    safety_margin: int | None = None
    eviction_min_idle: int = 300
    devices: tuple[int | str, ...] = ()
    reserved: tuple[int | str, ...] = ()
    vram_limit: int | None = None
    gpu_workers_per_device: int = 2
    address: str | None = None  # of the cluster
    max_parallel_synthesis: int | None = None
    level: int = LOG_LEVELS["info"]

    ignored_keys: tuple[str, ...] = ()


def _bad(key: str, value: object, wanted: str) -> ArgumentError:
    return ArgumentError(f"{key} is {value!r:.200}; give {wanted}")


def _text(parse: Callable[[str, str], Value]) -> Callable[[str, object], Value]:
    def read(key: str, value: object) -> Value:
        if not isinstance(value, str):
            raise _bad(key, value, "text in quotes")
        return parse(key, value.strip())

    return read


def _unless(unset: object, read: Callable[[str, Any], Value]) -> Callable[[str, Any], Value | None]:
    return lambda key, value: None if repr(value) == repr(unset) else read(key, value)


def _path(key: str, text: str) -> Path:
    if not text or "\0" in text:
        raise _bad(key, text, "a path")
    return Path(text).absolute()


def _count(key: str, value: object) -> int:
    if not (type(value) is int and 1 <= value <= 1024):
        raise _bad(key, value, "a whole number from 1 to 1024")
    return value


def _size(key: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int | str):
        raise _bad(key, value, 'a size such as "9.5GiB"')
    return parse_size(key, value)


def _size_or_zero(key: str, value: object) -> int:
    return 0 if re.fullmatch(r"0 ?([KMGT]i?B)?", str(value)) else _size(key, value)


def _seconds(key: str, value: object) -> int:
    if not (match := re.fullmatch(r"([0-9]{1,9}) ?([smh]?)", str(value).strip())):
        raise _bad(key, value, 'a duration such as "90s" or "5m"')
    return int(match[1]) * {"m": 60, "h": 3600}.get(match[2], 1)


def _devices(key: str, value: object) -> tuple[int | str, ...]:
    def is_device(each: object) -> bool:
        return isinstance(each, int | str) and bool(
            re.fullmatch(r"(cuda:)?[0-9]{1,9}|cpu|GPU-[0-9A-Fa-f-]+", str(each))
        )

    if not (isinstance(value, list) and len(value) <= 64 and all(map(is_device, value))):
        raise _bad(key, value, 'a list of indices or UUIDs of GPUs, or ["cpu"]')
    return tuple(int(each) if str(each).isdigit() else each for each in value)


def parse_level(key: str, text: str) -> int:
    """cuzk takes a filter such as "info,cuzk_core=debug". Its targets name nothing here."""
    directives = [each.strip().lower().rpartition("=") for each in text.split(",") if each.strip()]
    if not directives or any(level not in LOG_LEVELS for _, _, level in directives):
        raise _bad(key, text, "debug, info, warn or error")
    general = [level for target, _, level in directives if not target]
    return LOG_LEVELS[general[-1] if general else "info"]


def _workers(key: str, value: object) -> int:
    return 1 if repr(value) == "0" else _count(key, value)


def parse_cluster(key: str, text: str) -> str:
    return text if text in ("auto", "local") else str(parse_host_port(key, text))


_READERS: dict[str, Callable[[str, object], object]] = {
    "daemon.listen": _text(parse_address),
    "daemon.status_listen": _unless("", _text(parse_host_port)),
    "daemon.max_jobs_per_kind": _count,
    "daemon.failed_requests": _unless("", _text(_path)),
    "daemon.failed_requests_limit": _size,
    "tls.certificate": _text(_path),
    "tls.private_key": _text(_path),
    "tls.client_ca": _text(_path),
    "srs.param_cache": _text(_path),
    "memory.total_budget": _unless("auto", _size),
    "memory.safety_margin": _size_or_zero,
    "memory.eviction_min_idle": _seconds,
    "gpus.devices": _devices,
    "gpus.reserved": _devices,
    "gpus.vram_limit": _size,
    "gpus.gpu_workers_per_device": _workers,
    "cluster.address": _unless("", _text(parse_cluster)),
    "pipeline.max_parallel_synthesis": _unless(0, _count),
    "logging.level": _text(parse_level),
}


def _entries(document: dict[str, Any]) -> Iterator[tuple[str, object]]:
    for table, entries in document.items():
        if isinstance(entries, dict):
            yield from ((f"{table}.{key}", value) for key, value in entries.items())
        elif any(key.startswith(f"{table}.") for key in _READERS):
            raise _bad(table, entries, f"a table, as in [{table}]")
        else:
            yield table, entries


def _parse(raw: bytes) -> Config:
    if len(raw) > _MOST_FILE_BYTES:
        raise ArgumentError("it is over the limit of 1 MiB")
    try:
        document = tomllib.loads(raw.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise ArgumentError(f"it is not TOML in UTF-8: {error}") from None
    entries = dict(_entries(document))
    # A misspelt key of these would leave the daemon open to anyone, with only a warning.
    if unknown := [key for key in entries if key.startswith("tls.") and key not in _READERS]:
        raise ArgumentError(f"{unknown[0]} is not certificate, private_key or client_ca")
    if any(key.startswith("tls.") for key in entries):
        for needed in ("tls.certificate", "tls.private_key"):
            if needed not in entries:
                raise ArgumentError(f"{needed} is missing")
    known: dict[str, Any] = {
        key.partition(".")[2]: _READERS[key](key, value)
        for key, value in entries.items()
        if key in _READERS
    }
    return Config(**known, ignored_keys=tuple(key for key in entries if key not in _READERS))


def read_config(path: Path | None) -> Config:
    """Only the default file may be missing."""
    if path is None and not DEFAULT_FILE.exists():
        return Config()
    path = as_path(path or DEFAULT_FILE)
    with reading(path, ArgumentError) as file:
        raw = file.read(_MOST_FILE_BYTES + 1)
    try:
        return _parse(raw)
    except (ValueError, RecursionError) as error:  # a huge number, or keys nested too deep
        raise ArgumentError(f"{path}: {error}") from None
