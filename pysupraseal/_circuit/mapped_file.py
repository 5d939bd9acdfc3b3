"""The compact file behind a mapped circuit, which another program may cut short or write over."""

import os
import threading
import weakref
from contextlib import suppress

from pysupraseal._circuit.compact import HEADER_BYTES, read_compact
from pysupraseal._circuit.reader import Reader
from pysupraseal._system.files import AnyPath
from pysupraseal.errors import CircuitError


class MappedFile:
    """Users ask here before they read the mapping, and again before they trust what they read."""

    def __init__(self, path: AnyPath, reader: Reader) -> None:
        self._path, self._descriptor = path, os.dup(reader.descriptor)
        weakref.finalize(self, os.close, self._descriptor).atexit = False
        self._seen, self._header = self._stamp(), self._read_header()
        self._mapping, self._checking = reader.mapping, threading.Lock()

    def require_intact(self) -> None:
        """One fstat, unless the file's size or time has changed."""
        with suppress(OSError, CircuitError):
            if not self._mapping.is_lost and (self._stamp() == self._seen or self._is_as_loaded()):
                return
        raise CircuitError(
            f"{self._path} was cut short or written over after it was loaded, or cannot be read"
        )

    def _is_as_loaded(self) -> bool:
        """One that was only touched is as good as before. The header's checksums cover it all."""
        with self._checking:
            if (stamp := self._stamp()) != self._seen:
                if self._read_header() != self._header:
                    return False
                read_compact(Reader(self._descriptor, CircuitError, None))
                self._seen = stamp
            return True

    def _stamp(self) -> tuple[int, int]:
        status = os.fstat(self._descriptor)
        return status.st_size, status.st_mtime_ns

    def _read_header(self) -> bytes:
        return os.pread(self._descriptor, HEADER_BYTES, 0)
