"""The engine's devices, their health, and which one a partition goes to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from pysupraseal._engine.job import Priority
from pysupraseal._engine.stats import Meter
from pysupraseal._prover import GpuMutex
from pysupraseal._system.devices import Target, describe, resolve
from pysupraseal._system.library import library
from pysupraseal.errors import ArgumentError, NoDeviceError

FAILURES_IN_A_ROW = 3


@dataclass(eq=False)
class Lane:
    """One entry of the engine's devices. A device that is listed twice is two lanes."""

    number: int
    label: str
    target: Target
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


def ranked(lanes: Iterable[Lane], priority: Priority, params: object, avoid: object) -> list[Lane]:
    """The lanes that may take the work, best first. `avoid` is among them only if it is alone."""

    def cost(lane: Lane) -> tuple[bool, float]:
        # Loading the bases is worse than waiting behind one proof, and better than behind two.
        return not lane.reserved, len(lane.busy_slots) + 1.5 * (lane.last_params != params)

    serving = [lane for lane in lanes if lane.serves(priority)]
    return sorted([lane for lane in serving if lane is not avoid] or serving, key=cost)


def _visible_gpus() -> list[Target]:
    return [Target("cuda", index) for index in range(library().device_count("cuda"))]


def _targets(device: object) -> list[Target]:
    if isinstance(device, int) and not isinstance(device, bool) and device >= 0:
        device = f"cuda:{device}"
    if not isinstance(device, str) or device == "auto":
        raise ArgumentError(f'a device is {device!r}; give "all", "cpu", an index or a UUID')
    if device.startswith("GPU-"):
        uuid = "GPU-" + device.removeprefix("GPU-").lower()
        wanted = [gpu for gpu in _visible_gpus() if describe(gpu).uuid == uuid]
        if not wanted:
            raise NoDeviceError(f"no visible GPU has the UUID {device!r}")
        return wanted
    if device == "all":
        device = library().default_backend()
    target = resolve(device)
    return _visible_gpus() if target == Target("cuda") else [target]


def _all_targets(devices: object) -> list[Target]:
    listed = devices if isinstance(devices, list | tuple) else [devices]
    return [target for device in listed for target in _targets(device)]


def make_lanes(
    devices: str | int | Sequence[str | int], reserved: Sequence[str | int], workers: int
) -> list[Lane]:
    ordinary, kept = _all_targets(devices), _all_targets(reserved)
    # A reserved device takes the place of its last mention among the others.
    for target in kept:
        if target in ordinary:
            del ordinary[len(ordinary) - 1 - ordinary[::-1].index(target)]
    if not ordinary:
        raise ArgumentError("no device is left for jobs that are not critical")
    targets = ordinary + kept
    if len({target.backend for target in targets}) > 1:
        raise ArgumentError("an engine runs on GPUs or on the CPU, not on both")
    return [
        Lane(
            number,
            f"{target}#{number}" if targets.count(target) > 1 else str(target),
            target,
            reserved=number >= len(ordinary),
            workers=workers,
        )
        for number, target in enumerate(targets)
    ]
