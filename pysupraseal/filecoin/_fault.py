"""Whether the parameters or the device made a wrong proof of a witness that was checked."""

from enum import Enum, auto
from typing import NamedTuple

from pysupraseal._engine import Engine, Job, Priority
from pysupraseal._system.file_version import Version
from pysupraseal.filecoin._file_checks import has_published_key, how_to_replace
from pysupraseal.filecoin._kind import SECTOR_SIZES
from pysupraseal.filecoin._parameters import Parameters
from pysupraseal.filecoin._worker import Cancelled, stop_if

QUICKLY_HASHED_BYTES = 256 << 20  # a WinningPoSt's parameters have 184 MiB

_PREMISE = "a proof failed verification twice, although its witness satisfies the circuit"

_is_damaged: dict[Version, bool] = {}  # of the files that were hashed


class Culprit(Enum):
    FILE = auto()
    DEVICE = auto()
    UNKNOWN = auto()
    UNHASHED = auto()  # reading the whole file would tell


class Fault(NamedTuple):
    culprit: Culprit
    explanation: str


def has_unproved_partition(job: Job) -> bool:
    """If not, its VerificationError is about the aggregate of good proofs."""
    done, total = job.progress
    return done < total


def find_fault(
    files: Parameters,
    engine: Engine,
    priority: Priority,
    *,
    is_patient: bool = False,
    cancelled: Cancelled = None,
) -> Fault:
    """Only a patient caller has a large file hashed, which takes about a minute."""
    culprit, finding = _finding(files, engine, priority, is_patient, cancelled)
    return Fault(culprit, f"{_PREMISE}. {finding}")


def _finding(
    files: Parameters, engine: Engine, priority: Priority, is_patient: bool, cancelled: Cancelled
) -> tuple[Culprit, str]:
    path = files.params_path
    either = f"Either {path} is damaged or the device is faulty"
    selftest = "`pysupraseal selftest`"
    if not has_published_key(files):
        no_digest = "It is not Filecoin's, so there is no digest to compare"
        if devices := _unlikely_to_err(engine, priority):
            return Culprit.FILE, f"That was on {devices}, so {path} is at fault. {no_digest}"
        return Culprit.UNKNOWN, f"{either}. {no_digest}; if {selftest} passes, it is the file"
    version = Version.of(path)
    if version not in _is_damaged and (is_patient or version.size <= QUICKLY_HASHED_BYTES):
        _is_damaged[version] = path in files.mismatched_files(
            progress=lambda *_: stop_if(cancelled)
        )
    if version not in _is_damaged:
        digests = f"`pysupraseal check --sector-size {SECTOR_SIZES[files.sector_size]} --digests`"
        return Culprit.UNHASHED, f"{either}: {digests} checks the one, and {selftest} the other"
    if _is_damaged[version]:
        damage = f"{path} is damaged: its digest is not the published one"
        return Culprit.FILE, f"{damage}. {how_to_replace(files)}"
    return Culprit.DEVICE, (
        f"The digest of {path} is the published one, so the device or the host's memory is "
        f"faulty: run {selftest}"
    )


def _unlikely_to_err(engine: Engine, priority: Priority) -> str | None:
    """A second attempt goes to another device if there is one."""
    serving = [
        each.device
        for each in engine.stats().devices
        if not each.out_because and (priority is Priority.CRITICAL or not each.reserved)
    ]
    if serving and serving[0].startswith("cpu"):
        return "the CPU"
    # "#" marks a card that is listed twice.
    return "two GPUs" if len(serving) > 1 and not any("#" in each for each in serving) else None
