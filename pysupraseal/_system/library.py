"""Finds and loads libgroth16_cuda.so."""

import ctypes
import os
from functools import cache
from pathlib import Path

from pysupraseal._native import handles
from pysupraseal.errors import LibraryError

_NAME = "libgroth16_cuda.so"
_PACKAGE = Path(__file__).resolve().parents[1]


def library_path() -> Path:
    """The shared object: the one that PYSUPRASEAL_LIBRARY names, or else the package's own."""
    if override := os.environ.get("PYSUPRASEAL_LIBRARY"):
        path = Path(override).absolute()
        if not path.is_file():
            raise LibraryError(f"PYSUPRASEAL_LIBRARY names {path}, which is not a file")
        return path
    installed, in_checkout = _PACKAGE / _NAME, _PACKAGE.parent / "build" / _NAME
    for path in (installed, in_checkout):
        if path.is_file():
            return path
    raise LibraryError(
        f"{_NAME} is neither in {installed.parent} nor in {in_checkout.parent}: "
        "run `make lib` in the checkout, or install the package again"
    )


def load(path: Path) -> handles.Library:
    try:
        loaded = handles.Library(ctypes.CDLL(os.fspath(path)))
    except OSError as error:
        raise LibraryError(f"cannot load {path}: {error}") from error
    except AttributeError as error:
        raise LibraryError(f"{path} is not this package's library: {error}") from error
    if loaded.abi_version() < handles.ABI_VERSION:
        raise LibraryError(
            f"{path} has ABI version {loaded.abi_version()}, "
            f"and this package needs {handles.ABI_VERSION} or later"
        )
    return loaded


@cache
def library() -> handles.Library:
    """Loaded at first use, so that the verifier works without it."""
    return load(library_path())
