"""This process's one connection to Ray, which its Clusters share."""

import logging
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import ray
from ray._private import ray_constants

from pysupraseal._system.address import parse_host_port
from pysupraseal._system.closing import Closing
from pysupraseal.cluster._background import on_own_thread
from pysupraseal.cluster._local_node import LocalNode
from pysupraseal.errors import ArgumentError, ClosedError, NoDeviceError

Result = TypeVar("Result")

SHUT_DOWN = "Ray was shut down"

_PATIENCE_SECONDS = 10

_lock = threading.Lock()
_users: set["Connection"] = set()
_owned = ExitStack()  # what was started here, as opposed to by the program


class Connection(Closing):
    """The last one to close undoes what the first one started."""

    def __init__(self, address: str | None) -> None:
        if not isinstance(address, str | None):
            raise ArgumentError(f"address must be text, not {type(address).__name__}")
        self._calls, self._calls_changed = 0, threading.Condition()
        with _lock:
            if ray.is_initialized():
                _require_connected_to(address)
            else:
                _users.clear()
                _owned.close()
                _owned.enter_context(_connected(address))
            self._worker = _current_worker()
            self.node_id = self._worker[0]
            _users.add(self)

    @property
    def is_open(self) -> bool:
        return self in _users and bool(ray.is_initialized()) and _current_worker() == self._worker

    def run(self, call: Callable[[], Result]) -> Result:
        """Without a connection, most of Ray's calls would start a Ray that is open to all."""
        with self._calls_changed:
            if not self.is_open:
                raise ClosedError(SHUT_DOWN)
            self._calls += 1
        try:
            return call()
        finally:
            with self._calls_changed:
                self._calls -= 1
                self._calls_changed.notify_all()

    async def ask(self, call: Callable[[], Result]) -> Result:
        """For calls that wait for the head node."""
        return await on_own_thread(lambda: self.run(call))

    def close(self) -> None:
        with _lock, self._calls_changed:
            _users.discard(self)
            self._calls_changed.wait_for(lambda: not self._calls, _PATIENCE_SECONDS)
            if not _users:
                _owned.close()


def _current_worker() -> tuple[str, str]:
    context = ray.get_runtime_context()
    return context.get_node_id(), context.get_job_id()


def _require_connected_to(address: str | None) -> None:
    if address in (None, "auto"):
        return
    current = ray.get_runtime_context().gcs_address
    if address != current:
        raise ArgumentError(
            f"address is {address!r}, and this process is connected to the Ray at {current}; "
            "leave the address out to use that one"
        )


@contextmanager
def _connected(address: str | None) -> Iterator[None]:
    with ExitStack() as stack:
        if address is None:
            address = stack.enter_context(LocalNode()).address
        elif address != "auto":
            _require_listener(address)
        try:
            join(address)
        except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
            ray.shutdown()
            cause = f"{error}: {error.__cause__}" if error.__cause__ else error
            raise NoDeviceError(f"cannot join the Ray at {address}: {cause}") from None
        worker = _current_worker()
        try:
            yield
        finally:
            if ray.is_initialized() and _current_worker() == worker:
                ray.shutdown()


def _require_listener(address: str) -> None:
    """Ray would try for minutes."""
    where = parse_host_port("address", address)
    try:
        socket.create_connection((where.host, where.port), _PATIENCE_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise NoDeviceError(f"no Ray answers at {address}: {error}") from None


def join(address: str) -> None:
    """As `ray.init`, but it takes a loopback address as given, and leaves SIGTERM alone."""
    overrides = {"ENABLE_RAY_CLUSTER": False, "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": True}
    usual = {name: getattr(ray_constants, name, None) for name in overrides}
    handler = signal.getsignal(signal.SIGTERM)
    vars(ray_constants).update(overrides)
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    finally:
        vars(ray_constants).update(usual)
        if handler is not None and signal.getsignal(signal.SIGTERM) is not handler:
            signal.signal(signal.SIGTERM, handler)
