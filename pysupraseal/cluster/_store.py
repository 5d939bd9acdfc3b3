"""Makes partitions, and puts them and their circuits into Ray's object store."""

import threading
import time
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np
import ray

from pysupraseal._assignment import Assignment
from pysupraseal._circuit.circuit import Circuit
from pysupraseal._circuit.witness import Witness
from pysupraseal._engine.job import Buffers, as_made
from pysupraseal._engine.task import partition_bytes
from pysupraseal._layout import Limbs
from pysupraseal.cluster._actor import StoredCircuit
from pysupraseal.cluster._connection import Connection
from pysupraseal.cluster._work import Task
from pysupraseal.errors import OutOfMemoryError


@dataclass
class _Entry:
    serial: int
    stored: StoredCircuit | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


class Store:
    """A circuit stays for as long as the caller keeps its Circuit."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._lock = threading.Lock()
        self._circuits: WeakKeyDictionary[Circuit, _Entry] = WeakKeyDictionary()
        self._last_serial = 0

    @property
    def circuit_bytes(self) -> int:
        with self._lock:
            return sum(entry.stored.size for entry in self._circuits.values() if entry.stored)

    def circuit_serials(self) -> tuple[set[int], int]:
        """Those in use, and the last that was given out."""
        with self._lock:
            return {entry.serial for entry in self._circuits.values()}, self._last_serial

    def fill(self, task: Task) -> None:
        """Runs the caller's code, and makes the partition's one copy on this machine."""
        order = task.batch.order
        made = self._make(task)
        if order.job.done():
            return
        size = partition_bytes(made)
        if isinstance(made, Assignment):
            task.batch.statements[task.index] = made.public_inputs
        elif circuit := order.circuit:
            task.batch.statements[task.index] = circuit.public_inputs(made)
            circuit._largest_witness_bytes = max(circuit._largest_witness_bytes, size)
            task.circuit = self._store_once(circuit)
        task.stored, task.held_bytes = self._put(made), size

    def _make(self, task: Task) -> Assignment | Witness:
        order = task.batch.order
        if not callable(source := order.partitions[task.index]):
            return source

        def take(name: str) -> Limbs:
            count = order.params.aux_count if name == "aux" else order.params.domain_size
            return np.empty((0 if order.circuit else count, 4), np.uint64)

        began = time.monotonic()
        try:
            return as_made(source(Buffers(take, order.job)), order.circuit)
        finally:
            with self._lock:
                order.job._produce_seconds += time.monotonic() - began

    def _store_once(self, circuit: Circuit) -> StoredCircuit:
        with self._lock:
            if circuit not in self._circuits:
                self._last_serial += 1
                self._circuits[circuit] = _Entry(self._last_serial)
            entry = self._circuits[circuit]
        with entry.lock:
            if entry.stored is None:
                size = sum(array.nbytes for block in circuit._blocks for array in block.arrays)
                arrays = self._put((circuit._variables, circuit._blocks))
                entry.stored = StoredCircuit(entry.serial, arrays, size)
            return entry.stored

    def _put(self, value: object) -> "ray.ObjectRef[object]":
        try:
            return self._connection.run(lambda: ray.put(value))
        except (ray.exceptions.ObjectStoreFullError, ray.exceptions.OutOfDiskError) as error:
            raise OutOfMemoryError(f"Ray's object store is full: {error}") from None
