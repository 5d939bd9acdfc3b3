"""Parameters and requests for development and benchmarks. No file is ever overwritten."""

import base64
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from pysupraseal._circuit.keygen import write_params
from pysupraseal._core.params import Progress
from pysupraseal._system.devices import DeviceId
from pysupraseal._system.files import write_folder
from pysupraseal.errors import WriteError
from pysupraseal.filecoin._inner_product import srs_path, throwaway_srs
from pysupraseal.filecoin._kind import SECTOR_SIZES, Kind
from pysupraseal.filecoin._messages import COMMITMENTS, PROOF_KINDS
from pysupraseal.filecoin._parameters import Parameters
from pysupraseal.filecoin._worker import Worker, program_path

SECTOR_SIZE = 2048
MINER_ID = 1000  # whom the component seals for, and lotus-bench's default too

_WINDOW_POST_SECTORS = (2, 2, 2, 2349, 2300)  # in a partition, by sector size


class Sample(NamedTuple):
    kind: Kind
    registered_proof: int
    sector_count: int = 1
    is_sealed: bool = True  # or else sparse, which can have any size


SAMPLES = {
    "porep": Sample(Kind.POREP, 5),
    "porep-synthetic": Sample(Kind.POREP, 10),
    "porep-non-interactive": Sample(Kind.POREP, 15),
    "snap-deals": Sample(Kind.SNAP_DEALS, 0),
    "window-post": Sample(Kind.WINDOW_POST, 10, 2),
    "window-post-3-partitions": Sample(Kind.WINDOW_POST, 10, 5),
    "winning-post": Sample(Kind.WINNING_POST, 0),
}


def sparse_sample(files: Parameters) -> Sample:
    """Of the newest interactive variant. A WindowPoSt fills one partition."""
    index = list(SECTOR_SIZES).index(files.sector_size)
    sectors = _WINDOW_POST_SECTORS[index] if files.kind is Kind.WINDOW_POST else 1
    return Sample(files.kind, SAMPLES[files.kind].registered_proof + index, sectors, False)


def make_parameters(
    files: Parameters, device_id: DeviceId, progress: Progress | None
) -> list[Path]:
    """Returns the files that it made: none if both are there."""
    paths = [files.params_path, files.vk_path]
    present = list(filter(os.path.lexists, paths))
    if present == paths:
        return []
    if present:
        raise WriteError(
            f"{present[0]} is there without its partner: remove it, or use a new folder"
        )
    with _drafts(files.folder) as drafts:
        write_params(files.circuit(), drafts / files.params_path.name, device_id, progress)
        return _publish(drafts, files.folder)


def make_srs(folder: Path) -> list[Path]:
    """Writes a throw-away inner-product SRS, unless one is there."""
    if os.path.lexists(path := srs_path(folder)):
        return []
    with _drafts(folder) as drafts:
        write_folder(drafts, {path.name: throwaway_srs()})
        return _publish(drafts, folder)


def make_request(name: str, folder: Path) -> list[Path]:
    """Writes NAME.json unless it is there, and for a PoRep its commit-phase-1 file too.

    A non-interactive one comes with an SRS.
    """
    made = make_srs(folder) if name == "porep-non-interactive" else []
    if os.path.lexists(folder / f"{name}.json"):
        return made
    message = seal(SAMPLES[name])
    contents = {f"{name}.json": _json(message)}
    if "vanilla_proof" in message:
        contents[f"{name}.c1.json"] = message["vanilla_proof"]
    with _drafts(folder) as drafts:
        write_folder(drafts, contents)
        return made + _publish(drafts, folder)


def seal(sample: Sample) -> dict[str, Any]:
    """The fields of the request that Curio would send for new sectors of random data."""
    with tempfile.TemporaryDirectory(prefix="pysupraseal-") as scratch:
        settings = {"TMPDIR": scratch, "FIL_PROOFS_PARENT_CACHE": scratch}
        with Worker(program_path(), settings) as worker:
            fields, parts = worker.call({"command": "sample", **sample._asdict()})
    size = list(SECTOR_SIZES)[sample.registered_proof % len(SECTOR_SIZES)]
    vanilla = [part.tobytes() for part in parts]
    message = {
        "proof_kind": PROOF_KINDS[sample.kind],
        "sector_size": size,
        "registered_proof": sample.registered_proof,
        "miner_id": MINER_ID,
    }
    if sample.kind == Kind.POREP:
        number = fields["sector_number"]
        envelope = {"SectorNum": number, "Phase1Out": vanilla[0], "SectorSize": size}
        return message | {"sector_number": number, "vanilla_proof": _json(envelope)}
    names = COMMITMENTS if sample.kind == Kind.SNAP_DEALS else ("randomness",)
    return message | {name: bytes(fields[name]) for name in names} | {"vanilla_proofs": vanilla}


def _json(fields: dict[str, Any]) -> bytes:
    return json.dumps(fields, default=lambda raw: base64.b64encode(raw).decode()).encode()


@contextmanager
def _drafts(folder: Path) -> Iterator[Path]:
    write_folder(folder, {})
    with tempfile.TemporaryDirectory(prefix=".pysupraseal-", dir=folder) as drafts:
        yield Path(drafts)


def _publish(drafts: Path, folder: Path) -> list[Path]:
    """Links, since a rename would replace a file that has appeared meanwhile."""
    paths = sorted(folder / draft.name for draft in drafts.iterdir())
    for path in paths:
        try:
            path.hardlink_to(drafts / path.name)
        except OSError as error:
            raise WriteError(f"cannot write {path}: {error.strerror}") from error
    return paths
