import errno
import os

import pytest

from pysupraseal import ArgumentError, WriteError
from pysupraseal._system.files import as_path, writing


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError(errno.ENOSPC, "full"), WriteError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path, failure, raised):
    def write_half():
        with writing(tmp_path / "x") as file:
            file.write(b"half")
            raise failure

    (tmp_path / "x").write_bytes(b"old")
    with pytest.raises(raised):
        write_half()
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"x": b"old"}


def test_a_replaced_file_keeps_its_links_and_its_privacy(tmp_path):
    (tmp_path / "x").touch(0o600)
    (tmp_path / "link").symlink_to("x")
    with writing(tmp_path / "link") as file:
        file.write(b"new")
    assert (tmp_path / "x").read_bytes() == b"new"
    assert (tmp_path / "x").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "cause"), [("no/x", "No such file"), (".", "not a regular"), ("pipe", "not a regular")]
)
def test_a_place_that_takes_no_file_is_refused(tmp_path, name, cause):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(WriteError, match=cause), writing(tmp_path / name):
        pass


@pytest.mark.parametrize("path", ["x.params\0.txt", None, 3])
def test_what_is_no_path_is_refused(path):
    with pytest.raises(ArgumentError, match="path"):
        as_path(path)
