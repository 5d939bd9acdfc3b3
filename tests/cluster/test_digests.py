"""Each version of a file is hashed once on a machine."""

import hashlib
import os

import pytest

import support.cluster  # noqa: F401
from pysupraseal import ParamsError
from pysupraseal._file_version import Version
from pysupraseal.cluster import _digests
from pysupraseal.cluster._digests import digest_of
from support.samples import flipped


@pytest.fixture
def readings(monkeypatch):
    seen, real = [], _digests.file_digest
    monkeypatch.setattr(_digests, "LEAST_NOTED_BYTES", 0)
    monkeypatch.setattr(_digests, "file_digest", lambda path: seen.append(path) or real(path))
    return seen


def check_as_a_new_process(path):
    digest_of.cache_clear()
    assert digest_of(path, Version.of(path)) == hashlib.blake2b(path.read_bytes()).hexdigest()[:32]


def test_a_note_serves_until_the_file_changes(own_params, readings):
    for _ in range(2):
        check_as_a_new_process(own_params)
    assert len(readings) == 1
    before = Version.of(own_params)
    while Version.of(own_params) == before:  # the clock of file times is coarse
        own_params.write_bytes(flipped(own_params.read_bytes(), -1))
        os.utime(own_params, ns=(0, before.modified))
    check_as_a_new_process(own_params)
    assert len(readings) == 2


def test_a_damaged_note_or_no_cache_costs_only_time(own_params, readings, tmp_path, monkeypatch):
    check_as_a_new_process(own_params)
    (note,) = (tmp_path / "cache/pysupraseal/digests").iterdir()
    note.write_bytes(note.read_bytes()[:20] * 3)
    for _ in range(2):
        check_as_a_new_process(own_params)
    monkeypatch.setenv("XDG_CACHE_HOME", str(own_params))
    check_as_a_new_process(own_params)
    assert len(readings) == 3


def test_a_file_that_changes_meanwhile_has_no_digest(own_params):
    version = Version.of(own_params)
    own_params.write_bytes(b"other")
    with pytest.raises(ParamsError, match="changed while"):
        digest_of(own_params, version)
