"""Where to listen or connect: a Unix socket, or a host and a port."""

import ipaddress
import os
import re
from dataclasses import dataclass
from pathlib import Path

from pysupraseal.errors import ArgumentError

_MOST_SOCKET_PATH_BYTES = 107
_HOST_AND_PORT = re.compile(r"(?:\[([0-9A-Fa-f:.]{2,45})\]|([A-Za-z0-9.-]{1,253})):([0-9]{1,5})")


@dataclass(frozen=True)
class SocketFile:
    path: Path

    def __str__(self) -> str:
        return f"unix://{self.path}"


@dataclass(frozen=True)
class HostPort:
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"


def parse_host_port(name: str, text: str) -> HostPort:
    match = _HOST_AND_PORT.fullmatch(text)
    if not match or int(match[3]) >= 1 << 16:
        raise ArgumentError(f"{name} is {text!r}; give a host and a port, such as 127.0.0.1:9820")
    return HostPort(match[1] or match[2], int(match[3]))


def parse_address(name: str, text: str) -> SocketFile | HostPort:
    if not text.startswith(("unix:", "/")):
        return parse_host_port(name, text)
    path = Path(text.removeprefix("unix:").removeprefix("//")).absolute()
    # gRPC reads the address as a URI, and would open another file than the one that we check.
    if not str(path).isprintable() or set("%?#") & set(str(path)):
        raise ArgumentError(f"{name} is {text!r}; give a path without %, ?, # or control codes")
    if len(os.fsencode(path)) > _MOST_SOCKET_PATH_BYTES:
        raise ArgumentError(f"{name} is too long: a socket's path has at most 107 bytes")
    return SocketFile(path)
