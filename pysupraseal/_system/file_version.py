"""A file's identity: its Version on one machine, and its Fingerprint among machines."""

import hashlib
import os
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

from pysupraseal._system.files import reading
from pysupraseal.errors import ParamsError

SAMPLES = 64
SAMPLE_BYTES = 64 << 10


class Version(NamedTuple):
    """The same by every path to a file. Changes with its contents, even if its time is restored."""

    device: int
    inode: int
    size: int
    modified: int
    changed: int

    @classmethod
    def of(cls, path: Path) -> Self:
        with reading(path, ParamsError) as file:
            return cls.of_status(os.fstat(file.fileno()))

    @classmethod
    def of_status(cls, facts: os.stat_result) -> Self:
        return cls(facts.st_dev, facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)

    def as_loaded(self) -> Self:
        """As the library sees it: a new owner, mode or link is no reason to load a file again."""
        return self._replace(changed=0)

    def require_current(self, path: Path) -> None:
        if self != self.of(path):
            raise ParamsError(f"{path} has changed while it was being read")


class Fingerprint(NamedTuple):
    """Tells apart the parameters of two circuits, or of two ceremonies, by reading 4 MiB at most.

    The samples are spread evenly from the first byte, where the verifying key is, to the last.
    Damage between them goes unseen here: loading checks every point, and every proof is verified.
    """

    size: int
    digest: str

    def __str__(self) -> str:
        return f"the digest {self.digest} (sampled from {self.size} bytes)"


@lru_cache(1024)
def fingerprint_of(path: Path, version: Version) -> Fingerprint:
    digest, last_start = hashlib.blake2b(digest_size=16), max(0, version.size - SAMPLE_BYTES)
    with reading(path, ParamsError) as file:
        for number in range(SAMPLES):
            start = last_start * number // (SAMPLES - 1)
            digest.update(os.pread(file.fileno(), SAMPLE_BYTES, start))
    version.require_current(path)
    return Fingerprint(version.size, digest.hexdigest())
