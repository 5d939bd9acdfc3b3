"""The files of one of Filecoin's circuits."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pysupraseal._circuit.circuit import Circuit
from pysupraseal._core.params import Progress, file_digest
from pysupraseal._system.files import AnyPath, as_path
from pysupraseal._system.sizes import parse_size
from pysupraseal.errors import ArgumentError
from pysupraseal.filecoin._fetching import require_present
from pysupraseal.filecoin._kind import SECTOR_SIZES, Kind
from pysupraseal.filecoin._recording import recorded_circuit
from pysupraseal.filecoin._worker import Cancelled
from pysupraseal.filecoin._workers import borrow

_DEFAULT_FOLDER = "/var/tmp/filecoin-proof-parameters"


class _Published(NamedTuple):
    name: str
    digest: str


_published: dict[tuple[Kind, int], tuple[_Published, _Published]] = {}


def parameter_folder(given: AnyPath | None) -> Path:
    default = os.environ.get("FIL_PROOFS_PARAMETER_CACHE") or _DEFAULT_FOLDER
    return as_path(default if given is None else given).absolute()


@dataclass(frozen=True, init=False)
class Parameters:
    """Where the files for one kind of proof and one sector size are. They need not exist.

    sector_size: in bytes, or as in "32GiB".
    folder: by default FIL_PROOFS_PARAMETER_CACHE, or else Filecoin's usual folder.
    """

    kind: Kind
    sector_size: int
    folder: Path

    def __init__(
        self, kind: Kind | str, sector_size: int | str, folder: AnyPath | None = None
    ) -> None:
        if kind not in list(Kind):
            raise ArgumentError(f"kind is {kind!r}; give one of {', '.join(Kind)}")
        if (size := parse_size("sector_size", sector_size)) not in SECTOR_SIZES:
            sizes = ", ".join(SECTOR_SIZES.values())
            raise ArgumentError(f"sector_size is {sector_size!r}; give one of {sizes}")
        vars(self).update(kind=Kind(kind), sector_size=size, folder=parameter_folder(folder))

    @property
    def params_path(self) -> Path:
        return self.folder / self._files()[0].name

    @property
    def vk_path(self) -> Path:
        return self.folder / self._files()[1].name

    def require(self) -> None:
        """Raises ParamsError, with the command that fetches it, if either file is missing."""
        self._require(self.params_path, self.vk_path)

    def mismatched_files(self, *, progress: Progress | None = None) -> list[Path]:
        """Reads both files, and lists those whose digest is not the one that Filecoin published."""
        self.require()
        params, key = self._files()
        found = [
            (self.params_path, file_digest(self.params_path, progress) == params.digest),
            (self.vk_path, file_digest(self.vk_path) == key.digest),
        ]
        return [path for path, matches in found if not matches]

    def circuit(self, *, progress: Progress | None = None, cancelled: Cancelled = None) -> Circuit:
        """Maps the circuit's recording, or first makes it, while `progress` is told the rows.

        All callers get one object for as long as any of them keeps it.
        """
        path = self.params_path.with_suffix(".circuit")
        return recorded_circuit(self.kind, self.sector_size, path, progress, cancelled)

    def _require(self, *paths: Path) -> None:
        for path in paths:
            require_present(path, self.kind, self.sector_size)

    def _files(self) -> tuple[_Published, _Published]:
        if (key := (self.kind, self.sector_size)) not in _published:
            command = {"command": "describe", "kind": self.kind, "sector_size": self.sector_size}
            with borrow() as worker:
                files = worker.call(command).head
            _published[key] = _Published(**files["params"]), _Published(**files["vk"])
        return _published[key]
