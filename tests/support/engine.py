"""Partitions for the engine, and a way to stand between it and the device."""

import threading

from pysupraseal import Assignment, Prover, VerifyingKey, verify
from support.samples import fields

PATIENCE = 60


def filling(witness, before=lambda buffers: None):
    """A partition that copies a witness into the engine's buffers."""

    def produce(buffers):
        before(buffers)
        vectors = fields(witness.assignment)
        for name in ("a", "b", "c", "aux"):
            room = getattr(buffers, name)[: len(vectors[name])]
            room[:] = vectors[name]
            vectors[name] = room
        return Assignment(**vectors)

    return produce


def proves(job, params_path, *witnesses):
    inputs = [witness.assignment.public_inputs for witness in witnesses]
    return verify(VerifyingKey(params_path), job.result(PATIENCE), inputs)


class Gate:
    """Holds every thread that calls it until it is opened."""

    def __init__(self):
        self.arrivals, self._opened = [], threading.Event()

    def __call__(self, what=None):
        self.arrivals.append(what)
        assert self._opened.wait(PATIENCE)

    def open(self):
        self._opened.set()


def intercept_starts(monkeypatch, engine, hook):
    """`hook(device_number, assignment)` may raise, block, or return another assignment to prove."""
    real_start, devices = Prover.start, engine._scheduler.devices

    def start(prover, assignment, *, mutex):
        (number,) = (device.number for device in devices if device.mutex is mutex)
        return real_start(prover, hook(number, assignment) or assignment, mutex=mutex)

    monkeypatch.setattr(Prover, "start", start)


class ManualTimer:
    """Stands in for threading.Timer, so that the test says when time is up."""

    def __init__(self, started, function, arguments):
        self.started, self.fire = started, lambda: function(*arguments)

    def start(self):
        self.started.append(self)

    def cancel(self):
        pass
