import re
from pathlib import Path
from typing import Annotated

import typer

from pysupraseal import ArgumentError, Params, VerifyingKey
from pysupraseal._cli.options import DeviceOption, JsonOption
from pysupraseal._cli.output import activity, report
from pysupraseal._core.params import file_digest
from pysupraseal._core.params_check import check_points
from pysupraseal._system.devices import resolve
from pysupraseal._system.sizes import format_size

_FULLY_CHECKED = "on the curve and in the subgroup"
_SIZES = {
    "input_count": "Inputs",
    "domain_size": "Domain",
    "aux_count": "Aux values",
    "a_count": "A points",
    "b_count": "B points",
    "trailing_bytes": "Trailing bytes",
}


def inspect(
    path: Annotated[Path, typer.Argument(help="A .params or .vk file.")],
    points: Annotated[bool, typer.Option(help="Check that every point is on its curve.")] = True,
    full: Annotated[
        bool, typer.Option("--full", help="Also check that every point is in its subgroup.")
    ] = False,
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
    if full and not points:
        raise ArgumentError("--full checks every point, so it cannot go with --no-points")

    hashed = digest or expect is not None
    with activity() as shown:
        shown.step("Reading the verifying key")
        key, file_bytes = VerifyingKey(path), path.stat().st_size
        is_key = path.suffix != ".params" and file_bytes == len(bytes(key))
        params = None if is_key else Params(path)
        if params and points:
            device_id, progress = resolve(device), shown.step("Checking points")
            found = check_points(
                params, device_id, subgroups=full, hashed=hashed, progress=progress
            )
        else:
            found = file_digest(path, shown.step("Hashing")) if hashed else None

    sizes = {"input_count": key.public_input_count + 1}
    if params:
        sizes = {name: getattr(params, name) for name in _SIZES}
    matches = found == expect if expect else None
    facts = {
        "path": str(path),
        "kind": "vk" if is_key else "params",
        "file_bytes": file_bytes,
        **sizes,
        "points_checked": is_key or points,
        "subgroups_checked": is_key or full,
        "digest": found,
        "digest_matches": matches,
    }
    rows = {
        "File": f"{path}, {format_size(file_bytes)}",
        **{_SIZES[name]: f"{value:,}" for name, value in sizes.items()},
        "Verifying key": _FULLY_CHECKED,
    }
    if params:
        rows["Other points"] = (
            _FULLY_CHECKED if full else "on the curve" if points else "not checked"
        )
    if found:
        verdict = {None: "", True: ", as expected", False: f", NOT the expected {expect}"}[matches]
        rows["Digest"] = found + verdict
    report(as_json, facts, rows)
    if matches is False:
        raise typer.Exit(1)
