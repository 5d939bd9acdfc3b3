"""Where the package keeps what it can make again."""

import os
from pathlib import Path


def cache_folder() -> Path:
    # Path.expanduser raises for a user without a home.
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(base, "pysupraseal")
