"""What can be told of a circuit's files without reading their bases, and how to mend them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from pysupraseal._circuit.circuit import Circuit, require_fit
from pysupraseal._core.params import Digest, Params
from pysupraseal._core.points import G1_BYTES
from pysupraseal._core.verifier import COUNT_BYTES, KEY_BYTES, key_for_own_proofs
from pysupraseal._system.file_version import Version
from pysupraseal._system.files import reading
from pysupraseal.errors import CircuitError, ParamsError
from pysupraseal.filecoin._fetching import how_to_fetch, require_present
from pysupraseal.filecoin._parameters import Parameters
from pysupraseal.filecoin._recording import _places


def require_sound(files: Parameters, setting: str | None = None) -> Params:
    """Both files are there and whole, and hold one key. `setting` is what names their folder."""
    for path in (files.params_path, files.vk_path):
        require_present(path, files.kind, files.sector_size, setting)
    return _checked(files, Version.of(files.params_path), Version.of(files.vk_path))


def require_own_circuit(files: Parameters, circuit: Circuit) -> None:
    try:
        require_fit(circuit, Params(files.params_path))
    except CircuitError as error:
        if has_published_key(files) and (recording := recording_of(files)):
            raise CircuitError(
                f"{recording} is of another circuit than Filecoin's parameters beside it: "
                "remove it, so that it is recorded again"
            ) from None
        raise ParamsError(f"{error}. {how_to_replace(files)}") from None


def has_published_key(files: Parameters) -> bool:
    """If not, the chain rejects the proofs, although they verify here."""
    return _is_published(files, _key_of(Params(files.params_path)))


def recording_of(files: Parameters) -> Path | None:
    """It may be damaged."""
    return next(filter(os.path.isfile, recording_places(files)), None)


def recording_places(files: Parameters) -> list[Path]:
    return _places(files.params_path.with_suffix(".circuit"))


@lru_cache(64)
def _checked(files: Parameters, *_: Version) -> Params:
    with _advising(files):
        params = Params(files.params_path)
    own_key = _key_of(params)
    with _advising(files):
        key = bytes(key_for_own_proofs(files.vk_path))
    if key == own_key:
        return params
    if _is_published(files, key):
        fault = f"{files.params_path} does not hold Filecoin's key, as its .vk file does"
    elif _is_published(files, own_key):
        fault = f"{files.vk_path} is not Filecoin's key, which its .params file holds"
    else:
        raise ParamsError(
            f"{files.vk_path} is not the key of its .params file, and neither is Filecoin's. "
            f"Remove both, and fetch them with {how_to_fetch(files.folder, files.sector_size)}"
        )
    raise ParamsError(f"{fault}. {how_to_replace(files)}")


def _key_of(params: Params) -> bytes:
    with reading(params.path, ParamsError) as file:
        return file.read(KEY_BYTES + COUNT_BYTES + params.input_count * G1_BYTES)


def _is_published(files: Parameters, key: bytes) -> bool:
    digest = Digest()
    digest.update(key)
    return digest.hex() == files._files()[1].digest


def how_to_replace(files: Parameters) -> str:
    return f"Remove it, and fetch it again with {how_to_fetch(files.folder, files.sector_size)}"


@contextmanager
def _advising(files: Parameters) -> Iterator[None]:
    try:
        yield
    except ParamsError as error:
        raise ParamsError(f"a file is damaged: {error}. {how_to_replace(files)}") from None
