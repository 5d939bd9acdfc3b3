import re
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from pysupraseal import ArgumentError, OutOfMemoryError, Params, Prover, VerifyingKey
from pysupraseal._cli.options import DeviceOption, JsonOption
from pysupraseal._cli.output import activity, report
from pysupraseal._devices import resolve
from pysupraseal._host import available_memory
from pysupraseal._params import file_digest
from pysupraseal._sizes import format_size

_SIZES = {
    "input_count": "Inputs",
    "domain_size": "Domain",
    "aux_count": "Aux values",
    "a_count": "A points",
    "b_count": "B points",
    "trailing_bytes": "Trailing bytes",
}


def _start_loading(params: Params, device: str) -> Prover:
    target = resolve(device)
    if target.backend == "cpu" and params.file_bytes > (available := available_memory()):
        raise OutOfMemoryError(
            f"checking the points needs {format_size(params.file_bytes)} of memory, and "
            f"{format_size(available)} is available; --no-points leaves that check out"
        )
    return Prover(params, device=str(target), verify=False)


def inspect(
    path: Annotated[Path, typer.Argument(help="A .params or .vk file.")],
    points: Annotated[
        bool,
        typer.Option(
            help="Check that every point is on its curve. Needs memory for the whole file."
        ),
    ] = True,
    digest: Annotated[
        bool, typer.Option(help="Compute the digest that Filecoin's parameters.json lists.")
    ] = True,
    expect: Annotated[
        str | None, typer.Option(metavar="DIGEST", help="Exit with 1 unless the digest is this.")
    ] = None,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Show a parameter file's sizes and Filecoin digest, and check it."""
    if expect is not None and not re.fullmatch("[0-9a-f]{32}", expect := expect.strip().lower()):
        raise ArgumentError(f"--expect is {expect!r}, and a digest has 32 hex digits")

    with activity() as shown, ExitStack() as stack:
        shown.step("Reading the verifying key")
        key, file_bytes = VerifyingKey(path), path.stat().st_size
        is_key = path.suffix != ".params" and file_bytes == len(bytes(key))
        params = None if is_key else Params(path)
        # The points load while the file is hashed, so the two share what the system has cached.
        prover = stack.enter_context(_start_loading(params, device)) if params and points else None
        found = file_digest(path, shown.step("Hashing")) if digest or expect else None
        if prover:
            prover.wait_until_loaded(progress=shown.step("Checking points"))

    sizes = {"input_count": key.public_input_count + 1}
    if params:
        sizes = {name: getattr(params, name) for name in _SIZES}
    all_checked, matches = is_key or points, found == expect if expect else None
    facts = {
        "path": str(path),
        "kind": "vk" if is_key else "params",
        "file_bytes": file_bytes,
        **sizes,
        "points_checked": all_checked,
        "digest": found,
        "digest_matches": matches,
    }
    rows = {
        "File": f"{path}, {format_size(file_bytes)}",
        **{_SIZES[name]: f"{value:,}" for name, value in sizes.items()},
        "Verifying key": "on the curve and in the subgroup",
    }
    if params:
        rows["Other points"] = "on the curve" if points else "not checked"
    if found:
        verdict = {None: "", True: ", as expected", False: f", NOT the expected {expect}"}[matches]
        rows["Digest"] = found + verdict
    report(as_json, facts, rows)
    if matches is False:
        raise typer.Exit(1)
