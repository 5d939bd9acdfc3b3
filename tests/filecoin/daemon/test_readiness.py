"""Healthy means able to prove."""

import fcntl
import json
import shutil
import signal
import sys
from http.client import HTTPConnection

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from pysupraseal import Prover, VerificationError
from pysupraseal._daemon import lookout, room
from pysupraseal._system.address import HostPort
from pysupraseal.filecoin import Parameters, _fault
from pysupraseal.filecoin._worker import program_path
from support import own_files
from support.daemon import Caller, in_own_process, sample
from support.filecoin import worker_ids
from support.own_files import copy_files, pretend_published, recording, write_config
from support.process import command
from support.waiting import eventually

KIND = "window-post"


@pytest.fixture(autouse=True)
def _looking_often(monkeypatch):
    monkeypatch.setattr(lookout, "LOOK_SECONDS", 0.05)


@pytest.fixture
def files(folder, tmp_path):
    return copy_files(folder, tmp_path / "own")


def becomes(caller, state):
    """Gives the reason."""
    eventually(lambda: caller.readiness(KIND)[0] == state)
    return caller.readiness(KIND)[1]


def is_serving(caller, service=""):
    reply = health_pb2_grpc.HealthStub(caller.channel).Check(
        health_pb2.HealthCheckRequest(service=service)
    )
    return reply.status == reply.SERVING


def get(daemon, path):
    (connection := HTTPConnection(*vars(daemon.pages).values())).request("GET", path)
    with connection.getresponse() as reply:
        return reply.status, reply.read().decode()


def test_every_way_to_ask_follows_the_files(start, files, folder, window):
    daemon, caller = start(param_cache=files.folder, status_listen=HostPort("127.0.0.1", 0))

    def all_say(state):
        reason, is_ready = becomes(caller, state), state == "ready"
        eventually(lambda: is_serving(caller) == is_serving(caller, KIND) == is_ready)
        code, text = get(daemon, "/health")
        assert code == get(daemon, f"/health/{KIND}")[0] == (200 if is_ready else 503)
        assert json.loads(text)["readiness"] == caller.call("GetStatus")["readiness"]
        assert set(get(daemon, "/metrics")[1].splitlines()) >= {
            f'pysupraseal_ready{{proof_kind="window_post"}} {is_ready:.1f}',
            f'pysupraseal_state{{proof_kind="window_post",state="{state}"}} 1.0',
        }
        assert ("ready (wpost-2k)" in command("status", daemon.address).out) == is_ready
        return reason

    all_say("ready")
    assert not is_serving(caller, "porep-c2")
    assert get(daemon, "/health/porep-c2")[0] == 503
    own_files.replace(files.vk_path, b"<html>504</html>")
    assert str(files.vk_path) in all_say("bad_file")
    result = caller.prove(window)
    assert (str(files.vk_path) in result["error_message"], result["synthesis_ms"]) == (True, 0)
    files.params_path.unlink()
    assert "or set srs.param_cache" in all_say("missing")
    assert "or set srs.param_cache" in caller.prove(window)["error_message"]
    copy_files(folder, files.folder)
    all_say("ready")


def test_it_records_unasked_once_the_disk_has_room(start, files, monkeypatch):
    recording(files).unlink()
    free = [1000]
    monkeypatch.setattr(room, "free_disk_bytes", lambda _: free[0])
    _, caller = start(param_cache=files.folder)
    assert "has 1000 bytes free" in becomes(caller, "no_disk")
    with (files.folder / f".{files.params_path.stem}.lock").open("w") as another_process:
        fcntl.flock(another_process, fcntl.LOCK_EX)
        free[0] = 1 << 40
        monkeypatch.setattr(lookout, "RETRY_SECONDS", 0)
        becomes(caller, "recording")
        assert not is_serving(caller)
    becomes(caller, "ready")
    assert recording(files).exists()


@pytest.mark.parametrize(
    ("spare", "state", "ending"), [(8, "ready", "COMPLETED"), (-1 << 20, "no_memory", "FAILED")]
)
def test_the_budget_that_check_asks_for_is_the_one_that_a_job_needs(
    spare, state, ending, start, files, window, tmp_path
):
    config = write_config(tmp_path, files.folder)
    rows = command("check", "-c", config, "--kind", KIND, "--json").json()["checks"]
    (needed,) = (r["params_bytes"] + r["witness_bytes"] for r in rows if "params_bytes" in r)
    budget = needed * 8 // 7 + spare  # an eighth is held back for WinningPoSts
    _, caller = start(param_cache=files.folder, devices=("cpu",), total_budget=budget)
    assert (caller.readiness(KIND)[0], is_serving(caller)) == (state, spare > 0)
    assert (result := caller.prove(window))["status"] == ending
    assert ("The budget is memory.total_budget" in result["error_message"]) == (spare < 0)


def test_a_bad_base_is_remembered_until_the_file_is_new(start, files, folder, window, monkeypatch):
    monkeypatch.setattr(lookout, "RETRY_SECONDS", 0)
    own_files.bend_a_base(files)
    _, caller = start(param_cache=files.folder)
    assert "not on the curve" in caller.prove(window)["error_message"]
    looks, real_look = [], lookout.Lookout.look
    monkeypatch.setattr(lookout.Lookout, "look", lambda self: looks.append(0) or real_look(self))
    eventually(lambda: len(looks) > 3)
    assert caller.readiness(KIND)[0] == "bad_file"
    copy_files(folder, files.folder)
    becomes(caller, "ready")


def prove_wrongly(*_, **__):
    raise VerificationError("a point of the proof is not on the curve")


def test_a_large_file_is_hashed_after_a_wrong_proof(start, files, window, monkeypatch):
    monkeypatch.setattr(_fault, "QUICKLY_HASHED_BYTES", 0)
    pretend_published(monkeypatch, files)
    own_files.swap_bases(files)
    _, caller = start(param_cache=files.folder)
    assert "or the device is faulty" in caller.prove(window)["error_message"]
    assert "its digest is not the published one" in becomes(caller, "bad_file")
    monkeypatch.delattr(Parameters, "mismatched_files")
    monkeypatch.setattr(Prover, "start", prove_wrongly)
    assert "its digest is not the published one" in caller.prove(window)["error_message"]


def test_wrong_proofs_over_a_good_file_are_the_devices(start, files, window, monkeypatch):
    pretend_published(monkeypatch, files)
    _, caller = start(param_cache=files.folder)
    with monkeypatch.context() as faulty:
        faulty.setattr(Prover, "start", prove_wrongly)
        assert "is the published one, so the device" in caller.prove(window)["error_message"]
    assert caller.readiness(KIND)[0] == "wrong_proofs"
    assert caller.prove(window)["status"] == "COMPLETED"
    assert caller.readiness(KIND)[0] == "ready"


def test_a_program_that_no_longer_fits_is_noticed(start, files, tmp_path, monkeypatch):
    (link := tmp_path / "program").symlink_to(real := program_path())
    monkeypatch.setenv("PYSUPRASEAL_FILECOIN", str(link))
    _, caller = start(param_cache=files.folder)
    for target, state in ((shutil.which("true"), "bad_file"), (real, "ready")):
        (tmp_path / "new").symlink_to(target)
        (tmp_path / "new").replace(link)
        assert ("does not fit" in becomes(caller, state)) == (state != "ready")


def test_the_first_winning_post_finds_its_process_started(no_idle_workers, start, folder):
    _, caller = start()
    assert caller.readiness("winning-post")[0] == "ready"
    before = set(worker_ids())
    assert caller.prove(sample(folder, "winning-post"))["status"] == "COMPLETED"
    assert set(worker_ids()) == before


def test_a_drain_leaves_only_winning_posts_ready(start, window, hold):
    daemon, caller = start()
    caller.submit(window)
    loop = daemon.loss.get_loop()
    loop.call_soon_threadsafe(loop.create_task, daemon.service.jobs.drain())
    becomes(caller, "draining")
    eventually(lambda: not is_serving(caller))
    assert is_serving(caller, "winning-post")


_WITH_A_LOST_CARD = """
import runpy, sys, threading
from pysupraseal import DeviceError, Engine, Prover
from pysupraseal._daemon import server

def start(*_, **__):
    raise DeviceError("it fell off the bus")

Prover.start = start
if sys.argv[1] == "hangs":
    server.LAST_SECONDS, Engine._release = 3, lambda _: threading.Event().wait()
sys.argv[1:] = sys.argv[5:]
runpy.run_module("pysupraseal", run_name="__main__")
"""


@pytest.mark.parametrize(("closing", "status"), [("works", 2), ("hangs", -signal.SIGALRM)])
def test_it_exits_once_its_last_device_is_lost(closing, status, scratch, files, window):
    prefix = sys.executable, "-c", _WITH_A_LOST_CARD, closing
    with in_own_process(scratch, files.folder, "cpu", prefix=prefix) as (process, caller):
        for _ in "12":
            assert "it fell off the bus" in caller.prove(window)["error_message"]
        assert process.wait(60) == status
    assert "cpu is out: 3 failures in a row" in (scratch / "log").read_text()


def test_a_client_follows_a_link_from_one_daemon_to_the_next(scratch, files, window):
    """As the manual has it for an upgrade."""
    link, old, new = (scratch / name for name in ("link", "old", "new"))
    old.mkdir()
    new.mkdir()
    link.symlink_to(old / "sock")
    with (
        in_own_process(old, files.folder, "cpu") as (leaving, _),
        in_own_process(new, files.folder, "cpu") as (_, direct),
        Caller(f"unix://{link}") as curio,
    ):
        held = curio.start("Prove", submit=window)
        eventually(lambda: "accepted" in (old / "log").read_text())
        link.unlink()
        link.symlink_to(new / "sock")
        leaving.terminate()
        assert len(held.result().result.proof) == 192
        assert leaving.wait(60) == 0
        assert curio.prove(window | {"randomness": b""})["status"] == "FAILED"
        assert direct.call("GetStatus")["total_proofs_failed"] == 1
