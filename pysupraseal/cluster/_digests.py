"""Tells whether two machines have the same parameters, and reads each version of a file once."""

import fcntl
import os
import re
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pysupraseal._cache import cache_folder
from pysupraseal._file_version import Version
from pysupraseal._params import file_digest
from pysupraseal.errors import ParamsError

# Smaller files are hashed in a tenth of a second, which is worth no note on disk.
LEAST_NOTED_BYTES = 64 << 20


class NotHeldError(ParamsError):
    """A node's file is missing, or is not the caller's."""


class Reference(NamedTuple):
    """All of a parameter file that travels."""

    path: Path  # the caller's
    size: int
    digest: str

    def locate(self) -> Path:
        """This node's copy."""
        path = local_path(self.path)
        try:
            if (version := Version.of(path)).size != self.size:
                raise ParamsError(f"{path} has {version.size} bytes, not {self.size}")
            if (digest := digest_of(path, version)) != self.digest:
                raise ParamsError(f"{path} has the digest {digest}, not {self.digest}")
        except ParamsError as error:
            raise NotHeldError(str(error)) from None
        return path


def local_path(callers: Path) -> Path:
    folder = os.environ.get("PYSUPRASEAL_PARAMS_DIR")
    return Path(folder, callers.name).absolute() if folder else callers


@lru_cache(1024)
def digest_of(path: Path, version: Version) -> str:
    """A note in the user's cache serves the machine's other processes, and later ones."""
    with ExitStack() as stack:
        note = None
        if version.size >= LEAST_NOTED_BYTES:
            with suppress(OSError):
                note = _lock_note(version, stack)
                if noted := re.fullmatch(rb"([0-9a-f]{32})\n", os.pread(note, 64, 0)):
                    return noted[1].decode()
        digest = file_digest(path)
        version.require_current(path)
        if note is not None:
            with suppress(OSError):
                os.truncate(note, 0)
                os.pwrite(note, f"{digest}\n".encode(), 0)
        return digest


def _lock_note(version: Version, stack: ExitStack) -> int:
    folder = cache_folder() / "digests"
    folder.mkdir(parents=True, exist_ok=True)
    note = os.open(folder / "-".join(map(str, version)), os.O_RDWR | os.O_CREAT, 0o600)
    stack.callback(os.close, note)
    fcntl.flock(note, fcntl.LOCK_EX)
    return note
