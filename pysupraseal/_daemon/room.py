"""Whether a circuit's jobs will find room: in memory, on the devices, and on disk."""

import os
import shutil
from pathlib import Path

from pysupraseal._circuit import Circuit
from pysupraseal._core.params import Params
from pysupraseal._daemon.config import Config
from pysupraseal._engine import Engine
from pysupraseal._engine.forecast import Forecast, forecast
from pysupraseal._system.sizes import format_size
from pysupraseal.errors import OutOfMemoryError, WriteError
from pysupraseal.filecoin import Kind, Parameters
from pysupraseal.filecoin._file_checks import recording_places
from pysupraseal.filecoin._request import default_priority

_POSTS = (Kind.WINDOW_POST, Kind.WINNING_POST)


def demand_of(engine: Engine, kind: Kind, params: Params, circuit: Circuit | None) -> Forecast:
    # Nearly all of a PoSt's values are neither 0 nor 1, and under 2% of the other kinds'.
    others = params.aux_count if kind in _POSTS else params.aux_count // 50
    return forecast(engine, params, circuit, others, default_priority(kind))


def require_memory(demand: Forecast, kept_bytes: int, config: Config) -> None:
    """`kept_bytes` is what other parameters hold for good."""
    if not demand.fits_a_device:
        refusals = "; ".join(f"{name}: {why}" for name, why in demand.refusals.items())
        raise OutOfMemoryError(f"no device has room ({refusals}). {vram_setting(config)}".strip())
    needed, room = demand.least_params_bytes + demand.witness_bytes, demand.room_bytes - kept_bytes
    if needed > room:
        raise OutOfMemoryError(
            f"a job needs {format_size(needed)} of host memory, and the budget leaves it "
            f"{format_size(max(room, 0))}. {budget_setting(config)}"
        )


def budget_setting(config: Config) -> str:
    if config.total_budget is not None:
        return "The budget is memory.total_budget."
    margin = "an eighth" if config.safety_margin is None else "memory.safety_margin"
    return f"The budget is the memory that was available at the start, less {margin}."


def vram_setting(config: Config) -> str:
    if config.vram_limit is not None:
        return "The VRAM limit is gpus.vram_limit."
    is_set = os.environ.get("PYSUPRASEAL_VRAM_LIMIT", "").strip() not in ("", "0")
    return "The VRAM limit is PYSUPRASEAL_VRAM_LIMIT." if is_set else ""


def recording_bytes(kind: Kind, aux_count: int) -> int:
    """A little above the truth for each of Filecoin's circuits."""
    return aux_count * (70 if kind in _POSTS else 48)


def recording_folder(files: Parameters) -> Path:
    folders = [path.parent for path in recording_places(files)]
    for folder in folders:
        if is_writable(folder):
            return folder
    raise WriteError(
        f"the circuit cannot be recorded: neither {' nor '.join(map(str, folders))} can be "
        "written. XDG_CACHE_HOME moves the second"
    )


def is_writable(folder: Path) -> bool:
    """Or can be made."""
    nearest = _nearest_existing(folder)
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)


def free_disk_bytes(folder: Path) -> int:
    return shutil.disk_usage(_nearest_existing(folder)).free


def require_disk(files: Parameters, params: Params) -> None:
    """For the recording, which would otherwise fill the disk and fail after minutes."""
    folder, needed = recording_folder(files), recording_bytes(files.kind, params.aux_count)
    if needed > (free := free_disk_bytes(folder)):
        raise WriteError(
            f"recording the circuit needs about {format_size(needed)}, and {folder} has "
            f"{format_size(free)} free"
        )


def _nearest_existing(folder: Path) -> Path:
    return next(filter(os.path.exists, (folder, *folder.parents)))
