"""Checks a parameter file's points and takes its digest, in one pass."""

import os

from pysupraseal._core.params import Digest, Params, Progress
from pysupraseal._system.devices import DeviceId
from pysupraseal._system.library import library


def check_points(
    params: Params, device_id: DeviceId, *, subgroups: bool, hashed: bool, progress: Progress
) -> str | None:
    """Raises ParamsError at the first bad point. With `hashed`, returns the file's digest."""
    digest, done = Digest(), 0

    def observe(piece: memoryview) -> None:
        nonlocal done
        if hashed:
            digest.update(piece)
        done += len(piece)
        progress(done, params.file_bytes)

    path = os.fsencode(params.path)
    library().check_params(path, device_id.backend, device_id.first, subgroups, observe)
    return digest.hex() if hashed else None
