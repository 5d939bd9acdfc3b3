"""What the engine can tell about itself."""

import math
from dataclasses import dataclass
from pathlib import Path

from pysupraseal._core.proof import Timings


@dataclass(frozen=True, kw_only=True)
class DeviceStats:
    """Times are seconds, summed over proofs. On a GPU, kernel time comes from CUDA events."""

    device: str
    reserved: bool
    out_because: str | None
    jobs: tuple[str, ...]  # the names of those with a partition on it
    proofs: int
    wait_seconds: float
    upload_seconds: float
    kernel_seconds: float
    idle_seconds: float  # between the first kernel and the last
    longest_gap_seconds: float
    busy_share: float
    upload_bytes_per_second: float  # of assignments and witnesses


@dataclass(frozen=True, kw_only=True)
class ParamsStats:
    """A parameter file that is open."""

    path: Path
    host_bytes: int
    kept: bool
    users: int  # the partitions and preloads that are under way
    idle_seconds: float


@dataclass(frozen=True, kw_only=True)
class EngineStats:
    """`queues` counts the partitions in each stage. Memory is the host's, in bytes."""

    uptime_seconds: float
    devices: tuple[DeviceStats, ...]
    params: tuple[ParamsStats, ...]
    queues: dict[str, int]
    completed_jobs: int
    failed_jobs: int
    cancelled_jobs: int
    retries: int
    memory_budget: int
    params_bytes: int
    in_flight_bytes: int
    pool_idle_bytes: int


def kernel_seconds(timings: Timings) -> float:
    return timings.evaluate + timings.ntt + timings.h_msm + timings.witness_msm


@dataclass
class Meter:
    """Adds up one device's proofs."""

    proofs: int = 0
    wait: float = 0
    upload: float = 0
    kernels: float = 0
    uploaded_bytes: int = 0
    first_kernel: float = math.inf
    last_kernel: float = -math.inf
    longest_gap: float = 0

    def add(self, timings: Timings, uploaded_bytes: int) -> None:
        ended = timings.kernels_ended
        began = ended - kernel_seconds(timings)
        if self.proofs:
            self.longest_gap = max(self.longest_gap, began - self.last_kernel)
        self.proofs += 1
        self.wait += timings.wait
        self.upload += timings.upload
        self.kernels += kernel_seconds(timings)
        self.uploaded_bytes += uploaded_bytes
        self.first_kernel = min(self.first_kernel, began)
        self.last_kernel = max(self.last_kernel, ended)

    def read(
        self, device: str, reserved: bool, out_because: str | None, jobs: tuple[str, ...] = ()
    ) -> DeviceStats:
        span = max(self.last_kernel - self.first_kernel, self.kernels)
        return DeviceStats(
            device=device,
            reserved=reserved,
            out_because=out_because,
            jobs=jobs,
            proofs=self.proofs,
            wait_seconds=self.wait,
            upload_seconds=self.upload,
            kernel_seconds=self.kernels,
            idle_seconds=span - self.kernels,
            longest_gap_seconds=self.longest_gap,
            busy_share=self.kernels / span if span else 0,
            upload_bytes_per_second=self.uploaded_bytes / self.upload if self.upload else 0,
        )
