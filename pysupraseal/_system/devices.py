"""What the machine can prove on, and what a device's name stands for."""

import re
import threading
import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, NamedTuple
from uuid import UUID

from pysupraseal._system.library import library
from pysupraseal.errors import ArgumentError, NoDeviceError, NoGpuWarning, OutOfMemoryError

ALL_GPUS = -1

_SMALLEST_PARAMS = 1, 0, 0, 1, 0

# Taken by the first warning and never released.
_warned = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class Device:
    """A GPU, or the CPU. Pass its `id` as `device=`."""

    id: str
    name: str
    memory_bytes: int
    processors: int
    compute_capability: str | None
    uuid: str | None


class DeviceId(NamedTuple):
    """A back end, and the `gpu` argument of the library's calls."""

    backend: Literal["cpu", "cuda"]
    gpu: int = ALL_GPUS

    @property
    def first(self) -> int:
        """The index of the first device that it covers."""
        return usable_gpus()[0] if self == DeviceId("cuda") else max(self.gpu, 0)

    def __str__(self) -> str:
        return self.backend if self.gpu == ALL_GPUS else f"{self.backend}:{self.gpu}"


def _why_too_old(index: int) -> str | None:
    """Only the library knows what it was built for, and a plan asks without making a context."""
    try:
        with suppress(OutOfMemoryError):
            library().plan_job(_SMALLEST_PARAMS, "cuda", index, 1 << 60, None, 0, False)
    except NoDeviceError as error:
        return str(error)
    return None


def usable_gpus(*, warn: bool = False) -> list[int]:
    """The indices of those that are new enough. Raises NoDeviceError if there is none."""
    reasons = list(map(_why_too_old, range(library().device_count("cuda"))))
    if all(reasons):
        raise NoDeviceError(f"no usable GPU: {reasons[0]}")
    for reason in filter(None, reasons) if warn else ():
        warnings.warn(f"skipping a GPU: {reason}", NoGpuWarning, stacklevel=1)
    return [index for index, reason in enumerate(reasons) if not reason]


def why_no_gpu() -> str | None:
    try:
        usable_gpus()
    except NoDeviceError as error:
        return str(error)
    return None


def describe(device_id: DeviceId) -> Device:
    name, memory, processors, capability, uuid = library().describe_device(
        device_id.backend, device_id.first
    )
    is_gpu = device_id.backend == "cuda"
    return Device(
        id=str(device_id),
        name=name,
        memory_bytes=memory,
        processors=processors,
        compute_capability=f"{capability // 10}.{capability % 10}" if is_gpu else None,
        uuid=f"GPU-{UUID(bytes=uuid)}" if is_gpu else None,
    )


def devices() -> list[Device]:
    """The visible GPUs, then the CPU. Creates no CUDA context."""
    count = 0
    with suppress(NoDeviceError):
        count = library().device_count("cuda")
    return [describe(DeviceId("cuda", index)) for index in range(count)] + [
        describe(DeviceId("cpu"))
    ]


def resolve(device: str, *, warn: bool = False) -> DeviceId:
    """With `warn`, the first "auto" that finds no GPU warns the caller's caller."""
    if not (isinstance(device, str) and re.fullmatch(r"auto|cpu|cuda(:[0-9]{1,9})?", device)):
        raise ArgumentError(f'device is {device!r}; give "auto", "cpu", "cuda" or "cuda:<index>"')
    if device == "cpu" or (device == "auto" and library().default_backend() == "cpu"):
        return DeviceId("cpu")
    if device == "auto" and (reason := why_no_gpu()):
        if warn and _warned.acquire(blocking=False):
            warnings.warn(f"taking the CPU; {reason}", NoGpuWarning, stacklevel=3)
        return DeviceId("cpu")
    count, index = library().device_count("cuda"), int(device.partition(":")[2] or ALL_GPUS)
    if index >= count:
        raise NoDeviceError(f"there is no {device}: the last visible GPU is cuda:{count - 1}")
    if index == ALL_GPUS:
        usable_gpus(warn=True)
    elif reason := _why_too_old(index):
        raise NoDeviceError(reason)
    return DeviceId("cuda", index)
