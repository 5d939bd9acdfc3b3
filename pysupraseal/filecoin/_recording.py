"""Records a circuit once, and finds the recording afterwards."""

import fcntl
import logging
import os
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np

from pysupraseal._circuit.assembly import Source
from pysupraseal._circuit.blocks import Block, BlockBuilder, Terms
from pysupraseal._circuit.circuit import Circuit, require_intact, write_source
from pysupraseal._core.layout import as_scalars
from pysupraseal._core.params import Progress
from pysupraseal._system.cache import cache_folder
from pysupraseal.errors import CircuitError, WriteError
from pysupraseal.filecoin._kind import Kind
from pysupraseal.filecoin._worker import POLL_SECONDS, Cancelled, Worker, program_path, stop_if

# A device keeps a circuit by its identity, so all users must get the same object.
_mapped: WeakValueDictionary[Path, Circuit] = WeakValueDictionary()
_mapping: dict[Path, threading.Lock] = {}

log = logging.getLogger(__name__)


def recorded_circuit(
    kind: Kind, sector_size: int, wanted: Path, progress: Progress | None, cancelled: Cancelled
) -> Circuit:
    """Keeps the recording at `wanted`, or in the user's cache if that folder is read-only."""
    stop_if(cancelled)
    with _one_thread(wanted, cancelled):
        circuit = _still_mapped(wanted) or _load_any(_places(wanted), cancelled)
        if circuit is None:
            path = _writable(_places(wanted))
            with _one_process(path, cancelled):
                if not (circuit := _load_any([path], cancelled)):
                    _record(kind, sector_size, path, progress, cancelled)
                    circuit = Circuit.load(path)
        _mapped[wanted] = circuit
        return circuit


def _still_mapped(wanted: Path) -> Circuit | None:
    try:
        if circuit := _mapped.get(wanted):
            require_intact(circuit)
    except CircuitError as error:
        log.warning("%s, so it is loaded or recorded again", error)
        del _mapped[wanted]
        return None
    return circuit


def _places(wanted: Path) -> list[Path]:
    return [wanted, cache_folder() / wanted.name]


def _load_any(paths: list[Path], cancelled: Cancelled) -> Circuit | None:
    for path in paths:
        with suppress(CircuitError):  # missing, damaged or of another version
            return Circuit.load(path, progress=lambda *_: stop_if(cancelled))
    return None


def _lock_path(path: Path) -> Path:
    return path.with_name(f".{path.stem}.lock")


def _writable(paths: list[Path]) -> Path:
    for path in paths:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            _lock_path(path).open("ab").close()
            if os.access(path.parent, os.W_OK):
                return path
    folders = " nor ".join(str(path.parent) for path in paths)
    raise WriteError(f"the circuit cannot be recorded: neither {folders} can be written")


@contextmanager
def _one_thread(path: Path, cancelled: Cancelled) -> Iterator[None]:
    lock = _mapping.setdefault(path, threading.Lock())
    while not lock.acquire(timeout=POLL_SECONDS):
        stop_if(cancelled)
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _one_process(path: Path, cancelled: Cancelled) -> Iterator[None]:
    with _lock_path(path).open("ab") as lock:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            stop_if(cancelled)
            time.sleep(POLL_SECONDS)
        yield


def _record(
    kind: Kind, sector_size: int, path: Path, progress: Progress | None, cancelled: Cancelled
) -> None:
    # The drafts have a folder of a fixed name, so gigabytes that a kill left there are found again.
    drafts = path.with_name(f".{path.stem}.drafts")
    shutil.rmtree(drafts, ignore_errors=True)
    try:
        drafts.mkdir()
        with Worker(program_path(), {}) as worker:
            write_source(
                _source(worker, kind, sector_size, progress, cancelled), drafts / path.name
            )
        (drafts / path.name).replace(path)
    except OSError as error:
        raise WriteError(f"cannot record {path}: {error.strerror or error}") from error
    finally:
        shutil.rmtree(drafts, ignore_errors=True)


def _source(
    worker: Worker, kind: Kind, sector_size: int, progress: Progress | None, cancelled: Cancelled
) -> Source:
    command = {"command": "record", "kind": kind, "sector_size": sector_size}
    counts = worker.call(command, cancelled=cancelled).head
    inputs, aux, rows = counts["input_count"], counts["aux_count"], counts["row_count"]

    def blocks() -> Iterator[Block]:
        builder = BlockBuilder(inputs + aux, montgomery=True)
        while builder.row_count < rows:
            parts = worker.receive(cancelled).parts
            sides = [
                Terms(
                    ends.view(np.uint32), columns.view(np.uint32), as_scalars("terms", values.data)
                )
                for ends, columns, values in (parts[:3], parts[3:6], parts[6:])
            ]
            yield from builder.build(sides)
            if progress:
                progress(builder.row_count, rows)

    return Source(inputs, aux, blocks())
