"""The engine's devices, their health, and which one a partition goes to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from pysupraseal._engine.job import Priority
from pysupraseal._engine.stats import Meter
from pysupraseal._prover import GpuMutex
from pysupraseal._system.devices import DeviceId, describe, resolve, usable_gpus
from pysupraseal._system.library import library
from pysupraseal.errors import ArgumentError, NoDeviceError

FAILURES_IN_A_ROW = 3


@dataclass(eq=False)
class EngineDevice:
    """One entry of the engine's devices. A GPU that is listed twice is two of these."""

    number: int
    label: str
    device_id: DeviceId
    reserved: bool
    workers: int
    mutex: GpuMutex = field(default_factory=GpuMutex)
    meter: Meter = field(default_factory=Meter)
    busy_slots: set[int] = field(default_factory=set)
    last_params: object = None
    failures: int = 0
    out_because: str | None = None

    def serves(self, priority: Priority) -> bool:
        return self.out_because is None and (priority is Priority.CRITICAL or not self.reserved)

    def free_slot(self, priority: Priority) -> int | None:
        """Critical work has one worker more than the rest."""
        slots = range(self.workers + (priority is Priority.CRITICAL))
        return next((slot for slot in slots if slot not in self.busy_slots), None)

    def count_failure(self, cause: object) -> None:
        self.failures += 1
        if self.failures >= FAILURES_IN_A_ROW and self.out_because is None:
            self.out_because = f"{self.failures} failures in a row, the last being: {cause}"


def ranked(
    devices: Iterable[EngineDevice], priority: Priority, params: object, avoid: object
) -> list[EngineDevice]:
    """The devices that may take the work, best first. `avoid` is among them only if it is alone."""

    def cost(device: EngineDevice) -> tuple[bool, float]:
        # Loading the bases is worse than waiting behind one proof, and better than behind two.
        return not device.reserved, len(device.busy_slots) + 1.5 * (device.last_params != params)

    serving = [device for device in devices if device.serves(priority)]
    return sorted([device for device in serving if device is not avoid] or serving, key=cost)


def _visible_gpus() -> list[DeviceId]:
    return [DeviceId("cuda", index) for index in range(library().device_count("cuda"))]


def _device_ids(name: object) -> list[DeviceId]:
    if isinstance(name, int) and not isinstance(name, bool) and name >= 0:
        name = f"cuda:{name}"
    if not isinstance(name, str) or name == "auto":
        raise ArgumentError(f'a device is {name!r}; give "all", "cpu", an index or a UUID')
    if name.startswith("GPU-"):
        uuid = "GPU-" + name.removeprefix("GPU-").lower()
        wanted = [gpu for gpu in _visible_gpus() if describe(gpu).uuid == uuid]
        if not wanted:
            raise NoDeviceError(f"no visible GPU has the UUID {name!r}")
        return wanted
    if name == "all":
        name = library().default_backend()
    device_id = resolve(name)
    if device_id == DeviceId("cuda"):
        return [DeviceId("cuda", index) for index in usable_gpus()]
    return [device_id]


def _all_device_ids(names: object) -> list[DeviceId]:
    listed = names if isinstance(names, list | tuple) else [names]
    return [device_id for name in listed for device_id in _device_ids(name)]


def make_devices(
    names: str | int | Sequence[str | int], reserved: Sequence[str | int], workers: int
) -> list[EngineDevice]:
    ordinary, kept = _all_device_ids(names), _all_device_ids(reserved)
    # A reserved device takes the place of its last mention among the others.
    for device_id in kept:
        if device_id in ordinary:
            del ordinary[len(ordinary) - 1 - ordinary[::-1].index(device_id)]
    if not ordinary:
        raise ArgumentError("no device is left for jobs that are not critical")
    device_ids = ordinary + kept
    if len({device_id.backend for device_id in device_ids}) > 1:
        raise ArgumentError("an engine runs on GPUs or on the CPU, not on both")
    return [
        EngineDevice(
            number,
            f"{device_id}#{number}" if device_ids.count(device_id) > 1 else str(device_id),
            device_id,
            reserved=number >= len(ordinary),
            workers=workers,
        )
        for number, device_id in enumerate(device_ids)
    ]
