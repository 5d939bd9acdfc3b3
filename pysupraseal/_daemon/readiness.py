"""Whether each kind of proof can be made, and if not, why. It is only told: every job is tried."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import NamedTuple, TypeAlias

from pysupraseal._daemon.folder import Folder
from pysupraseal._daemon.names import CIRCUITS
from pysupraseal._daemon.refusal import explain
from pysupraseal._engine import DeviceStats
from pysupraseal.errors import DeviceError, OutOfMemoryError, WriteError
from pysupraseal.filecoin import Kind

log = logging.getLogger(__name__)


class State(StrEnum):
    """Where several hold, the first is told."""

    DRAINING = "draining"
    NO_DEVICE = "no_device"
    BAD_FILE = "bad_file"
    WRONG_PROOFS = "wrong_proofs"
    NO_MEMORY = "no_memory"
    NO_DISK = "no_disk"
    MISSING = "missing"
    RECORDING = "recording"
    LOADING = "loading"
    READY = "ready"


PASSING = (State.RECORDING, State.LOADING)

_CAUSES = {
    OutOfMemoryError: State.NO_MEMORY,
    WriteError: State.NO_DISK,
    DeviceError: State.NO_DEVICE,
}


class Condition(NamedTuple):
    state: State
    reason: str = ""
    is_lasting: bool = False  # no cheap check sees it, so only a new file or a good job ends it

    @property
    def is_ready(self) -> bool:
        return self.state is State.READY


Report: TypeAlias = Callable[[Condition], None]


def condition_after(error: Exception) -> Condition:
    states = (state for cause, state in _CAUSES.items() if isinstance(error, cause))
    return Condition(next(states, State.BAD_FILE), explain(error))


class Readiness:
    def __init__(self, folder: Folder) -> None:
        reason = f"its parameters are not in {folder.path}: fetch them, or set {folder.setting}"
        self._no_files = Condition(State.MISSING, reason)
        self._program_fault: str | None = None
        self._versions: Counter[str] = Counter()
        self.circuits: dict[str, Condition] = {}  # of those whose .params file is there
        self.noted_at: dict[str, float] = {}

    def renew(self, circuit: str) -> None:
        """For new files. Until they are examined, what was last told stands."""
        self._versions[circuit] += 1
        earlier = self.circuits.get(circuit, Condition(State.LOADING))
        self._note(circuit, Condition(earlier.state, earlier.reason))

    def forget(self, circuit: str) -> None:
        self._versions[circuit] += 1
        del self.circuits[circuit]
        log.warning("%s is not ready: its .params file is gone", circuit)

    def reporter(self, circuit: str) -> Report:
        """For a job that begins now, whose end says nothing of files that come meanwhile."""
        version = self._versions[circuit]

        def report(condition: Condition) -> None:
            if circuit in self.circuits and self._versions[circuit] == version:
                self._note(circuit, condition)

        return report

    def note_unless_lasting(self, circuit: str, condition: Condition) -> None:
        if circuit in self.circuits and not self.circuits[circuit].is_lasting:
            self._note(circuit, condition)

    def note_recording(self, circuit: str) -> None:
        self.note_unless_lasting(circuit, Condition(State.RECORDING))

    def note_program(self, fault: str | None) -> None:
        if fault and not self._program_fault:
            log.error("no kind is ready: %s", fault)
        self._program_fault = fault

    def of_kind(self, kind: Kind, devices: Iterable[DeviceStats], is_accepted: bool) -> Condition:
        if not is_accepted:
            return Condition(State.DRAINING, "the daemon is stopping")
        own = [each for each in devices if kind is Kind.WINNING_POST or not each.reserved]
        if all(each.out_because for each in own):
            reasons = "; ".join(f"{each.device}: {each.out_because}" for each in own)
            return Condition(State.NO_DEVICE, reasons[:1000] or "the cluster has none")
        if self._program_fault:
            return Condition(State.BAD_FILE, self._program_fault)
        return self._of_files(kind)

    def _of_files(self, kind: Kind) -> Condition:
        """The worst of its sector sizes, since the next job may have any of them."""
        own = {name: each for name, each in self.circuits.items() if CIRCUITS[name][0] is kind}
        if not own:
            return self._no_files
        name = min(own, key=lambda name: list(State).index(own[name].state))
        if own[name].is_ready:
            return Condition(State.READY, ", ".join(own))
        return Condition(own[name].state, ": ".join(filter(None, (name, own[name].reason))))

    def _note(self, circuit: str, condition: Condition) -> None:
        earlier = self.circuits.get(circuit)
        self.circuits[circuit], self.noted_at[circuit] = condition, time.monotonic()
        if earlier and earlier.state is condition.state:
            return
        if condition.reason:
            log.warning("%s is not ready: %s", circuit, condition.reason)
        else:
            log.info("%s is %s", circuit, condition.state)
