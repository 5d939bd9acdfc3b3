"""Puts partitions and circuits into Ray's object store, and runs the callables that cannot go."""

import threading
import time
from pickle import PickleBuffer
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import ray
from ray import cloudpickle

from pysupraseal import Assignment, Buffers, Circuit, Witness
from pysupraseal._core.layout import SCALAR_BYTES, Limbs
from pysupraseal._engine.job import Portable, as_made
from pysupraseal.cluster._actor import CallableError, Parcel, statement_of
from pysupraseal.cluster._connection import Connection
from pysupraseal.cluster._work import Task
from pysupraseal.errors import ArgumentError, OutOfMemoryError


class _StoredCircuit:
    def __init__(self) -> None:
        self.lock, self.size = threading.Lock(), 0
        self.stored: ray.ObjectRef[Circuit] | None = None


class Store:
    """A circuit is stored once, and stays for as long as the caller keeps its Circuit."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._lock = connection, threading.Lock()
        self._circuits: WeakKeyDictionary[Circuit, _StoredCircuit] = WeakKeyDictionary()

    def circuits(self) -> dict[str, int]:
        """Their sizes, by the keys that nodes use."""
        with self._lock:
            return {each.stored.hex(): each.size for each in self._circuits.values() if each.stored}

    def fill(self, task: Task) -> None:
        """Gives the task its parcel. It blocks, and may run the caller's code."""
        route, circuit = task.route, task.route.order.circuit
        value = task.source if isinstance(task.source, Portable) else _make(task)
        if route.job.done():
            return
        task.held_bytes = size = _size_of(value)
        if not isinstance(value, Portable):
            route.statements[task.index] = statement_of(value, circuit)
        if isinstance(value, Witness):
            route.file.largest_witness_bytes = max(route.file.largest_witness_bytes, size)
        task.parcel = Parcel(self._put(value), self._put_once(circuit) if circuit else None)

    def _put_once(self, circuit: Circuit) -> "ray.ObjectRef[Circuit]":
        with self._lock:
            entry = self._circuits.setdefault(circuit, _StoredCircuit())
        with entry.lock:
            if entry.stored is None:
                entry.size, entry.stored = _size_of(circuit), self._put(circuit)
            return entry.stored

    def _put(self, value: object) -> "ray.ObjectRef[Any]":
        try:
            return self._connection.run(lambda: ray.put(value))
        except (ray.exceptions.ObjectStoreFullError, ray.exceptions.OutOfDiskError) as error:
            raise OutOfMemoryError(f"Ray's object store is full: {error}") from None


def expected_bytes(task: Task) -> int:
    """What a partition takes in the caller until it is stored. A made one is there twice."""
    route, params = task.route, task.route.order.params
    if not task.is_made_here:
        return 0 if task.is_portable else task.held_bytes or _size_of(task.source)
    values = (params.input_count + params.aux_count) * SCALAR_BYTES
    if route.order.circuit:
        return 2 * (route.file.largest_witness_bytes or values)
    return 2 * (values + 3 * params.domain_size * SCALAR_BYTES)


def _size_of(value: object) -> int:
    """As it will be stored. No array is copied to find that out."""
    arrays: list[PickleBuffer] = []
    try:
        rest = cloudpickle.dumps(value, 5, arrays.append)  # type: ignore[no-untyped-call]
    except Exception as error:
        raise ArgumentError(f"a partition cannot be pickled for its node: {error}") from None
    return len(rest) + sum(memoryview(each).nbytes for each in arrays)


def _make(task: Task) -> Assignment | Witness:
    order = task.route.order
    if not callable(source := task.source):
        return source

    def take(name: str) -> Limbs:
        count = order.params.aux_count if name == "aux" else order.params.domain_size
        return np.empty((0 if order.circuit else count, 4), np.uint64)

    began = time.monotonic()
    try:
        return as_made(source(Buffers(take, order.job)), order.circuit)
    except BaseException as error:
        raise CallableError(error) from None
    finally:
        task.route.ledger.add_produce_seconds(time.monotonic() - began)
