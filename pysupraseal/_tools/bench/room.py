"""Refuses a run that the disk or the memory cannot hold, before any of it is made."""

import shutil
from pathlib import Path

from pysupraseal._core.layout import SCALAR_BYTES
from pysupraseal._core.points import G1_BYTES, G2_BYTES
from pysupraseal._synthetic import SHAPES, Shape
from pysupraseal._system.host import available_memory, is_in_memory
from pysupraseal._system.sizes import format_size
from pysupraseal.errors import OutOfMemoryError, WriteError
from pysupraseal.filecoin import Kind, Parameters

_CIRCUIT_BYTES_A_ROW = 68  # at most, in Filecoin's circuits


def estimate_params_bytes(shape: Shape) -> int:
    b_points = shape.inputs / 3 + shape.b_density * shape.aux
    g1_points = 2 * shape.inputs + shape.domain + (1 + shape.a_density) * shape.aux + b_points
    return int(g1_points * G1_BYTES + b_points * G2_BYTES)


def estimate_host_bytes(shape: Shape, gpu_bytes: int | None) -> int:
    """`gpu_bytes` is what a proof may use of the GPU, or None on the CPU."""
    assignment = (3 * shape.constraints + shape.aux) * SCALAR_BYTES
    bases, transforms = estimate_params_bytes(shape), 3 * shape.domain * SCALAR_BYTES
    if gpu_bytes is None:
        return assignment + bases + transforms
    return assignment + (0 if bases + transforms < gpu_bytes else bases)


def check_room(shape: Shape, folder: Path, gpu_bytes: int | None) -> None:
    file_bytes, free = estimate_params_bytes(shape), shutil.disk_usage(folder).free
    advice = "raise --shrink (each step halves it)"
    if file_bytes > free:
        raise WriteError(
            f"the parameter file needs {format_size(file_bytes)}, and {folder} has "
            f"{format_size(free)} free; choose another --dir, or {advice}"
        )
    needed, available = estimate_host_bytes(shape, gpu_bytes), available_memory()
    if is_in_memory(folder):
        needed += file_bytes
        advice += f", or choose a --dir on disk, since {folder} is in memory"
    if needed > available:
        raise OutOfMemoryError(
            f"this run needs about {format_size(needed)} of host memory, and "
            f"{format_size(available)} is available; {advice}"
        )


def check_room_for_setup(files: Parameters) -> None:
    """Of throw-away parameters and their circuit, which takes minutes to record."""
    if files.sector_size < 32 << 30:
        return
    shape = SHAPES["snap" if files.kind is Kind.SNAP_DEALS else files.kind]
    free = shutil.disk_usage(files.folder).free
    if (needed := estimate_params_bytes(shape) + _CIRCUIT_BYTES_A_ROW * shape.constraints) > free:
        raise WriteError(
            f"throw-away parameters need about {format_size(needed)}, and {files.folder} has "
            f"{format_size(free)} free; choose another --dir, or give your own with --params"
        )
