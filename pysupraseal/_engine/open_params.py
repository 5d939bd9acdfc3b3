"""Parameter files that the engine has open."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from pysupraseal._circuit.circuit import Circuit
from pysupraseal._core.params import Params
from pysupraseal._engine.needs import Needs
from pysupraseal._prover import Prover
from pysupraseal._system.file_version import Version


@dataclass(frozen=True)
class ParamsFile:
    """One version of a parameter file, and what it takes when open."""

    params: Params = field(compare=False)
    version: Version
    needs: Needs = field(compare=False)
    given: object = field(compare=False)  # what `setup` returns may own a temporary file
    # The engine's, for every file.
    needs_by_circuit: WeakKeyDictionary[Circuit, Needs] = field(compare=False)


@dataclass(eq=False)
class OpenParams:
    """One prover serves every device, so that they share one host copy of streamed bases."""

    file: ParamsFile
    copy_limit: int  # of host memory, for bases that stream
    host_bytes: int  # grows if a circuit's plan asks for more
    planned: dict[int, int] = field(default_factory=dict)  # the most other values, by circuit
    users: int = 0
    last_used: float = 0
    _prover: Prover | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def is_open(self) -> bool:
        return self._prover is not None or self._lock.locked()

    def prover(self, open_prover: Callable[[], Prover]) -> Prover:
        with self._lock:
            if self._prover is None:
                self._prover = open_prover()
            return self._prover

    def close(self) -> None:
        if self._prover is not None:
            self._prover.close()


class Evictions:
    """Freeing pinned memory takes seconds, so it is left to the threads that need the room."""

    def __init__(self) -> None:
        self._waiting: deque[OpenParams] = deque()
        self._lock = threading.Lock()

    def add(self, file: OpenParams) -> None:
        self._waiting.append(file)

    def complete(self) -> None:
        with self._lock:
            while self._waiting:
                self._waiting.popleft().close()
