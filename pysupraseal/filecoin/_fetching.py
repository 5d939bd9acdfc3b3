"""How to get a published file that is missing or damaged."""

import os
import shlex
from pathlib import Path

from pysupraseal.errors import ParamsError
from pysupraseal.filecoin._kind import SECTOR_SIZES

FOLDER_VARIABLE = "FIL_PROOFS_PARAMETER_CACHE"


def how_to_fetch(folder: Path, sector_size: int) -> str:
    """Both programs fetch into the variable's folder, whatever has chosen ours."""
    size, variable = SECTOR_SIZES[sector_size], f"{FOLDER_VARIABLE}={shlex.quote(str(folder))}"
    return f"`curio fetch-params {size}` or `lotus fetch-params {size}`, under {variable}"


def require_present(path: Path, user: str, sector_size: int, setting: str | None = None) -> None:
    """`user` is the proof that needs the file, and `setting` is what has chosen its folder."""
    if not os.path.isfile(path):  # noqa: PTH113, as Path.is_file can raise
        choose = f"set {setting} to" if setting else "name"
        raise ParamsError(
            f"{path} is missing, and {user} of {SECTOR_SIZES[sector_size]} sectors needs it: fetch "
            f"it with {how_to_fetch(path.parent, sector_size)}, or {choose} the folder that has it"
        )
