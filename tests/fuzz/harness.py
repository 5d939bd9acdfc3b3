"""What the fuzz targets share.

A target is a module of `targets`. Its `seeds()` yields valid inputs. Its `accepts(data)` tells
whether the parser took the input, and raises if that gave anything but the documented error.
"""

import os
import pkgutil
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

TARGETS = [found.name for found in pkgutil.iter_modules([str(Path(__file__).with_name("targets"))])]

_BETWEEN_PARTS = b"<|>"


def load(name):
    return import_module(f"fuzz.targets.{name}")


@contextmanager
def in_memory(data=b""):
    """The path of a regular file that holds `data` and costs no disk."""
    with os.fdopen(os.memfd_create("input"), "wb") as file:
        file.write(data)
        file.flush()
        yield Path(f"/proc/self/fd/{file.fileno()}")


def written(write):
    """The bytes that `write` puts under the path that it is given."""
    with TemporaryDirectory() as folder:
        write(path := Path(folder, "file"))
        return path.read_bytes()


def joined(parts):
    """One input that holds several. The fuzzer can lengthen each without moving the others."""
    return _BETWEEN_PARTS.join(parts)


def parts_of(data, count):
    return (data.split(_BETWEEN_PARTS, count - 1) + [b""] * count)[:count]
