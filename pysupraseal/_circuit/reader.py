"""Reads parts of a binary file, and allocates for none that the file does not hold."""

import os
import stat
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pysupraseal._core.params import Progress
from pysupraseal._native.mapping import Mapping
from pysupraseal._system.files import AnyPath, reading
from pysupraseal.errors import Error, OutOfMemoryError


class Reader:
    def __init__(self, descriptor: int, failure: type[Error], progress: Progress | None) -> None:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise failure("it must be a regular file, not a pipe or a device")
        self.descriptor, self._progress, self._done = descriptor, progress, 0
        self.size, self.failure = status.st_size, failure

    def begins_with(self, magic: bytes) -> bool:
        return os.pread(self.descriptor, len(magic), 0) == magic

    def require(self, end: int, what: str) -> None:
        if end > self.size:
            raise self.failure(f"the file ends within {what}, after {self.size} bytes of {end}")

    def require_end(self, end: int) -> None:
        if end < self.size:
            raise self.failure(f"the file should end after {end} bytes, and has {self.size}")

    def array(self, offset: int, dtype: DTypeLike, count: int, what: str) -> NDArray[Any]:
        size = count * np.dtype(dtype).itemsize
        self.require(offset + size, what)
        raw, done = np.empty(size, np.uint8), 0
        while done < size:
            try:
                got = os.preadv(self.descriptor, [raw[done:].data], offset + done)
            except OSError as error:
                raise self.failure(f"cannot read {what}: {error.strerror}") from error
            if not got:
                raise self.failure("the file was cut short while it was being read")
            done += got
        self.advance(size)
        return np.frombuffer(raw, dtype)

    def unpack(self, offset: int, layout: struct.Struct, what: str) -> tuple[Any, ...]:
        return layout.unpack(self.array(offset, np.uint8, layout.size, what).data)

    @cached_property
    def mapping(self) -> Mapping:
        """The whole file. It stays mapped while any view of it lives."""
        return Mapping(self.descriptor, self.size)

    def advance(self, size: int) -> None:
        self._done = min(self._done + size, self.size)
        if self._progress:
            self._progress(self._done, self.size)


@contextmanager
def opened(
    path: AnyPath, failure: type[Error], progress: Progress | None = None
) -> Iterator[Reader]:
    """Puts the path in front of each `failure`."""
    with reading(path, failure) as file:
        try:
            reader = Reader(file.fileno(), failure, progress)
            yield reader
            reader.advance(reader.size)
        except failure as error:
            raise failure(f"{path}: {error}") from None
        except MemoryError as error:
            raise OutOfMemoryError(f"cannot hold {path} in memory: {error}") from error
