"""Page-locked host memory from the CUDA runtime, as numpy arrays."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pysupraseal._system.fork import Home
from pysupraseal.errors import DeviceError, OutOfMemoryError


class Region:
    """Lends numpy a range of addresses, and lives as long as any array over them."""

    def __init__(self, address: int, size: int) -> None:
        self.__array_interface__ = {
            "version": 3,
            "data": (address, False),
            "shape": (size,),
            "typestr": "|u1",
        }


def _bindings() -> tuple[Any, Any]:
    """Imported at first use, since that takes longer than the rest of the package does."""
    from cuda.bindings import driver, runtime

    return driver, runtime


def why_unavailable() -> str | None:
    """cuda-python has its own CUDA runtime, which may need a newer driver than the library's."""
    try:
        status = _bindings()[1].cudaGetDeviceCount()[0]
    except (ImportError, RuntimeError) as error:
        return str(error)
    return str(status.name) if status else None


@contextmanager
def _runtime_on(gpu: int) -> Iterator[Any]:
    """Creates no context on other GPUs, and leaves the thread's current context as it was."""
    driver, runtime = _bindings()
    failed, previous = driver.cuCtxGetCurrent()
    (status,) = runtime.cudaSetDevice(gpu)
    if status:
        raise DeviceError(f"cannot use cuda:{gpu} to pin memory: {status.name}")
    try:
        yield runtime
    finally:
        if not failed:
            driver.cuCtxSetCurrent(previous)


def _free(address: int, gpu: int, home: Home) -> None:
    if home.is_here:
        with _runtime_on(gpu) as runtime:
            runtime.cudaFreeHost(address)


def allocate(size: int, gpu: int) -> NDArray[np.uint8]:
    """Bytes that count as pinned for every GPU. They are freed with the last array over them."""
    with _runtime_on(gpu) as runtime:
        status, address = runtime.cudaHostAlloc(size, runtime.cudaHostAllocPortable)
        if status:
            exhausted = status == runtime.cudaError_t.cudaErrorMemoryAllocation
            failure = OutOfMemoryError if exhausted else DeviceError
            raise failure(f"cannot pin {size} bytes of host memory: {status.name}")
    region = Region(int(address), size)
    # At exit, arrays may still be in use, and the process frees everything anyway.
    weakref.finalize(region, _free, int(address), gpu, Home()).atexit = False
    return np.asarray(region)
