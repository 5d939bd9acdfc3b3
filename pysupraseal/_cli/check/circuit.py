"""The rows of one kind and sector size. One that gives None is left out."""

import os
import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from pysupraseal._circuit import Circuit
from pysupraseal._circuit.bases import fault_of_prepared_key
from pysupraseal._circuit.prepared import Preparation, prepared_path
from pysupraseal._cli.check.finding import Finding, Verdict
from pysupraseal._cli.output import Activity
from pysupraseal._cli.prepare import KINDS_THAT_GAIN
from pysupraseal._core.params import Params
from pysupraseal._daemon import room
from pysupraseal._daemon.config import Config
from pysupraseal._daemon.folder import Folder
from pysupraseal._engine import Engine
from pysupraseal._system.sizes import format_size
from pysupraseal.errors import CircuitError, OutOfMemoryError, ParamsError
from pysupraseal.filecoin import Kind, Parameters, _file_checks
from pysupraseal.filecoin._fetching import require_present
from pysupraseal.filecoin._inner_product import MOST_PARTITIONS, read_srs, srs_path
from pysupraseal.filecoin._kind import SECTOR_SIZES


@dataclass
class Case:
    files: Parameters
    folder: Folder
    config: Config
    engine: Engine | None  # unless the devices failed, or are a cluster's
    kept: list[Parameters]  # what the daemon keeps loaded
    digests: bool
    shown: Activity
    # What the rows have found good, for those after them.
    params: Params | None = None
    circuit: Circuit | None = None


def _parameters(case: Case) -> Finding:
    files = case.files
    case.params = params = _file_checks.require_sound(files, case.folder.setting)
    text = f"{format_size(params.file_bytes)}, whole, and the .vk is its key"
    facts = {"path": str(params.path), "file_bytes": params.file_bytes}
    if case.digests:
        progress = case.shown.step(f"Hashing {files.kind}")
        if wrong := files.mismatched_files(progress=progress):
            # A .vk that differs is the start of its .params file, which then does too.
            raise ParamsError(
                f"{wrong[0]} is not as published. {_file_checks.how_to_replace(files)}"
            )
        return Finding(f"{text}; both are as published", facts=facts)
    if _file_checks.has_published_key(files):
        return Finding(f"{text}, which is Filecoin's", facts=facts)
    text += ", but not Filecoin's: the chain will reject its proofs"
    return Finding(text, Verdict.WARNING, facts)


def _recording(case: Case) -> Finding | None:
    if not case.params:
        return None
    files, fault = case.files, "there is none"
    for path in filter(os.path.isfile, _file_checks.recording_places(files)):
        try:
            circuit = Circuit.load(path, progress=case.shown.step(f"Reading {files.kind}"))
        except CircuitError as error:
            fault = str(error)
            continue
        _file_checks.require_own_circuit(files, circuit)
        case.circuit, size = circuit, path.stat().st_size
        text = f"{format_size(size)} in {path.parent}, intact, and the parameters are for it"
        return Finding(text, facts={"path": str(path), "file_bytes": size})
    options = f"--kind {files.kind} --record --params {shlex.quote(str(files.folder))}"
    command = f"pysupraseal filecoin params {SECTOR_SIZES[files.sector_size]} {options}"
    raise CircuitError(f"{fault}: run `{command}`, or the daemon will record it when it starts")


def _prepared_key(case: Case) -> Finding | None:
    files = case.files
    if not (case.params and case.circuit):
        return None
    path = prepared_path(files.params_path)
    size = format_size(Preparation.of(case.params, case.circuit).file_bytes)
    options = f"--kind {files.kind} --params {shlex.quote(str(files.folder))}"
    command = f"`pysupraseal filecoin prepare {SECTOR_SIZES[files.sector_size]} {options}`"
    if not os.path.lexists(path):
        advice = f"none, which is fine. {command} makes proofs faster, for {size} of disk"
        return Finding(advice) if files.kind in KINDS_THAT_GAIN else None
    if fault := fault_of_prepared_key(files.params_path, case.circuit):
        return Finding(f"{fault}. Proofs are slower until you run {command}", Verdict.WARNING)
    return Finding(f"{size}, for these parameters and this circuit", facts={"path": str(path)})


def _aggregation(case: Case) -> Finding | None:
    if case.files.kind is not Kind.POREP or not case.params:
        return None
    files, path = case.files, srs_path(case.folder.path)
    try:
        require_present(path, "a non-interactive PoRep", files.sector_size, case.folder.setting)
        read_srs(files.folder, MOST_PARTITIONS)
    except ParamsError as error:
        return Finding(str(error), Verdict.WARNING)
    return Finding(f"{path.name} is there, for non-interactive PoRep", facts={"path": str(path)})


def _memory(case: Case) -> Finding | None:
    if not (case.params and case.engine):
        return None
    kept_bytes = 0
    for other in set(case.kept) - {case.files}:
        with suppress(ParamsError):
            params = Params(other.params_path)
            kept_bytes += room.demand_of(case.engine, other.kind, params, None).params_bytes
    demand = room.demand_of(case.engine, case.files.kind, case.params, case.circuit)
    host = (
        f"{format_size(demand.params_bytes)} for the parameters and at most "
        f"{format_size(demand.witness_bytes)} for a witness"
    )
    places = [f"{format_size(size)} on {name}" for name, size in demand.gpu_bytes.items()]
    text = "; ".join([f"on the host, {host}", *places])
    facts = {
        "params_bytes": demand.params_bytes,
        "witness_bytes": demand.witness_bytes,
        "gpu_bytes": demand.gpu_bytes,
    }
    try:
        room.require_memory(demand, kept_bytes, case.config)
    except OutOfMemoryError as error:
        return Finding(f"{text}. But {error}", Verdict.FAILED, facts)
    refusals = [f"no room on {name}: {why}" for name, why in demand.refusals.items()]
    return Finding("; ".join([text, *refusals]), Verdict.WARNING if refusals else Verdict.OK, facts)


ROWS: dict[str, Callable[[Case], Finding | None]] = {
    "parameters": _parameters,
    "recording": _recording,
    "prepared key": _prepared_key,
    "aggregation": _aggregation,
    "memory": _memory,
}
