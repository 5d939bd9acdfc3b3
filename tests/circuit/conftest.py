import pytest

from pysupraseal._circuit import blocks
from support.systems import random_system


@pytest.fixture
def system():
    return random_system(1)


@pytest.fixture
def file_of(tmp_path):
    def write(raw):
        (tmp_path / "given").unlink(missing_ok=True)  # overwriting waits for the disk
        (tmp_path / "given").write_bytes(raw)
        return tmp_path / "given"

    return write


@pytest.fixture(
    params=[{}, {"MOST_ROWS": 7}, {"MOST_TERMS": 3}, {"MOST_BYTES": 300}],
    ids=["whole", "few-rows", "few-terms", "few-bytes"],
)
def limits(request, monkeypatch):
    """Makes a small circuit meet each limit on a block."""
    for name, value in request.param.items():
        monkeypatch.setattr(blocks, name, value)
    return request.param
