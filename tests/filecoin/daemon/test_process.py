"""`pysupraseal serve` under signals, kills and a crowd."""

import fcntl
import os
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pysupraseal.filecoin import Parameters
from pysupraseal.filecoin._messages import as_request
from support.daemon import Caller, in_own_process, sample
from support.filecoin import worker_ids
from support.waiting import eventually


@pytest.fixture
def serve(scratch, folder, best_device):
    return lambda folder=folder, **options: in_own_process(scratch, folder, best_device, **options)


def test_sigterm_drains(serve, scratch, folder, window):
    with serve() as (process, caller):
        held = caller.start("Prove", submit=sample(folder, "winning-post", request_id="a\nb"))
        eventually(lambda: "accepted" in (scratch / "log").read_text())
        process.terminate()
        eventually(lambda: "draining" in (scratch / "log").read_text())
        assert caller.refusal("SubmitProof", **window).startswith(("UNAVAILABLE", "CANCELLED"))
        assert len(held.result().result.proof) == 192
        assert process.wait(60) == 0
    assert not (scratch / "sock").exists()
    assert r"job 'a\nb', winning-post: completed" in (scratch / "log").read_text()


def test_a_second_signal_cancels(serve, scratch, folder):
    with serve() as (process, caller):
        long = sample(folder, "window-post-3-partitions")
        for _ in range(30):
            caller.submit(long)
        makers = worker_ids(process.pid)
        process.terminate()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert "the daemon was stopped" in (scratch / "log").read_text()
    assert makers
    assert not any(Path(f"/proc/{each}").exists() for each in makers)


def test_ctrl_c_while_it_warms_up_stops_it(serve, scratch, folder, tmp_path):
    files = Parameters("winning-post", "2KiB", folder)
    for path in (files.params_path, files.vk_path):
        (tmp_path / path.name).symlink_to(path)
    with (tmp_path / f".{files.params_path.stem}.lock").open("w") as recording:
        fcntl.flock(recording, fcntl.LOCK_EX)  # so that the daemon never gets its circuit
        with serve(tmp_path, await_ready=False) as (process, _):
            eventually((scratch / "sock").exists)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
    assert (scratch / "log").read_text().endswith("stopped\n")


def test_a_restart_serves_after_a_kill_in_a_recording_or_a_proof(serve, scratch, folder, tmp_path):
    files, message = Parameters("winning-post", "2KiB", folder), sample(folder, "winning-post")
    for path in (files.params_path, files.vk_path):
        (tmp_path / path.name).symlink_to(path)
    with serve(tmp_path, await_ready=False):
        eventually(lambda: list(tmp_path.glob(".*.drafts/*")))
    assert not list(tmp_path.glob("*.circuit"))
    with serve(tmp_path) as (_, caller):
        caller.submit(message)
        eventually(lambda: "GPU_START" in (scratch / "log").read_text())
    with serve(tmp_path) as (_, caller):
        assert as_request(message, folder).verify(caller.prove(message)["proof"])
    assert not list(tmp_path.glob(".*.drafts"))


def test_sixteen_mixed_clients_get_their_answers_and_memory_stays_flat(
    serve, scratch, folder, window
):
    # PoSts do not read this field. It makes a request that is not freed stand out.
    window = window | {"vanilla_proof": bytes(4 << 20)}
    request = as_request(window, folder)

    def client(turn, number):
        own = window | {"request_id": f"{turn}-{number}"}
        with Caller(f"unix://{scratch}/sock") as caller:
            if number % 8 == 0:
                assert request.verify(caller.prove(own)["proof"])
            abandoned = caller.start("Prove", 0.02 * (number + 1), submit=own | {"priority": 1})
            assert abandoned.code().name in ("OK", "DEADLINE_EXCEEDED")
            assert caller.prove(own | {"vanilla_proofs": [b"junk"]})["status"] == "FAILED"
            assert "proof_kind" in caller.refusal("Prove", submit=own | {"proof_kind": 0})
            return caller.prove(window | {"request_id": f"shared-{turn}"})["proof"]

    with serve() as (process, caller), ThreadPoolExecutor(16) as clients:
        sizes = []
        for turn in range(6):
            (shared,) = set(clients.map(client, [turn] * 16, range(16)))
            assert request.verify(shared)
            eventually(lambda: not caller.unfinished())
            status = Path(f"/proc/{process.pid}/status").read_text()
            sizes.append(int(re.search(r"VmRSS:\s*(\d+)", status)[1]) >> 10)
    print("MiB after each turn:", sizes)
    assert min(sizes[-2:]) < max(sizes[:3]) + 64  # a turn sends 264 MiB
    assert "Traceback" not in (scratch / "log").read_text()


def test_it_serves_and_stops_while_nobody_reads_its_log(serve, scratch, folder, window):
    with serve(await_ready=False, stderr=subprocess.PIPE) as (process, _):
        assert any(b"ready on" in line for line in process.stderr)
        with Caller(f"unix://{scratch}/sock") as caller:
            for number in range(300):  # each has two lines, with its id in escapes
                name = f"{number:3}" + "\U000e0001" * 253
                junk = window | {"request_id": name, "randomness": b""}
                assert caller.prove(junk)["status"] == "FAILED"
            assert as_request(window, folder).verify(caller.prove(window)["proof"])
            metrics = caller.call("GetMetrics")["prometheus_text"]
        assert re.search(r"^pysupraseal_log_lines_dropped_total [1-9]", metrics, re.M)
        process.terminate()
        assert process.wait(60) == 0


def test_a_recording_that_is_cut_short_is_made_again(serve, scratch, folder, window, tmp_path):
    files = Parameters("window-post", "2KiB", folder)
    for path in (files.params_path, files.vk_path):
        (tmp_path / path.name).symlink_to(path)
    with serve(tmp_path) as (_, caller):
        caller.call("PreloadSRS", circuit_id="wpost-2k")
        (recording,) = tmp_path.glob("*.circuit")
        size = recording.stat().st_size
        os.truncate(recording, 100)
        assert as_request(window, folder).verify(caller.prove(window)["proof"])
        eventually(lambda: f"{recording} was cut short" in (scratch / "log").read_text())
    assert recording.stat().st_size == size
