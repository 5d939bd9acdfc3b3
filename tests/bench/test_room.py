from types import SimpleNamespace

import pytest

from pysupraseal import OutOfMemoryError, WriteError
from pysupraseal._synthetic import SHAPES
from pysupraseal._tools.bench import room

GIB = 2**30


def test_the_estimate_is_close_to_the_real_porep_file():
    assert room.estimate_params_bytes(SHAPES["porep"]) == pytest.approx(47_373_928_632, rel=1e-3)


def test_a_run_is_refused_where_it_does_not_fit(monkeypatch, tmp_path):
    def check(disk, memory, gpu, in_memory=False):
        monkeypatch.setattr(room.shutil, "disk_usage", lambda _: SimpleNamespace(free=disk * GIB))
        monkeypatch.setattr(room, "available_memory", lambda: memory * GIB)
        monkeypatch.setattr(room, "is_in_memory", lambda _: in_memory)
        room.check_room(SHAPES["porep"], tmp_path, gpu and gpu * GIB)

    check(disk=50, memory=32, gpu=80)
    with pytest.raises(WriteError, match=r"needs 44\.1 GiB.* has 40\.0 GiB free"):
        check(disk=40, memory=32, gpu=80)
    with pytest.raises(OutOfMemoryError, match="is in memory"):
        check(disk=50, memory=32, gpu=80, in_memory=True)
    for gpu in (10, None):
        with pytest.raises(OutOfMemoryError, match=r"32\.0 GiB is available; raise --shrink"):
            check(disk=50, memory=32, gpu=gpu)
