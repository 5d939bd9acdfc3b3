"""Makes prepared keys. cuda/prepare/README.md has the algebra and the format."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from pysupraseal._circuit.circuit import Circuit, as_circuit, require_fit
from pysupraseal._core.params import Params, Progress
from pysupraseal._core.points import G1_BYTES
from pysupraseal._system.devices import resolve
from pysupraseal._system.files import AnyPath, reading, require_room, writing
from pysupraseal._system.host import available_memory
from pysupraseal._system.sizes import format_size, parse_size
from pysupraseal.errors import OutOfMemoryError, ParamsError, WriteError

_HEADER_AND_CHECKSUM_BYTES = 64


class Preparation(NamedTuple):
    """What preparing one key takes."""

    file_bytes: int
    host_bytes: int

    @classmethod
    def of(cls, params: Params, circuit: Circuit) -> "Preparation":
        variables = -(-params.input_count // 64) * 64 + params.aux_count
        return cls(
            _HEADER_AND_CHECKSUM_BYTES + (circuit.constraint_count + variables) * G1_BYTES,
            129 * params.domain_size + 100 * variables,
        )


def prepared_path(params_path: Path) -> Path:
    return params_path.parent / (params_path.name.removesuffix(".params") + ".prepared")


def prepare_key(
    params: Params | AnyPath,
    circuit: Circuit,
    *,
    device: str = "auto",
    vram_limit: int | str | None = None,
    progress: Progress | None = None,
) -> Path:
    """Writes a prepared key beside the parameters, as .prepared, and gives its path.

    From then on, this circuit's witnesses give the same proofs for less work. The key is checked
    against the parameters, and the file appears whole or not at all.
    """
    limit = 0 if vram_limit is None else parse_size("vram_limit", vram_limit)
    params, circuit = params if isinstance(params, Params) else Params(params), as_circuit(circuit)
    require_fit(circuit, params)
    device_id, needs = resolve(device, warn=True), Preparation.of(params, circuit)
    if needs.host_bytes > (available := available_memory()):
        raise OutOfMemoryError(
            f"preparing {params.path} takes {format_size(needs.host_bytes)} of host memory, and "
            f"{format_size(available)} is available"
        )
    path, place = prepared_path(params.path), (device_id.backend, device_id.first, limit)
    draft = (
        f".{path.name}.draft"  # fixed, so that gigabytes which a kill left there are found again
    )
    with _alone(params.path), writing(path, draft_name=draft) as file, circuit._reading():
        require_room(file, needs.file_bytes)
        told = progress or (lambda *_: None)
        circuit._owner().prepare_key(os.fsencode(params.path), *place, file.write, told)
    return path


@contextmanager
def _alone(params_path: Path) -> Iterator[None]:
    with reading(params_path, ParamsError) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise WriteError(f"{params_path} is being prepared already") from None
        yield
