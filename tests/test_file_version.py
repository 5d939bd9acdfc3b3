"""A file's identity, on one machine and among machines."""

import os
import shutil

import pytest

from pysupraseal import ParamsError
from pysupraseal._system.file_version import SAMPLE_BYTES, SAMPLES, Version, fingerprint_of

POREP_BYTES = 44 << 30


def fingerprint(path):
    fingerprint_of.cache_clear()
    return fingerprint_of(path, Version.of(path))


def overwrite(path, offset, byte):
    with path.open("r+b") as file:
        os.pwrite(file.fileno(), byte, offset)


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)
    return path


def test_a_fingerprint_of_poreps_parameters_reads_4_mib(tmp_path, monkeypatch):
    path, read, real_pread = sparse(tmp_path / "large", POREP_BYTES), [], os.pread
    monkeypatch.setattr(os, "pread", lambda *place: read.append(real_pread(*place)) or read[-1])
    assert fingerprint(path).size == POREP_BYTES
    assert sum(map(len, read)) == 4 << 20


@pytest.mark.parametrize("size", [1, SAMPLE_BYTES + 1, SAMPLES * SAMPLE_BYTES, POREP_BYTES])
def test_it_sees_both_ends_and_the_size(tmp_path, size):
    path = sparse(tmp_path / "file", size)
    seen = {fingerprint(path), fingerprint(sparse(tmp_path / "longer", size + 1))}
    for offset, byte in [(0, b"a"), (size - 1, b"z")]:
        overwrite(path, offset, byte)
        seen.add(fingerprint(path))
    assert len(seen) == 4


def test_a_copy_has_the_same_fingerprint_and_a_link_the_same_version(params_path, tmp_path):
    copy = shutil.copy(params_path, tmp_path / "copy")
    (link := tmp_path / "link").symlink_to(copy)
    assert fingerprint(copy) == fingerprint(params_path)
    assert Version.of(link) == Version.of(copy) != Version.of(params_path)


def test_a_new_mode_is_no_reason_to_load_again(tmp_path):
    before = Version.of(path := sparse(tmp_path / "file", 1))
    while Version.of(path) == before:  # the clock of file times is coarse
        path.chmod(0o400)
    assert Version.of(path).as_loaded() == before.as_loaded()


def test_a_file_that_changes_meanwhile_has_no_fingerprint(tmp_path):
    version = Version.of(path := sparse(tmp_path / "file", 1))
    path.write_bytes(b"other")
    with pytest.raises(ParamsError, match="changed while"):
        fingerprint_of(path, version)
