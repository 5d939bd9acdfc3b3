"""Filecoin's sample requests, and the processes that work on them."""

import os
import shutil
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import pytest

from pysupraseal.filecoin import _samples
from pysupraseal.filecoin._messages import as_request


@cache
def message(name):
    return _samples.seal(_samples.SAMPLES[name])


def request_for(name, folder, **changes):
    return as_request(message(name) | changes, folder)


@contextmanager
def seeded_program():
    """Under it, a sparse sector can stand in for a non-interactive PoRep's. Daemons inherit it."""
    program = shutil.which("seeded-filecoin")
    assert program, "put rust/target/release on PATH"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSUPRASEAL_FILECOIN", program)
        yield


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
