"""The folder of parameters that a command works on, which may be the daemon's."""

import os
from contextlib import suppress
from pathlib import Path

from pysupraseal._cli.output import complain
from pysupraseal._daemon.config import read_config
from pysupraseal._daemon.folder import Folder, daemons_folder
from pysupraseal.errors import ArgumentError
from pysupraseal.filecoin._fetching import FOLDER_VARIABLE
from pysupraseal.filecoin._parameters import parameter_folder


def chosen_folder(given: Path | None, config_file: Path | None) -> Folder:
    """With neither option it is Filecoin's usual one, unless only the daemon's exists."""
    if given is not None:
        return Folder(parameter_folder(given), "--params")
    if config_file is not None:
        return daemons_folder(read_config(config_file))
    usual = Folder(parameter_folder(None), FOLDER_VARIABLE)
    with suppress(ArgumentError):  # of a file that this command was not asked to read
        daemons = daemons_folder(read_config(None))
        if os.path.realpath(daemons.path) == os.path.realpath(usual.path):
            return usual
        if not (os.environ.get(FOLDER_VARIABLE) or os.path.exists(usual.path)):  # noqa: PTH110
            return daemons
        other = f"`pysupraseal serve` would read {daemons.path}"
        complain("warning", f"this uses {usual.path}, but {other}")
    return usual
