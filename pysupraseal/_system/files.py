"""Reading and writing files, with failures as the package's exceptions."""

import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from pysupraseal._system.sizes import format_size
from pysupraseal.errors import ArgumentError, Error, WriteError

AnyPath: TypeAlias = str | os.PathLike[str]


def as_path(path: AnyPath) -> Path:
    try:
        name = os.fsdecode(path)
    except TypeError:
        raise ArgumentError(f"expected a path, not {type(path).__name__}") from None
    if "\0" in name:  # C would stop there and open another file
        raise ArgumentError(f"the path {name!r} holds a null character")
    return Path(name)


@contextmanager
def reading(path: AnyPath, failure: type[Error]) -> Iterator[BinaryIO]:
    try:
        with as_path(path).open("rb") as file:
            yield file
    except Error:
        raise
    except OSError as error:
        raise failure(f"cannot read {path}: {error.strerror or error}") from error


@contextmanager
def writing(path: AnyPath, *, draft_name: str | None = None) -> Iterator[BinaryIO]:
    """Writes under another name, and gives the file its own once it is whole and on disk.

    A caller who gives that name must be the only writer. It replaces what a killed one has left.
    """
    target = Path(os.path.realpath(as_path(path)))
    draft = target.parent / (draft_name or f".pysupraseal-{secrets.token_hex(8)}")
    try:
        if target.exists() and not target.is_file():  # renaming would replace a device or a pipe
            raise OSError("it is not a regular file")
        draft.unlink(missing_ok=True)
        with draft.open("x+b") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except Error:
        raise
    except OSError as error:
        raise WriteError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def require_room(file: BinaryIO, size: int) -> None:
    """Within `writing`, which names the file."""
    room = os.fstatvfs(file.fileno())
    if room.f_blocks and (free := room.f_bfree * room.f_frsize) < size:
        raise OSError(f"it takes {format_size(size)}, and {format_size(free)} is free")


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Makes the folder if it is missing. No file gets its name before all are written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise WriteError(f"cannot make the folder {folder}: {error.strerror}") from error
    with ExitStack() as stack:
        for name, contents in files.items():
            file = stack.enter_context(writing(folder / name))
            file.write(contents)
            file.flush()
