"""A circuit is recorded once, whatever happens meanwhile."""

import subprocess
import sys
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path

import pytest

from pysupraseal import WriteError
from pysupraseal.filecoin import Parameters
from support.filecoin import worker_ids
from support.process import environment_without_gpu
from support.waiting import eventually

RECORD = """
import sys
from pysupraseal.filecoin import Parameters

def progress(done, total):
    print("recording", flush=True)
    sys.stdin.read()

Parameters(sys.argv[1], "2KiB", sys.argv[2]).circuit(progress=progress)
"""


def start_recording(kind, folder):
    """Returns a process that has stopped in the middle, until its input is closed."""
    process = subprocess.Popen(
        [sys.executable, "-c", RECORD, kind, folder],
        env=environment_without_gpu(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    assert process.stdout.readline() == b"recording\n"
    return process


def kinds_of_file(folder):
    return sorted(path.suffix for path in folder.iterdir())


def never(*_):
    pytest.fail("the circuit was recorded again")


@pytest.mark.parametrize(
    ("kind", "size", "rows", "inputs"),
    [
        ("window-post", "2KiB", 21_866, 23),
        ("winning-post", "2KiB", 90_750, 133),
        ("winning-post", "32GiB", 370_590, 133),
        ("snap-deals", "2KiB", 1_705_039, 5),
        ("porep", "2KiB", 2_687_921, 40),
    ],
)
def test_a_recording_has_the_known_counts_and_is_reused(kind, size, rows, inputs, tmp_path):
    files, told = Parameters(kind, size, tmp_path), []
    circuit = files.circuit(progress=lambda *counts: told.append(counts))
    assert (circuit.constraint_count, circuit.input_count) == (rows + inputs, inputs)
    assert circuit.witness_length == inputs + circuit.aux_count
    assert told[-1] == (rows, rows)
    assert Parameters(kind, size, tmp_path).circuit() is circuit
    del circuit
    assert files.circuit(progress=never).input_count == inputs


def test_threads_get_one_circuit(tmp_path):
    files = Parameters("window-post", 2048, tmp_path)
    with ThreadPoolExecutor(4) as pool:
        circuits = list(pool.map(lambda _: files.circuit(), range(4)))
    assert len(set(circuits)) == 1


def test_a_damaged_recording_is_made_again(tmp_path):
    files = Parameters("window-post", 2048, tmp_path)
    files.circuit()
    (path,) = tmp_path.glob("*.circuit")
    whole = path.read_bytes()
    path.write_bytes(whole[:1000] + b"damage" + whole[1006:])
    files.circuit()
    assert path.read_bytes() == whole


def test_a_second_process_waits_for_the_first(tmp_path):
    files, polls = Parameters("window-post", 2048, tmp_path), []
    with start_recording("window-post", tmp_path) as first:

        def release_after_some_waiting():
            polls.append(None)
            if len(polls) == 5:
                first.stdin.close()

        assert files.circuit(progress=never, cancelled=release_after_some_waiting).input_count == 23
    assert first.returncode == 0


def test_a_kill_leaves_no_recording_and_its_draft_is_cleared(tmp_path):
    with start_recording("snap-deals", tmp_path) as process:
        workers = worker_ids(process.pid)
        process.kill()
    assert workers
    assert kinds_of_file(tmp_path) == [".drafts", ".lock"]

    def has_ended(worker):
        try:
            return not Path(f"/proc/{worker}/cmdline").read_bytes()
        except OSError:
            return True

    eventually(lambda: all(map(has_ended, workers)))
    assert Parameters("snap-deals", 2048, tmp_path).circuit().input_count == 5
    assert kinds_of_file(tmp_path) == [".circuit", ".lock"]


def test_cancelling_leaves_nothing(tmp_path):
    told = []
    with pytest.raises(CancelledError):
        Parameters("snap-deals", 2048, tmp_path).circuit(
            progress=lambda *counts: told.append(counts), cancelled=lambda: bool(told)
        )
    assert kinds_of_file(tmp_path) == [".lock"]


def test_the_users_cache_stands_in_for_a_folder_that_cannot_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()  # permissions would not stop root
    files = Parameters("window-post", 2048, tmp_path / "file" / "folder")
    files.circuit()
    assert kinds_of_file(tmp_path / "cache" / "pysupraseal") == [".circuit", ".lock"]
    files.circuit(progress=never)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    with pytest.raises(WriteError, match="cannot be recorded"):
        files.circuit()
