import ctypes
from collections.abc import Callable
from typing import Literal, TypeAlias, TypedDict, final, type_check_only

from pysupraseal._circuit.packed import Packed
from pysupraseal._core.assignment import Assignment
from pysupraseal._core.layout import Limbs
from pysupraseal._native.circuits import CircuitOwner
from pysupraseal.errors import ParamsError

_Backend: TypeAlias = Literal["cpu", "cuda"]

ABI_VERSION: int

class PreparedKeyError(ParamsError): ...

@type_check_only
class _Timings(TypedDict):
    wait: float
    upload: float
    evaluate: float
    ntt: float
    h_msm: float
    witness_msm: float
    finish: float
    kernels_ended: float
    device: int
    additions: Literal["affine", "xyzz"]

@final
class Library:
    @property
    def shared_object(self) -> ctypes.CDLL: ...
    def __init__(self, shared_object: ctypes.CDLL) -> None: ...
    def abi_version(self) -> int: ...
    def default_backend(self) -> _Backend: ...
    def device_count(self, backend: _Backend) -> int: ...
    def describe_device(self, backend: _Backend, index: int) -> tuple[str, int, int, int, bytes]:
        """Name, bytes of memory, processors, compute capability and UUID."""

    def read_params_info(self, path: bytes) -> dict[str, int]:
        """The fields of g16_params_info."""

    def plan_job(
        self,
        sizes: tuple[int, int, int, int, int],
        backend: _Backend,
        gpu: int,
        memory_limit: int,
        circuit: CircuitOwner | None,
        other_count: int,
        prepared: bool,
    ) -> dict[str, int]:
        """Takes the first fields of g16_params_info, and gives most of those of g16_plan."""

    def check_params(
        self,
        path: bytes,
        backend: _Backend,
        gpu: int,
        subgroups: bool,
        observe: Callable[[memoryview], object],
    ) -> None:
        """Gives `observe` the file in order. An exception there, or Ctrl-C, ends it."""

@final
class Mutex:
    def __init__(self, library: Library) -> None: ...

@final
class StartOptions:
    def __init__(
        self, mutex: Mutex | None, gpu: int, urgent: bool, poll: Callable[[], None] | None
    ) -> None: ...

@final
class Srs:
    def __init__(
        self,
        library: Library,
        path: bytes,
        backend: _Backend,
        gpu: int,
        memory_limit: int,
        idle_seconds: float,
        host_limit: int,
        circuit: CircuitOwner | None,
        prepared: bytes | None,
    ) -> None: ...
    def close(self) -> None: ...
    def wait_for_load(self, seconds: float) -> tuple[int, int, bool]:
        """Bytes loaded, bytes in all, and whether the load is done."""

    def start(
        self,
        assignments: tuple[Assignment, ...],
        r: Limbs | None,
        s: Limbs | None,
        options: StartOptions,
    ) -> Pending: ...
    def start_witnesses(
        self,
        circuit: CircuitOwner,
        witnesses: tuple[Packed, ...],
        r: Limbs | None,
        s: Limbs | None,
        options: StartOptions,
    ) -> Pending: ...

@final
class Pending:
    def close(self) -> None: ...
    def finish(self) -> list[tuple[bytes, _Timings]]:
        """The 384 bytes of each g16_proof, with its timings."""
