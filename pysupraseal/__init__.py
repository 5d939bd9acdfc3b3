"""A Groth16 prover over BLS12-381, for Filecoin, on NVIDIA GPUs or the CPU."""

from pysupraseal import _former_names  # noqa: F401
from pysupraseal._circuit import Circuit, Witness, prepare_key, setup
from pysupraseal._core.assignment import Assignment
from pysupraseal._core.params import Params
from pysupraseal._core.pool import PinnedPool
from pysupraseal._core.proof import Proof, Timings
from pysupraseal._core.scalars import MODULUS, from_scalars, to_scalars
from pysupraseal._core.verifier import VerifyingKey, verify
from pysupraseal._engine import (
    Buffers,
    DeviceStats,
    Engine,
    EngineStats,
    Job,
    ParamsStats,
    Priority,
)
from pysupraseal._prover import GpuMutex, PendingProof, Prover
from pysupraseal._system.devices import Device, devices
from pysupraseal._system.library import library_path
from pysupraseal.errors import (
    ArgumentError,
    AssignmentError,
    CircuitError,
    ClosedError,
    DeviceError,
    Error,
    InternalError,
    LibraryError,
    NoCeremonyWarning,
    NoDeviceError,
    NoGpuWarning,
    OutOfMemoryError,
    ParamsError,
    ProofError,
    UnsatisfiedError,
    VerificationError,
    WriteError,
)

__version__ = "0.1.0"

__all__ = [
    "MODULUS",
    "ArgumentError",
    "Assignment",
    "AssignmentError",
    "Buffers",
    "Circuit",
    "CircuitError",
    "ClosedError",
    "Device",
    "DeviceError",
    "DeviceStats",
    "Engine",
    "EngineStats",
    "Error",
    "GpuMutex",
    "InternalError",
    "Job",
    "LibraryError",
    "NoCeremonyWarning",
    "NoDeviceError",
    "NoGpuWarning",
    "OutOfMemoryError",
    "Params",
    "ParamsError",
    "ParamsStats",
    "PendingProof",
    "PinnedPool",
    "Priority",
    "Proof",
    "ProofError",
    "Prover",
    "Timings",
    "UnsatisfiedError",
    "VerificationError",
    "VerifyingKey",
    "Witness",
    "WriteError",
    "devices",
    "from_scalars",
    "library_path",
    "prepare_key",
    "setup",
    "to_scalars",
    "verify",
]
