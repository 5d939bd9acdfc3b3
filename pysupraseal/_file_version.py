"""Tells whether a parameter file is still the one that was read."""

import os
from pathlib import Path
from typing import NamedTuple, Self

from pysupraseal._files import reading
from pysupraseal.errors import ParamsError


class Version(NamedTuple):
    """Changes with a file's contents, even if a copy has restored its modification time."""

    device: int
    inode: int
    size: int
    modified: int
    changed: int

    @classmethod
    def of(cls, path: Path) -> Self:
        with reading(path, ParamsError) as file:
            facts = os.fstat(file.fileno())
        return cls(facts.st_dev, facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)

    def require_current(self, path: Path) -> None:
        if self != self.of(path):
            raise ParamsError(f"{path} has changed while it was being read")
