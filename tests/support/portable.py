"""Partitions that travel. A node imports this module, so it needs nothing of the tests."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from pysupraseal import Witness
from pysupraseal._engine.job import Portable


@dataclass
class Square(Portable):
    """Leaves a note that names the node and the process that made its witness."""

    root: int
    notes: Path

    def __call__(self, buffers):
        node = Path(os.environ.get("PYSUPRASEAL_PARAMS_DIR", "caller")).name
        (self.notes / f"{self.root} {node} {os.getpid()}").touch()
        return Witness([1, self.root**2, self.root])


@dataclass
class Endless(Portable):
    notes: Path

    def __call__(self, buffers):
        (self.notes / "begun").touch()
        while not buffers.cancelled:
            time.sleep(0.005)
        (self.notes / "stopped").touch()
        raise InterruptedError


@dataclass
class Calling(Portable):
    function: object

    def __call__(self, buffers):
        return self.function(buffers)
