"""The processes of the Rust component: cancelling, deaths, and a missing program."""

import os
import signal
from concurrent.futures import CancelledError, ThreadPoolExecutor

import psutil
import pytest

from pysupraseal import InternalError, LibraryError
from pysupraseal.filecoin import _worker, _workers
from support.filecoin import request_for, worker_ids


def contents(witness):
    return [bytes(part) for part in witness._packed if not isinstance(part, int)]


def test_threads_make_the_witnesses_that_one_thread_makes(no_idle_workers, tmp_path):
    request = request_for("window-post-3-partitions", tmp_path)
    alone = [contents(request.witness(partition)) for partition in range(3)]
    with ThreadPoolExecutor(8) as pool:
        assert list(map(contents, pool.map(request.witness, [0, 1, 2] * 8))) == alone * 8
    assert alone[0] != alone[1]
    assert len(worker_ids()) <= len(os.sched_getaffinity(0)) + 1


def test_a_winning_post_keeps_its_worker_while_others_are_busy(no_idle_workers, tmp_path):
    winning = request_for("winning-post", tmp_path)
    (own,) = worker_ids()
    with _workers.borrow():
        before = set(worker_ids())
        winning.witness(0)
        assert set(worker_ids()) == before > {own}


@pytest.mark.parametrize(("name", "yielded"), [("winning-post", 0), ("window-post", 10)])
def test_other_work_yields_to_a_winning_post(no_idle_workers, tmp_path, name, yielded):
    request_for(name, tmp_path).witness(0)
    (worker,) = worker_ids()
    threads = psutil.Process(worker).threads()
    niceness = {os.getpriority(os.PRIO_PROCESS, thread.id) for thread in threads}
    assert niceness == {min(os.nice(0) + yielded, 19)}
    assert (os.getsid(worker), os.getpgid(worker)) == (os.getsid(0), worker)


def test_cancelling_ends_the_process(no_idle_workers, tmp_path):
    request = request_for("porep", tmp_path)
    polls = iter([False, False])
    with pytest.raises(CancelledError):
        request.witness(0, cancelled=lambda: next(polls, True))
    assert worker_ids() == []
    assert len(request.witness(0)) == 2_685_713


def test_a_killed_worker_fails_its_call_alone(no_idle_workers, tmp_path):
    request = request_for("porep", tmp_path)
    victims = worker_ids()
    for victim in victims:  # or the witness may be finished before the kill
        os.kill(victim, signal.SIGSTOP)

    def kill():
        while victims:
            os.kill(victims.pop(), signal.SIGKILL)

    with pytest.raises(InternalError, match="signal 9, as when memory runs out"):
        request.witness(0, cancelled=kill)
    assert len(request.witness(0)) == 2_685_713


def test_a_worker_that_died_while_idle_is_replaced(no_idle_workers, tmp_path):
    request = request_for("window-post", tmp_path)
    (worker,) = worker_ids()
    os.kill(worker, signal.SIGKILL)
    os.waitid(os.P_PID, worker, os.WEXITED | os.WNOWAIT)
    assert len(request.witness(0)) == 22_151


def test_a_missing_program_says_how_to_build_it(tmp_path, monkeypatch):
    monkeypatch.delenv("PYSUPRASEAL_FILECOIN", raising=False)
    monkeypatch.setattr(_worker, "_PACKAGE", tmp_path / "pysupraseal")
    with pytest.raises(LibraryError, match="run `make filecoin`"):
        request_for("window-post", tmp_path)


def test_another_program_is_refused(tmp_path, monkeypatch):
    request = request_for("window-post", tmp_path)
    other = tmp_path / "other"
    other.write_text("#!/bin/sh\necho 'a line that is long enough to pass for a greeting'\n")
    monkeypatch.setenv("PYSUPRASEAL_FILECOIN", str(other))
    with pytest.raises(LibraryError, match=r"cannot start .* Permission denied"):
        request.witness(0)
    other.chmod(0o755)
    with pytest.raises(LibraryError, match="does not fit this package"):
        request.witness(0)
