"""Which folder holds the parameters, and what has chosen it."""

import os
from pathlib import Path
from typing import NamedTuple

from pysupraseal._daemon.config import Config
from pysupraseal.errors import ArgumentError
from pysupraseal.filecoin._fetching import FOLDER_VARIABLE
from pysupraseal.filecoin._parameters import parameter_folder

CUZK_FOLDER = Path("/data/zk/params")


class Folder(NamedTuple):
    path: Path
    setting: str  # what a user should change to have another


def daemons_folder(config: Config) -> Folder:
    if config.param_cache:
        if not os.path.isdir(config.param_cache):  # noqa: PTH112, as Path.is_dir can raise
            raise ArgumentError(f"srs.param_cache is {config.param_cache}, which is not a folder")
        return Folder(config.param_cache, "srs.param_cache")
    if os.environ.get(FOLDER_VARIABLE):
        return Folder(parameter_folder(None), FOLDER_VARIABLE)
    is_cuzks = os.path.isdir(CUZK_FOLDER)  # noqa: PTH112
    return Folder(parameter_folder(CUZK_FOLDER if is_cuzks else None), "srs.param_cache")
