"""An assignment's .npz, read and mapped.

An input that does not begin like a zip file is the members of one, which gets true checksums.
"""

import io
import zipfile

from fuzz import statement
from fuzz.harness import in_memory, joined, parts_of, written

from pysupraseal import Assignment, AssignmentError
from pysupraseal._core import npz
from support.samples import FIELDS, contents, fields


def seeds():
    saved = written(statement.WITNESS.assignment.save)
    with zipfile.ZipFile(io.BytesIO(saved)) as archive:
        members = [archive.read(f"{name}.npy") for name in FIELDS]
    return [saved, joined(members), _zipped(members, zipfile.ZIP_DEFLATED)]


def accepts(data):
    if not data.startswith(b"PK"):
        data = _zipped(parts_of(data, len(FIELDS)), zipfile.ZIP_STORED)
    read, mapped = _load(data, mmap=False), _load(data, mmap=True)
    if not read:
        return False
    assert contents(mapped) == contents(read)
    npz.write(again := io.BytesIO(), fields(read))
    assert contents(_load(again.getvalue(), mmap=True)) == contents(read)
    return True


def _load(data, mmap):
    try:
        with in_memory(data) as path:
            return Assignment.load(path, mmap=mmap)
    except AssignmentError:
        return None


def _zipped(members, method):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, member in zip(FIELDS, members, strict=True):
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), member, method)
    return file.getvalue()
