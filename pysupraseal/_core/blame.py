"""What to suspect when a proof does not verify."""

from pathlib import Path


def after_a_checked_witness(params_path: Path) -> str:
    """The library proves a witness only if it satisfies every constraint."""
    return (
        f"the witness satisfies its circuit, so either {params_path} is damaged or for another "
        "circuit, or the device is faulty: compare the file's digest, which `pysupraseal inspect` "
        "shows, with the published one, and run `pysupraseal selftest`"
    )
