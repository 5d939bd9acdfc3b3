"""The facts of a parameter file."""

import hashlib
import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from pysupraseal._core.file_kinds import FileKind, naming_mistakes
from pysupraseal._core.verifier import VerifyingKey, key_for_own_proofs
from pysupraseal._system.files import AnyPath, as_path, reading
from pysupraseal._system.library import library
from pysupraseal.errors import ParamsError

# Is told the bytes done and the bytes in all. An exception from it stops the work.
Progress: TypeAlias = Callable[[int, int], None]

_CHUNK_BYTES = 1 << 22


class Params:
    """A .params file whose layout is checked. This needs no device, and loads no bases."""

    def __init__(self, path: AnyPath) -> None:
        self._path = as_path(path).absolute()
        with naming_mistakes(path, ParamsError, FileKind.PARAMS):
            self._info = library().read_params_info(os.fsencode(self._path))

    def __repr__(self) -> str:
        return f"Params({os.fspath(self._path)!r})"

    @property
    def path(self) -> Path:
        return self._path

    @property
    def domain_size(self) -> int:
        """The most constraints that an assignment may have: a power of two."""
        return self._info["h"] + 1

    @property
    def input_count(self) -> int:
        """The length of an assignment's `inputs`, which counts the constant one."""
        return self._info["inputs"]

    @property
    def aux_count(self) -> int:
        return self._info["l"]

    @property
    def a_count(self) -> int:
        """The points of the A query: every input, and the aux values set in a_aux_density."""
        return self._info["a"]

    @property
    def b_count(self) -> int:
        """The points of the B query in each group: the bits set in the two B densities."""
        return self._info["b"]

    @property
    def file_bytes(self) -> int:
        return self._info["file_bytes"]

    @property
    def trailing_bytes(self) -> int:
        """What follows the last point. Ceremonies put a transcript there."""
        return self._info["trailing_bytes"]

    @cached_property
    def verifying_key(self) -> VerifyingKey:
        """Read from the file at first use."""
        self._own_key._check_ic(self._path)
        return self._own_key

    @cached_property
    def _own_key(self) -> VerifyingKey:
        return key_for_own_proofs(self._path)

    def digest(self, *, progress: Progress | None = None) -> str:
        """The digest in Filecoin's parameters.json: the first 16 bytes of BLAKE2b-512, in hex."""
        return file_digest(self._path, progress)


def own_key_of(params: Params) -> VerifyingKey:
    """For proofs over these very parameters: see `key_for_own_proofs`."""
    return params._own_key


class Digest:
    """Filecoin's digest of a file."""

    def __init__(self) -> None:
        self._state = hashlib.blake2b()
        self.update = self._state.update

    def hex(self) -> str:
        return self._state.digest()[:16].hex()


def file_digest(path: AnyPath, progress: Progress | None = None) -> str:
    digest, done = Digest(), 0
    with reading(path, ParamsError) as file:
        total = os.fstat(file.fileno()).st_size
        while chunk := file.read(_CHUNK_BYTES):
            digest.update(chunk)
            done += len(chunk)
            if progress:
                progress(done, total)
    return digest.hex()
