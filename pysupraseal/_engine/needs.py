"""What the library's plans ask of the host, over several devices."""

from collections.abc import Iterable
from typing import NamedTuple

from pysupraseal._core.params import Params
from pysupraseal._native.circuits import CircuitOwner
from pysupraseal._system.devices import DeviceId
from pysupraseal._system.library import library
from pysupraseal.errors import OutOfMemoryError


class Needs(NamedTuple):
    host_bytes: int
    shares_uploads: bool  # partitions that are proved together stream bases once


def needs_of(
    params: Params,
    device_ids: Iterable[DeviceId],
    vram_limit: int | None,
    circuit: CircuitOwner | None = None,
    other_count: int = 0,
) -> Needs:
    """An upper bound, provided that no other program uses a GPU."""
    sizes = params.input_count, params.domain_size - 1, params.aux_count, params.a_count
    bases, job = params.file_bytes - params.trailing_bytes, (vram_limit or 0, circuit, other_count)
    try:
        plans = [
            library().plan_job((*sizes, params.b_count), device_id.backend, device_id.first, *job)
            for device_id in set(device_ids)
        ]
    except OutOfMemoryError:  # the device may still have room, and will say so itself if not
        return Needs(bases, shares_uploads=False)
    copies = min(bases, sum({plan["host_key_bytes"] for plan in plans}))
    work = sum(plan["host_work_bytes"] for plan in plans)
    return Needs(copies + work, all(plan["shared_upload_bytes"] for plan in plans))
