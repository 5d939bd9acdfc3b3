"""The commands that prove Filecoin's requests, and those that look after its parameters."""

import time
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from pysupraseal import Circuit, Engine
from pysupraseal._circuit.keygen import NO_CEREMONY
from pysupraseal._cli.folder import chosen_folder
from pysupraseal._cli.options import (
    ConfigOption,
    DeviceOption,
    DigestsOption,
    FolderOption,
    JsonOption,
    KindsOption,
    ProofOption,
    SectorSizeArgument,
    VramLimitOption,
    refuse_overwriting,
    vram_bytes,
)
from pysupraseal._cli.output import activity, complain, format_device, format_seconds, report
from pysupraseal._cli.request_file import read_request
from pysupraseal._core.params import Progress
from pysupraseal._daemon.config import Config, read_config
from pysupraseal._daemon.engines import config_devices
from pysupraseal._daemon.folder import Folder
from pysupraseal._system.devices import resolve
from pysupraseal._system.files import writing
from pysupraseal.errors import CircuitError, ParamsError, VerificationError
from pysupraseal.filecoin import Kind, Parameters, Request, RequestError, _samples
from pysupraseal.filecoin._fault import find_fault, has_unproved_partition
from pysupraseal.filecoin._file_checks import recording_of, require_own_circuit, require_sound
from pysupraseal.filecoin._kind import SECTOR_SIZES
from pysupraseal.filecoin._messages import read_payload
from pysupraseal.filecoin._request import require_accepted, required_files
from pysupraseal.filecoin._samples import MINER_ID

_PROGRESS_SECONDS = 0.2

app = typer.Typer(no_args_is_help=True, help="Filecoin's requests, parameters and samples.")


def c2(
    file: Annotated[Path, typer.Argument(help="Commit phase 1's JSON, from Curio or lotus-bench.")],
    miner_id: Annotated[int, typer.Option(help="The number in the miner's address.")] = MINER_ID,
    output: ProofOption = None,
    folder: FolderOption = None,
    config_file: ConfigOption = None,
    device: DeviceOption = "auto",
    vram_limit: VramLimitOption = None,
    as_json: JsonOption = False,
) -> None:
    """Prove a sealed sector: commit phase 2 of Filecoin's PoRep."""

    def parse(raw: bytes, folder: Path) -> Request:
        return Request.porep(raw, miner_id=miner_id, folder=folder)

    _prove(file, parse, folder, config_file, output, device, vram_limit, as_json)


@app.command()
def prove(
    file: Annotated[Path, typer.Argument(help="A SubmitProofRequest as JSON.")],
    output: ProofOption = None,
    folder: FolderOption = None,
    config_file: ConfigOption = None,
    device: DeviceOption = "auto",
    vram_limit: VramLimitOption = None,
    as_json: JsonOption = False,
) -> None:
    """Prove a request of any of the four kinds."""
    _prove(file, read_request, folder, config_file, output, device, vram_limit, as_json)


def _prove(
    file: Path,
    parse: Callable[[bytes, Path], Request],
    given_folder: Path | None,
    config_file: Path | None,
    output: Path | None,
    device: str,
    vram_limit: str | None,
    as_json: bool,
) -> None:
    config = read_config(config_file) if config_file else Config()
    limit = vram_bytes(vram_limit) or config.vram_limit
    folder = chosen_folder(given_folder, config_file)
    if device == "auto" and (config.devices or config.reserved):
        device = str(config_devices(config)[0])
    raw, moments = read_payload(file), [time.perf_counter()]
    with ExitStack() as stack:
        shown = stack.enter_context(activity())
        shown.step("Checking the vanilla proofs")
        try:
            request = parse(raw, folder.path)
        except RequestError as error:
            raise RequestError(f"{file}: {error}") from None
        files = request.parameters
        refuse_overwriting(
            [file, *required_files(request, folder.setting)], [output] if output else []
        )
        # Opened now, so that a wrong folder does not cost a proof.
        sink = stack.enter_context(writing(output)) if output else None
        device_id = resolve(device, warn=True)
        moments.append(time.perf_counter())
        circuit = files.circuit(progress=shown.step("Preparing the circuit"))
        require_own_circuit(files, circuit)
        moments.append(time.perf_counter())
        with Engine(devices=str(device_id), vram_limit=limit) as engine:
            proof = _proof_of(request, engine, shown.step("Proving"))
            moments.append(time.perf_counter())
        require_accepted(request, proof)
        moments.append(time.perf_counter())
        if sink:
            sink.write(proof)

    stages = ("check", "circuit", "prove", "verify")
    seconds = {stage: moments[at + 1] - moments[at] for at, stage in enumerate(stages)}
    facts = {
        "kind": files.kind,
        "sector_size": files.sector_size,
        "partitions": request.partition_count,
        "proof": proof.hex(),
        "device": str(device_id),
        "seconds": seconds,
    }
    rows = {
        "Request": f"{files.kind}, {SECTOR_SIZES[files.sector_size]} sectors",
        "Partitions": f"{request.partition_count}, of {circuit.constraint_count:,} constraints",
        "Back end": format_device(device_id),
        **{stage.title(): format_seconds(spent) for stage, spent in seconds.items()},
        "Verdict": "accepted by Filecoin's verifier",
        "Proof": f"{output}, {len(proof)} bytes" if output else proof.hex(),
    }
    report(as_json, facts, rows)


def _proof_of(request: Request, engine: Engine, progress: Progress) -> bytes:
    job = request.submit(engine)
    while not wait([job], _PROGRESS_SECONDS).done:
        progress(*job.progress)
    try:
        return job.result()
    except VerificationError:
        if not has_unproved_partition(job):
            raise
        fault = find_fault(request.parameters, engine, job.priority)
        raise VerificationError(fault.explanation) from None


@app.command()
def params(
    sector_size: SectorSizeArgument,
    kinds: KindsOption = None,
    digests: DigestsOption = False,
    record: Annotated[
        bool,
        typer.Option("--record", help="Record each circuit now, instead of at its first proof."),
    ] = False,
    folder: FolderOption = None,
    config_file: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find a sector size's parameters. Exits with 1 if a file is missing, damaged or differs."""
    chosen = chosen_folder(folder, config_file)
    facts: dict[str, dict[str, object]] = {}
    rows: dict[str, str] = {}
    with activity() as shown:
        for kind in kinds or Kind:
            files = Parameters(kind, sector_size, chosen.path)
            circuit = files.circuit(progress=shown.step(f"Recording {kind}")) if record else None
            problem = _problem(files, chosen, circuit, digests, shown.step(kind))
            facts[kind] = {"params": str(files.params_path), "problem": problem}
            rows[kind] = problem or f"{files.params_path}{', as published' if digests else ''}"
            if circuit:
                rows[f"{kind} circuit"] = (
                    f"{circuit.constraint_count:,} constraints, {circuit.term_count:,} terms"
                )
                facts[kind] |= {
                    "constraints": circuit.constraint_count,
                    "terms": circuit.term_count,
                }
    report(as_json, facts, rows)
    if any(each["problem"] for each in facts.values()):
        raise typer.Exit(1)


def _problem(
    files: Parameters, folder: Folder, circuit: Circuit | None, digests: bool, progress: Progress
) -> str | None:
    try:
        require_sound(files, folder.setting)
        if not circuit and (recording := recording_of(files)):
            with suppress(CircuitError):  # a damaged one is recorded again at its next use
                circuit = Circuit.load(recording, progress=progress)
        if circuit:
            require_own_circuit(files, circuit)
        if digests and (wrong := files.mismatched_files(progress=progress)):
            return f"not as published: {' and '.join(map(str, wrong))}"
    except (ParamsError, CircuitError) as error:
        return str(error)
    return None


@app.command()
def samples(
    folder: Annotated[Path, typer.Argument(help="Gets the files. Never a provider's own folder.")],
    kinds: KindsOption = None,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Make parameters and requests for 2 KiB sectors, for development. Overwrites nothing."""
    device_id, folder = resolve(device, warn=True), folder.absolute()
    made: list[Path] = []
    with activity() as shown:
        for kind in kinds or Kind:
            files = Parameters(kind, _samples.SECTOR_SIZE, folder)
            made += _samples.make_parameters(files, device_id, shown.step(f"Setting up {kind}"))
            shown.step(f"Sealing for {kind}")
            for name, sample in _samples.SAMPLES.items():
                if sample.kind == kind:
                    made += _samples.make_request(name, folder)
    complain("warning", NO_CEREMONY)
    requests = [path.name for path in made if path.suffix == ".json"]
    rows = {
        "Folder": str(folder),
        "New parameter files": str(len(made) - len(requests)),
        "New requests": " ".join(requests) or "none",
    }
    report(as_json, {"folder": str(folder), "made": [path.name for path in made]}, rows)
