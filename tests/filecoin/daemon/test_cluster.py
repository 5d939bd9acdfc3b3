"""The daemon with a cluster in place of its engine."""

import signal

import pytest

from pysupraseal import ArgumentError
from pysupraseal.filecoin import Parameters
from pysupraseal.filecoin._messages import as_request
from support.cluster import Nodes, psutil
from support.daemon import in_own_process, sample, tiers
from support.process import command
from support.waiting import eventually


def test_every_call_over_two_nodes(start, folder, window, tmp_path):
    files = [Parameters(kind, "2KiB", folder) for kind in ("window-post", "winning-post")]
    with Nodes(tmp_path) as nodes:
        for name in ("first", "second"):
            nodes.add(name)
            for each in files:
                nodes.give(each.params_path, name)
        daemon, caller = start(address=nodes.address, devices=("cpu",))
        try:
            eventually(lambda: len(caller.call("GetStatus")["gpus"]) == 2)
            assert tiers(caller) == ("HOT", "COLD")
            loads = [caller.call("PreloadSRS", circuit_id="wpost-2k") for _ in "12"]
            assert [each["already_loaded"] for each in loads] == [False, True]

            def current_jobs():
                return [gpu["current_job_id"] for gpu in caller.call("GetStatus")["gpus"]]

            with nodes.frozen("first", "second"):
                cancelled = caller.submit(window)
                eventually(lambda: cancelled in current_jobs())
                assert "in use" in caller.refusal("EvictSRS", circuit_id="wpost-2k")
                assert caller.call("CancelProof", job_id=cancelled)["was_running"]
            winning = sample(folder, "winning-post")
            assert as_request(winning, folder).verify(caller.prove(winning)["proof"])
            eventually(lambda: not any(current_jobs()))

            with nodes.frozen("first", "second"):
                job = caller.submit(message := sample(folder, "window-post-3-partitions"))
                eventually(lambda: current_jobs() == [job, job])
                nodes.kill("second")
            result = caller.call("AwaitProof", job_id=job)
            assert as_request(message, folder).verify(result["proof"])
            assert min(result["synthesis_ms"], result["gpu_compute_ms"]) > 0

            eventually(lambda: "its node has left" in command("status", daemon.address).out)
            status = caller.call("GetStatus")
            gpus = {gpu["name"].partition(":")[0]: gpu for gpu in status["gpus"]}
            assert {gpu["ordinal"] for gpu in gpus.values()} == {0, 1}
            assert 0 < gpus["first/cpu"]["vram_free_bytes"] <= gpus["first/cpu"]["vram_total_bytes"]
            assert 0 < status["pinned_memory_bytes"] < status["pinned_memory_limit_bytes"]
            assert set(caller.call("GetMetrics")["prometheus_text"].splitlines()) >= {
                "cuzk_proofs_completed_total 2.0",
                "cuzk_gpu_workers 2.0",
                'pysupraseal_device_up{device="first/cpu"} 1.0',
                'pysupraseal_device_up{device="second/cpu"} 0.0',
            }
            assert caller.call("EvictSRS", circuit_id="wpost-2k")["was_loaded"]
            assert tiers(caller) == ("HOT", "COLD")
        finally:
            daemon.service.proving.engine.close(cancel=True)  # before its nodes go


def test_the_flag_starts_a_local_ray_and_sigterm_drains_it(scratch, folder, window):
    with in_own_process(scratch, folder, "cpu", "--cluster", "local") as (process, caller):
        started = psutil.Process(process.pid).children(recursive=True)
        assert "gcs_server" in [each.name() for each in started]
        held = caller.start("Prove", submit=window)
        eventually(lambda: "accepted" in (scratch / "log").read_text())
        process.send_signal(signal.SIGTERM)
        assert as_request(window, folder).verify(held.result().result.proof)
        assert process.wait(60) == 0
    assert [each for each in started if each.is_running()] == []
    assert "Traceback" not in (scratch / "log").read_text()


@pytest.mark.parametrize("keys", [{"total_budget": 1 << 30}, {"reserved": (0,)}, {"devices": (1,)}])
def test_keys_of_one_machine_are_refused(start, keys):
    with pytest.raises(ArgumentError, match=next(iter(keys))):
        start(address="local", **keys)
