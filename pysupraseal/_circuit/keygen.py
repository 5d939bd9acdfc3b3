"""Groth16's setup by a single party. It is no ceremony: that party could forge proofs."""

import os
import shutil
import tempfile
import warnings
import weakref
from pathlib import Path

from pysupraseal._circuit.circuit import Circuit, as_circuit
from pysupraseal._core.params import Params, Progress
from pysupraseal._core.points import G1_BYTES, G2_BYTES
from pysupraseal._core.verifier import COUNT_BYTES, KEY_BYTES
from pysupraseal._system.devices import DeviceId, resolve
from pysupraseal._system.files import AnyPath, as_path, require_room, writing
from pysupraseal.errors import NoCeremonyWarning

NO_CEREMONY = (
    "this setup is no ceremony: whoever controls this machine could forge proofs, "
    "so use its parameters for tests and development only"
)


def setup(
    circuit: Circuit,
    path: AnyPath | None = None,
    *,
    device: str = "auto",
    progress: Progress | None = None,
) -> Params:
    """Makes parameters for tests and development, and warns that this is no ceremony.

    Writes `path`, and its verifying key beside it as .vk; each appears whole or not at all. With no
    path the files are temporary, and last until the Params and every Prover of it are gone.
    """
    circuit, named = as_circuit(circuit), None if path is None else as_path(path)
    device_id = resolve(device, warn=True)
    warnings.warn(NO_CEREMONY, NoCeremonyWarning, stacklevel=2)
    if named:
        return write_params(circuit, named, device_id, progress)
    folder = Path(tempfile.mkdtemp(prefix="pysupraseal-"))
    try:
        params = write_params(circuit, folder / "setup.params", device_id, progress)
    except BaseException:
        _remove(folder, os.getpid())
        raise
    weakref.finalize(params, _remove, folder, os.getpid())
    return params


def key_path(params_path: Path) -> Path:
    return params_path.parent / (params_path.name.removesuffix(".params") + ".vk")


def write_params(
    circuit: Circuit, path: Path, device_id: DeviceId, progress: Progress | None
) -> Params:
    key_bytes, total = _file_sizes(circuit)
    # The large file is on disk before either gets its name, so the two change together.
    with writing(key_path(path)) as key_file, writing(path) as file:
        require_room(file, total)

        def write(piece: memoryview) -> None:
            if file.tell() < key_bytes:
                key_file.write(piece[: key_bytes - file.tell()])
                key_file.flush()
            file.write(piece)
            if progress:
                progress(file.tell(), total)

        with circuit._reading():
            circuit._owner().setup(device_id.backend, device_id.first, write)
    return Params(path)


def _file_sizes(circuit: Circuit) -> tuple[int, int]:
    """Of the .vk and of the .params."""
    sizes = circuit._section_sizes()
    key = KEY_BYTES + COUNT_BYTES + sizes["input_count"] * G1_BYTES
    in_g1 = sizes["domain_size"] - 1 + sizes["aux_count"] + sizes["a_count"] + sizes["b_count"]
    return key, key + 5 * COUNT_BYTES + in_g1 * G1_BYTES + sizes["b_count"] * G2_BYTES


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked child must leave its parent's files alone
        shutil.rmtree(folder, ignore_errors=True)
