"""What a job of witnesses would take of an engine, by the rules that will admit it."""

from typing import NamedTuple

from pysupraseal._circuit.circuit import Circuit, owner_of
from pysupraseal._core.params import Params
from pysupraseal._engine.engine import Engine
from pysupraseal._engine.job import Priority
from pysupraseal._engine.task import witness_bytes
from pysupraseal._system.library import library
from pysupraseal.errors import OutOfMemoryError


class Forecast(NamedTuple):
    params_bytes: int  # of host memory, as are the next two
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
    sizes = params.input_count, params.domain_size - 1, params.aux_count, params.a_count
    job = engine._vram_limit or 0, owner, other_count
    gpu_bytes, refusals, fits_a_device = {}, {}, False
    for device in engine._scheduler.devices:
        if priority is Priority.CRITICAL or not device.reserved:
            backend, gpu = device.device_id.backend, device.device_id.first
            try:
                plan = library().plan_job((*sizes, params.b_count), backend, gpu, *job)
            except OutOfMemoryError as error:
                refusals[device.label] = str(error)
                continue
            fits_a_device = True
            if backend == "cuda":
                gpu_bytes[device.label] = plan["device_bytes"]
    plans = (
        engine._needs_of(params),
        engine._needs_of(params, circuit=owner, other_count=other_count),
    )
    return Forecast(
        max(needs.host_bytes for needs in plans),
        witness_bytes(params, 0),
        engine._scheduler.budget._limit(priority),
        gpu_bytes,
        refusals,
        fits_a_device,
    )
