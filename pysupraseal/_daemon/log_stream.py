"""A stderr that never holds up the daemon, whatever its reader does."""

import io
import os
import select
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr

MOST_WAITING_CHARACTERS = 1 << 20
_LAST_LINES_SECONDS = 2


class LogStream(io.TextIOBase):
    """Writes on a thread of its own, and drops the lines that it has no room for.

    It writes to the descriptor, since at exit Python waits for the lock of its own stderr.
    """

    def __init__(self, descriptor: int) -> None:
        self.dropped_lines = 0
        self._descriptor, self._changed = descriptor, threading.Condition()
        self._texts: deque[str] = deque()
        self._characters = self._untold_lines = 0
        threading.Thread(target=self._serve, name="pysupraseal", daemon=True).start()

    def fileno(self) -> int:
        """For faulthandler and child processes."""
        return self._descriptor

    def write(self, text: str) -> int:
        with self._changed:
            # Once full it stays so until it has caught up, so that the log has one marked gap.
            is_full = self._characters + len(text) > MOST_WAITING_CHARACTERS
            if self._untold_lines or (is_full and self._texts):
                self.dropped_lines += text.count("\n")
                self._untold_lines += text.count("\n")
            else:
                self._add(text)
        return len(text)

    def wait_until_written(self, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._texts, seconds)

    def _add(self, text: str) -> None:
        self._texts.append(text)
        self._characters += len(text)
        self._changed.notify_all()

    def _serve(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._texts)
                text = self._texts[0]
            is_written = self._send(text.encode(errors="backslashreplace"))
            with self._changed:
                self._characters -= len(self._texts.popleft())
                self.dropped_lines += 0 if is_written else text.count("\n")
                if self._untold_lines and not self._texts:
                    self._add(f"{self._untold_lines} lines were dropped: stderr was not read\n")
                    self._untold_lines = 0
                self._changed.notify_all()

    def _send(self, raw: bytes) -> bool:
        while raw:
            try:
                raw = raw[os.write(self._descriptor, raw) :]
            except BlockingIOError:
                select.select([], [self._descriptor], [])
            except OSError:  # the reader has left, or the disk is full
                return False
        return True


@contextmanager
def stderr_that_never_waits() -> Iterator[None]:
    if sys.__stderr__ is None:  # it was closed, and its descriptor may be another file's by now
        yield
        return
    stream = LogStream(sys.__stderr__.fileno())
    try:
        with redirect_stderr(stream):
            yield
    finally:
        stream.wait_until_written(_LAST_LINES_SECONDS)


def dropped_lines() -> int:
    return sys.stderr.dropped_lines if isinstance(sys.stderr, LogStream) else 0
