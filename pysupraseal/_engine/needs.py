"""What the library's plans ask of the host, over several devices."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from pysupraseal._circuit.prepared import prepared_path
from pysupraseal._core.params import Params
from pysupraseal._native.circuits import CircuitOwner
from pysupraseal._system.devices import DeviceId
from pysupraseal._system.library import library
from pysupraseal.errors import OutOfMemoryError


class Needs(NamedTuple):
    copy_bytes: int  # of what streams; bases that get no copy are read from the file
    work_bytes: int
    shares_uploads: bool  # partitions that are proved together stream bases once
    shares_work: bool  # for that reason or another, they are faster together

    def copy_limit(self, room: int) -> int:
        return max(0, room - self.work_bytes)

    def host_bytes(self, copy_limit: int) -> int:
        return min(self.copy_bytes, copy_limit) + self.work_bytes


def plan_of(
    params: Params,
    device_id: DeviceId,
    vram_limit: int | None,
    circuit: CircuitOwner | None,
    other_count: int,
) -> dict[str, int]:
    sizes = params.input_count, params.domain_size - 1, params.aux_count, params.a_count
    prepared = circuit is not None and os.path.exists(prepared_path(params.path))  # noqa: PTH110
    job = vram_limit or 0, circuit, other_count, prepared
    return library().plan_job((*sizes, params.b_count), device_id.backend, device_id.first, *job)


def needs_of(
    params: Params,
    device_ids: Iterable[DeviceId],
    vram_limit: int | None,
    circuit: CircuitOwner | None = None,
    other_count: int = 0,
) -> Needs:
    """An upper bound, provided that no other program uses a GPU."""
    bases, job = params.file_bytes - params.trailing_bytes, (vram_limit, circuit, other_count)
    try:
        plans = [plan_of(params, device_id, *job) for device_id in set(device_ids)]
    except OutOfMemoryError:  # the device may still have room, and will say so itself if not
        return Needs(bases, 0, shares_uploads=False, shares_work=False)
    copies = {plan["host_key_bytes"] for plan in plans}  # devices share those that they both need
    return Needs(
        max(*copies, min(bases, sum(copies))),
        sum(plan["host_work_bytes"] for plan in plans),
        all(plan["shared_upload_bytes"] for plan in plans),
        all(plan["shares_work"] for plan in plans),
    )
