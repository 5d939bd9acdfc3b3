"""A parameter file in the library, with its prepared key for as long as that serves."""

import logging
import os
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pysupraseal._circuit.circuit import Circuit
from pysupraseal._circuit.prepared import prepared_path
from pysupraseal._core.params import Progress
from pysupraseal._native.handles import PreparedKeyError, Srs
from pysupraseal._system.devices import DeviceId
from pysupraseal._system.file_version import Version
from pysupraseal._system.library import library
from pysupraseal.errors import ClosedError, ParamsError

Result = TypeVar("Result")

_POLL_SECONDS = 0.1  # how soon a wait notices Ctrl-C

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Opening:
    path: Path
    device_id: DeviceId
    vram_limit: int  # 0 for the default, as in the next two
    idle_seconds: float
    host_limit: int = 0
    loads_everything: bool = True  # or else only what a circuit's witnesses need

    def open(self, circuit: Circuit | None, *, prepared: bool) -> Srs:
        place = library(), os.fsencode(self.path), self.device_id.backend, self.device_id.first
        limits = self.vram_limit, self.idle_seconds, self.host_limit
        if circuit is None or (self.loads_everything and not prepared):
            return Srs(*place, *limits, None, None)
        key = os.fsencode(prepared_path(self.path)) if prepared else None
        with circuit._reading():
            return Srs(*place, *limits, circuit._owner(), key)


class Bases:
    """Opens the file again when a prepared key appears beside it, or turns out to be bad."""

    def __init__(self, opening: Opening, circuit: Circuit | None) -> None:
        self._opening, self._lock = opening, threading.Lock()
        self._version = Version.of(opening.path).as_loaded()
        self._tried = self._new_key(None) if circuit else None
        self._is_closed = False
        self._srs = self._open(circuit, prepared=self._tried is not None)

    def close(self) -> None:
        """Takes no lock, since a forked child may have got that one locked."""
        self._is_closed = True
        self._srs.close()

    def use(self, circuit: Circuit | None, call: Callable[[Srs], Result]) -> Result:
        """`call` may run more than once."""
        with self._lock:
            if circuit and (key := self._new_key(self._tried)) and self._is_unchanged():
                self._replace(self._open(circuit, prepared=True))
                self._tried = key
        while True:
            with self._lock:
                srs = self._srs
            try:
                return call(srs)
            except (PreparedKeyError, ClosedError) as error:
                with self._lock:
                    if srs is not self._srs:
                        continue
                    if isinstance(error, ClosedError):
                        raise
                    if self._is_closed:
                        raise ClosedError("the prover is closed") from None
                    if not self._is_unchanged():
                        raise ParamsError(f"{self._opening.path} has changed") from error
                    _report(error)
                    self._replace(self._open(circuit, prepared=False))

    def wait_until_loaded(self, circuit: Circuit | None, progress: Progress | None) -> None:
        self.use(circuit, lambda srs: _wait_for_load(srs, progress))

    def _is_unchanged(self) -> bool:
        """Else another opening would bring other parameters."""
        with suppress(ParamsError):
            return (
                not self._is_closed and Version.of(self._opening.path).as_loaded() == self._version
            )
        return False

    def _new_key(self, tried: Version | None) -> Version | None:
        with suppress(OSError):
            found = Version.of_status(prepared_path(self._opening.path).stat()).as_loaded()
            return None if found == tried else found
        return None

    def _open(self, circuit: Circuit | None, *, prepared: bool) -> Srs:
        try:
            return self._opening.open(circuit, prepared=prepared)
        except PreparedKeyError as error:
            _report(error)
            return self._opening.open(circuit, prepared=False)

    def _replace(self, srs: Srs) -> None:
        self._srs.close()
        self._srs = srs
        if self._is_closed:
            srs.close()


def fault_of_prepared_key(
    params_path: Path, circuit: Circuit, device_id: DeviceId | None = None, vram_limit: int = 0
) -> str | None:
    """Why the key would be set aside. Only with a device are its points read too."""
    # A limit of one byte refuses the load, which nobody then waits for.
    place = (device_id, vram_limit) if device_id else (DeviceId("cpu"), 1)
    try:
        srs = Opening(params_path, *place, 0, host_limit=1).open(circuit, prepared=True)
        with closing(srs):
            if device_id:
                _wait_for_load(srs, None)
    except PreparedKeyError as error:
        return str(error)
    return None


def _wait_for_load(srs: Srs, progress: Progress | None) -> None:
    done = False
    while not done:
        loaded, total, done = srs.wait_for_load(_POLL_SECONDS)
        if progress:
            progress(loaded, total)


def _report(error: Exception) -> None:
    log.warning("%s. It is set aside, and proofs are slower until it is prepared again", error)
