"""Filecoin's sample requests, and the processes that work on them."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from pysupraseal.filecoin import _samples
from pysupraseal.filecoin._messages import as_request


@cache
def message(name):
    return _samples.seal(_samples.SAMPLES[name])


def request_for(name, folder, **changes):
    return as_request(message(name) | changes, folder)


def worker_ids(parent=None):
    """The live processes of the component that this process, or the given one, has started."""
    found = []
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            name, _, rest = status.read_text().partition("(")[2].rpartition(")")
            state, owner = rest.split()[:2]
            if (name, int(owner)) == ("pysupraseal-fil", parent or os.getpid()) and state != "Z":
                found.append(int(status.parent.name))
    return found
