"""The processor time and the memory of a process together with its children."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

from pysupraseal._system.host import private_bytes_of

_SAMPLE_SECONDS = 0.1


def processor_seconds(process: psutil.Process) -> float:
    """Children that have ended count too."""
    seconds = sum(process.cpu_times()[:4])
    for child in process.children():
        with suppress(psutil.NoSuchProcess):
            seconds += sum(child.cpu_times()[:2])
    return seconds


def resident_bytes(process: psutil.Process) -> int:
    """Mapped files count. A child's shared memory does not, since it becomes the parent's."""
    total = process.memory_info().rss
    for child in process.children():
        with suppress(psutil.NoSuchProcess):
            total += private_bytes_of(child)
    return total


@dataclass
class Peak:
    value: int = 0


@contextmanager
def peak_of(sample: Callable[[], int]) -> Iterator[Peak]:
    peak, ended = Peak(sample()), threading.Event()

    def watch() -> None:
        while not ended.wait(_SAMPLE_SECONDS):
            peak.value = max(peak.value, sample())
        peak.value = max(peak.value, sample())

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield peak
    finally:
        ended.set()
        watcher.join()
