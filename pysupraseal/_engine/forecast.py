"""What a job of witnesses would take of an engine, by the rules that will admit it."""

from typing import NamedTuple

from pysupraseal._circuit.circuit import Circuit, owner_of
from pysupraseal._core.params import Params
from pysupraseal._engine.engine import Engine
from pysupraseal._engine.job import Priority
from pysupraseal._engine.needs import plan_of
from pysupraseal._engine.task import witness_bytes
from pysupraseal.errors import OutOfMemoryError


class Forecast(NamedTuple):
    params_bytes: int  # of host memory, as are the next three
    least_params_bytes: int  # with no copies, so that every base that streams is read from the file
    witness_bytes: int
    room_bytes: int  # what the budget gives this priority, before any parameters are kept
    gpu_bytes: dict[str, int]
    refusals: dict[str, str]  # of the devices where it does not fit
    fits_a_device: bool


def forecast(
    engine: Engine, params: Params, circuit: Circuit | None, other_count: int, priority: Priority
) -> Forecast:
    """Without the circuit, it leaves out what evaluating that takes."""
    owner = owner_of(circuit) if circuit else None
    gpu_bytes, refusals, fits_a_device = {}, {}, False
    for device in engine._scheduler.devices:
        if priority is Priority.CRITICAL or not device.reserved:
            try:
                plan = plan_of(params, device.device_id, engine._vram_limit, owner, other_count)
            except OutOfMemoryError as error:
                refusals[device.label] = str(error)
                continue
            fits_a_device = True
            if device.device_id.backend == "cuda":
                gpu_bytes[device.label] = plan["device_bytes"]
    plans = (
        engine._needs_of(params),
        engine._needs_of(params, circuit=owner, other_count=other_count),
    )
    witness, room = witness_bytes(params, 0), engine._scheduler.budget._limit(priority)
    copy_limit = plans[0].copy_limit(room - witness)
    return Forecast(
        max(needs.host_bytes(copy_limit) for needs in plans),
        max(needs.work_bytes for needs in plans),
        witness,
        room,
        gpu_bytes,
        refusals,
        fits_a_device,
    )
