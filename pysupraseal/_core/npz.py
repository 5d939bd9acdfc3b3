"""Ordinary .npz files whose arrays can be memory-mapped.

numpy neither aligns the members of an archive nor maps them. Padding in a zip header's extra field
aligns them, and every reader skips it.
"""

import math
import mmap
import os
import struct
import zipfile
import zlib
from collections.abc import Collection, Mapping
from tokenize import TokenError
from typing import IO, Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

# What zipfile and numpy raise for a damaged archive.
DAMAGE = (
    ValueError,
    EOFError,
    RuntimeError,
    OverflowError,
    TypeError,
    SyntaxError,
    TokenError,
    zipfile.BadZipFile,
    zlib.error,
)

_VERSION, _VERSION_KEY = 1, "format_version"  # numpy's own files have none, and count as 1
_ALIGNMENT = 64  # of the data within an .npy file too
_LOCAL_HEADER = struct.Struct("<26xHH")  # ends in the lengths of the name and the extra field
_EXTRA_HEADER = struct.Struct("<HH")
_PADDING_ID = 0x4650
_ZIP64_EXTRA_BYTES = 20
# The two methods that numpy writes, and the most that one byte can stand for in each.
_MOST_GROWTH = {zipfile.ZIP_STORED: 1, zipfile.ZIP_DEFLATED: 1032}


def write(file: BinaryIO, arrays: Mapping[str, NDArray[Any]]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for key, array in {**arrays, _VERSION_KEY: np.array([_VERSION], "<u4")}.items():
            info = zipfile.ZipInfo(f"{key}.npy")
            header = _LOCAL_HEADER.size + len(info.filename) + _EXTRA_HEADER.size
            padding = -(file.tell() + header + _ZIP64_EXTRA_BYTES) % _ALIGNMENT
            info.extra = _EXTRA_HEADER.pack(_PADDING_ID, padding) + bytes(padding)
            with archive.open(info, "w", force_zip64=True) as member:
                npy.write_array(member, array, allow_pickle=False)


def read(file: BinaryIO, keys: Collection[str], *, mapped: bool) -> dict[str, NDArray[Any]]:
    """With `mapped`, only the members that are compressed or unaligned are read into memory."""
    if not file.seekable():
        raise ValueError("an .npz cannot be read from a pipe")
    file_bytes = os.fstat(file.fileno()).st_size
    with zipfile.ZipFile(file) as archive:
        _check_version(archive, file_bytes)
        if missing := [key for key in keys if f"{key}.npy" not in archive.namelist()]:
            raise ValueError(f"it lacks {', '.join(missing)}")
        for key in keys:
            _check_size(archive.getinfo(f"{key}.npy"), file_bytes)
        mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if mapped else None
        return {key: _read_member(archive, f"{key}.npy", mapping) for key in keys}


def _check_version(archive: zipfile.ZipFile, file_bytes: int) -> None:
    if (name := f"{_VERSION_KEY}.npy") in archive.namelist():
        _check_size(archive.getinfo(name), file_bytes)
        if (found := _read_member(archive, name, None).ravel()[:2].tolist()) != [_VERSION]:
            raise ValueError(f"its {_VERSION_KEY} is {found}, and {_VERSION} is the one supported")


def _check_size(info: zipfile.ZipInfo, file_bytes: int) -> None:
    """zipfile and numpy allocate what a member claims before they read it."""
    if (growth := _MOST_GROWTH.get(info.compress_type)) is None:
        raise ValueError(f"{info.filename} is compressed by another method than numpy's")
    if info.compress_size > file_bytes or info.file_size > growth * info.compress_size:
        raise ValueError(f"{info.filename} claims more bytes than the file can hold")


def _read_member(archive: zipfile.ZipFile, name: str, mapping: mmap.mmap | None) -> NDArray[Any]:
    info = archive.getinfo(name)
    with archive.open(info) as member:
        shape, fortran_order, dtype = _read_header(member)
        count, start = math.prod(shape), member.tell()
        if count * dtype.itemsize != info.file_size - start:
            raise ValueError(f"{name} has {info.file_size - start} bytes for the shape {shape}")
        if mapping is not None and info.compress_type == zipfile.ZIP_STORED and not fortran_order:
            start += info.header_offset + _LOCAL_HEADER.size
            start += sum(_LOCAL_HEADER.unpack_from(mapping, info.header_offset))
            if start % 8 == 0:
                return np.frombuffer(mapping, dtype, count, start).reshape(shape)
        member.seek(0)
        return np.asarray(npy.read_array(member, allow_pickle=False), order="C")


def _read_header(member: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    try:
        if npy.read_magic(member) == (1, 0):
            return npy.read_array_header_1_0(member)
        return npy.read_array_header_2_0(member)
    except (IndexError, MemoryError):  # the second is how Python's parser refuses deep nesting
        raise ValueError(f"the header of {member.name} is malformed") from None
