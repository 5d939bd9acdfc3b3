"""A Groth16 prover over BLS12-381, for Filecoin, on NVIDIA GPUs or the CPU."""

from pysupraseal._assignment import Assignment
from pysupraseal._devices import Device, devices
from pysupraseal._engine import Buffers, DeviceStats, Engine, EngineStats, Job, Priority
from pysupraseal._library import library_path
from pysupraseal._params import Params
from pysupraseal._pool import PinnedPool
from pysupraseal._proof import Proof, Timings
from pysupraseal._prover import GpuMutex, PendingProof, Prover
from pysupraseal._scalars import MODULUS, from_scalars, to_scalars
from pysupraseal._verifier import VerifyingKey, verify
from pysupraseal.errors import (
    ArgumentError,
    AssignmentError,
    ClosedError,
    DeviceError,
    Error,
    InternalError,
    LibraryError,
    NoDeviceError,
    NoGpuWarning,
    OutOfMemoryError,
    ParamsError,
    ProofError,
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
    "NoDeviceError",
    "NoGpuWarning",
    "OutOfMemoryError",
    "Params",
    "ParamsError",
    "PendingProof",
    "PinnedPool",
    "Priority",
    "Proof",
    "ProofError",
    "Prover",
    "Timings",
    "VerificationError",
    "VerifyingKey",
    "WriteError",
    "devices",
    "from_scalars",
    "library_path",
    "to_scalars",
    "verify",
]
