import json
import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pysupraseal import ArgumentError, Error, OutOfMemoryError, Params, Prover
from pysupraseal._cli.folder import chosen_folder
from pysupraseal._cli.options import ConfigOption, JsonOption, VramLimitOption, vram_bytes
from pysupraseal._cli.output import Activity, activity, format_device, format_seconds, printable
from pysupraseal._daemon.config import Config, read_config
from pysupraseal._daemon.engines import config_devices
from pysupraseal._engine.needs import needs_of
from pysupraseal._system.devices import ALL_GPUS, DeviceId, resolve, usable_gpus
from pysupraseal._system.host import available_memory
from pysupraseal._system.sizes import format_size
from pysupraseal._tools.selftest import SelfTest, check_small_circuit, host_bytes

Seconds = dict[str, float]


def _files(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.exists():
            raise ArgumentError(f"{path} does not exist; name a .params file, or a folder of them")
        found = sorted(path.glob("*.params")) if path.is_dir() else [path]
        if not found:
            raise ArgumentError(f"{path} holds no .params file")
        yield from found


def _each_device(device: str | None, config: Config) -> list[DeviceId]:
    if device is None and (config.devices or config.reserved):
        return config_devices(config)
    # "auto" would let a machine whose GPU is not seen pass on its CPU.
    device_id = resolve("cuda" if device is None or device == "auto" else device)
    if device_id != DeviceId("cuda", ALL_GPUS):
        return [device_id]
    return [DeviceId("cuda", index) for index in usable_gpus()]


def _check_circuit(device_id: DeviceId, shown: Activity) -> Seconds:
    shown.step(f"{device_id}: a small circuit")
    check_small_circuit(device_id)
    return {}


def _check_file(
    path: Path, rounds: int, limit: int | None, device_id: DeviceId, shown: Activity
) -> Seconds:
    params, began = Params(path), time.perf_counter()
    needs = needs_of(params, [device_id], limit)
    needed = host_bytes(params) + needs.copy_bytes + needs.work_bytes
    if needed > (available := available_memory()):
        raise OutOfMemoryError(
            f"this check needs {format_size(needed)} of host memory, "
            f"and {format_size(available)} is available"
        )
    with Prover(
        params, device=str(device_id), verify=False, vram_limit=limit, idle_seconds=math.inf
    ) as prover:
        prover.wait_until_loaded(progress=shown.step(f"{device_id}: loading"))
        load_seconds, test = time.perf_counter() - began, SelfTest(prover)
        progress = shown.step(f"{device_id}: proving")
        for done in range(rounds):
            progress(done, rounds)
            test.check_sparse()
            test.check_dense()
    return {"load": load_seconds, "slowest_proof": max(test.seconds)}


def selftest(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(help=".params files or folders; by default FIL_PROOFS_PARAMETER_CACHE."),
    ] = None,
    rounds: Annotated[
        int, typer.Option(min=1, max=100_000, help="Rounds of three proofs for each file.")
    ] = 1,
    device: Annotated[
        str | None,
        typer.Option("--device", metavar="DEVICE", help="cuda (each GPU), cuda:INDEX or cpu."),
    ] = None,
    vram_limit: VramLimitOption = None,
    config_file: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check each GPU against your own parameter files."""
    config = read_config(config_file) if config_file else Config()
    limit = vram_bytes(vram_limit) or config.vram_limit
    checks: dict[Path | None, Callable[[DeviceId, Activity], Seconds]] = {None: _check_circuit}
    for file in _files(paths or [chosen_folder(None, config_file).path]):
        checks[file] = partial(_check_file, file, rounds, limit)

    results = []
    for device_id in _each_device(device, config):
        if not as_json:
            print(format_device(device_id))
        for path, check in checks.items():
            seconds, fault = {}, None
            try:
                with activity() as shown:
                    seconds = check(device_id, shown)
            except Error as error:
                fault = str(error)
            name = path and str(path)
            results.append(
                {"device": str(device_id), "path": name, "error": fault, "seconds": seconds}
            )
            if not as_json:
                print(_line(name or "a small circuit", fault, seconds), flush=True)

    passed = all(result["error"] is None for result in results)
    verdict = "Passed" if passed else "FAILED"
    print(json.dumps({"passed": passed, "checks": results}) if as_json else verdict)
    if not passed:
        raise typer.Exit(1)


def _line(subject: str, fault: str | None, seconds: Seconds) -> str:
    if fault is not None:
        return printable(f"  FAILED  {subject}: {fault}")
    times = (f", {key.replace('_', ' ')} {format_seconds(value)}" for key, value in seconds.items())
    return printable(f"  ok      {subject}{''.join(times)}")
