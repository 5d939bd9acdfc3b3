"""One process of the Rust component. rust/filecoin/src/program has the other end."""

import fcntl
import json
import os
import select
import signal
import socket
import subprocess
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import psutil
from numpy.typing import NDArray

from pysupraseal._system.closing import Closing
from pysupraseal._system.host import private_bytes_of
from pysupraseal.errors import Error, InternalError, LibraryError

Cancelled: TypeAlias = Callable[[], bool] | None
Bytes: TypeAlias = NDArray[np.uint8]
Piece: TypeAlias = bytes | memoryview  # a view is of single bytes, and contiguous

POLL_SECONDS = 0.02  # how soon a wait notices that it is cancelled

_PROTOCOL = 4
_NAME = "pysupraseal-filecoin"
_PACKAGE = Path(__file__).resolve().parents[1]
_HOW_TO_BUILD = "run `make filecoin` in a checkout of this version, which needs Rust"
_PIPE_BYTES = 1 << 20
_YIELDING_NICENESS = 10  # to a WinningPoSt, and to the threads that feed a GPU
_NUMBER = np.dtype("<u8")


def program_path() -> Path:
    if override := os.environ.get("PYSUPRASEAL_FILECOIN"):
        if not Path(override).is_file():
            raise LibraryError(f"PYSUPRASEAL_FILECOIN names {override}, which is not a file")
        return Path(override).absolute()
    for folder in (_PACKAGE, _PACKAGE.parent / "build"):
        if (folder / _NAME).is_file():
            return folder / _NAME
    raise LibraryError(
        f"Filecoin's proofs need the program {_NAME}: {_HOW_TO_BUILD}. Then install the package "
        f"from there, or set PYSUPRASEAL_FILECOIN to the path of build/{_NAME}"
    )


def stop_if(cancelled: Cancelled) -> None:
    if cancelled and cancelled():
        raise CancelledError


class Reply(NamedTuple):
    head: dict[str, Any]
    parts: list[Bytes]


class Worker(Closing):
    """After any exception from one of its methods, it can only be closed."""

    def __init__(self, program: Path, settings: Mapping[str, str], is_urgent: bool = False) -> None:
        self.program = program
        self._input, its_input = socket.socketpair()  # since files come back over it
        try:
            # In its own group, since a terminal's Ctrl-C is for this process to act on. Not in its
            # own session, where Linux would give it an equal share whatever its niceness.
            self._process = subprocess.Popen(
                [program, "--pipe"],
                stdin=its_input.fileno(),
                stdout=subprocess.PIPE,
                bufsize=0,
                env={**os.environ, **settings},
                process_group=0,
            )
        except OSError as error:
            self._input.close()
            raise LibraryError(f"cannot start {program}: {error.strerror}") from error
        finally:
            its_input.close()
        if not is_urgent:
            with suppress(OSError):  # it has ended, which its first call reports
                os.setpriority(os.PRIO_PGRP, self._process.pid, os.nice(0) + _YIELDING_NICENESS)
        self._input.setblocking(True)  # whatever the program's default timeout is
        assert self._process.stdout
        self._output = self._process.stdout
        self._greeted = False
        self._poll = select.poll()
        self._poll.register(self._output, select.POLLIN)
        with suppress(OSError):  # a user's pipes have a quota
            fcntl.fcntl(self._output, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    @property
    def private_bytes(self) -> int:
        """Leaves out the witness that it is making, which is in shared memory."""
        with suppress(psutil.Error):
            if self._process.returncode is None:
                return private_bytes_of(psutil.Process(self._process.pid))
        return 0

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._input.close()
        self._output.close()

    def call(
        self,
        command: Mapping[str, object],
        parts: Sequence[Piece] = (),
        *,
        cancelled: Cancelled = None,
        failure: type[Error] = InternalError,
    ) -> Reply:
        """Raises `failure` if the crates refuse the command, or panic over it."""
        if not self._greeted:
            self._read_greeting(cancelled)
        message = [json.dumps(command).encode(), *parts]
        lengths = np.array([len(message), *map(len, message)], _NUMBER).tobytes()
        try:
            for piece in (lengths, *message):
                self._input.sendall(piece)
        except ConnectionError:
            raise self._death() from None
        return self.receive(cancelled, failure)

    def receive(self, cancelled: Cancelled, failure: type[Error] = InternalError) -> Reply:
        (count,) = self._read_numbers(1, cancelled)
        raw, *parts = (self._read(size, cancelled) for size in self._read_numbers(count, cancelled))
        head = json.loads(raw.tobytes())
        if "error" in head:
            raise failure(head["error"])
        if "panic" in head:
            raise failure(f"Filecoin's code could not process this: {head['panic']}")
        return Reply(head, parts)

    def take_file(self) -> int:
        """The descriptor that came with the last reply, for the caller to close."""
        descriptors = socket.recv_fds(self._input, 1, 1)[1]
        if not descriptors:
            raise InternalError(f"cannot take a file from {_NAME}: too many files are open")
        return descriptors[0]

    def _read_greeting(self, cancelled: Cancelled) -> None:
        """Compared as bytes, since another program's output would give wild lengths."""
        head = b'{"protocol":%d}' % _PROTOCOL
        expected = np.array([1, len(head)], _NUMBER).tobytes() + head
        with suppress(InternalError):
            self._greeted = self._read(len(expected), cancelled).tobytes() == expected
        if not self._greeted:
            raise LibraryError(f"{self.program} does not fit this package: {_HOW_TO_BUILD}")

    def _read_numbers(self, count: int, cancelled: Cancelled) -> list[int]:
        return list(map(int, self._read(count * _NUMBER.itemsize, cancelled).view(_NUMBER)))

    def _read(self, size: int, cancelled: Cancelled) -> Bytes:
        array, done = np.empty(size, np.uint8), 0
        while done < size:
            stop_if(cancelled)
            if self._poll.poll(POLL_SECONDS * 1000):
                if not (count := os.readv(self._output.fileno(), [array[done:].data])):
                    raise self._death()
                done += count
        return array

    def _death(self) -> InternalError:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        code = self._process.returncode
        if code is None or code >= 0:
            return InternalError(f"{_NAME} stopped answering, with exit status {code}")
        hint = ", as when memory runs out" if -code in (signal.SIGKILL, signal.SIGABRT) else ""
        return InternalError(f"{_NAME} was ended by signal {-code}{hint}")
