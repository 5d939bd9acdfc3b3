"""Parameters, status, metrics, health, and who can connect."""

import json
import re
import stat
import subprocess
from http.client import HTTPConnection

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families as families

from pysupraseal import ArgumentError, __version__
from pysupraseal._system.address import HostPort, SocketFile
from pysupraseal.filecoin import Parameters
from support.daemon import Caller, tiers
from support.engine import Gate, intercept_starts
from support.manual import ROOT
from support.process import command
from support.waiting import eventually

ANY_PORT = HostPort("127.0.0.1", 0)


def test_preloading_and_evicting_move_between_tiers(start, folder, window, hold):
    _, caller = start(eviction_min_idle=0)
    assert tiers(caller) == ("HOT", "COLD")
    assert caller.call("PreloadSRS", circuit_id="winning-2k")["already_loaded"]
    assert not caller.call("PreloadSRS", circuit_id="wpost-2k")["already_loaded"]
    assert tiers(caller) == ("HOT", "WARM")
    job = caller.submit(window)
    eventually(lambda: hold.begun)
    assert tiers(caller) == ("HOT", "HOT")
    assert "in use" in caller.refusal("EvictSRS", circuit_id="wpost-2k")
    hold.released.set()
    assert caller.status_of(job) == "COMPLETED"
    size = Parameters("window-post", "2KiB", folder).params_path.stat().st_size
    replies = [tuple(caller.call("EvictSRS", circuit_id="wpost-2k").values()) for _ in "12"]
    assert (replies, tiers(caller)) == ([(True, size), (False, 0)], ("HOT", "COLD"))
    assert "fetch-params 32GiB" in caller.refusal("PreloadSRS", circuit_id="porep-32g")
    assert "give one of porep-2k" in caller.refusal("PreloadSRS", circuit_id="../wpost-2k")


def test_status_answers_while_a_device_hangs(start, window, monkeypatch):
    (daemon, caller), gate = start(), Gate()
    intercept_starts(monkeypatch, daemon.service.proving.engine, lambda *_: gate())
    monkeypatch.setattr("pysupraseal._engine.engine.free_memory", gate)
    try:
        caller.submit(window | {"request_id": "a\x1b[2Jb"})
        eventually(lambda: gate.arrivals)
        shown = command("status", daemon.address).out
    finally:
        monkeypatch.undo()
        gate.open()
    assert r"proving a\x1b[2Jb (window-post)" in shown
    assert "0 waiting, 1 under way" in shown


def test_pages_and_metrics(start, window):
    daemon, caller = start(listen=ANY_PORT, status_listen=ANY_PORT)
    caller.prove(window)
    caller.prove(window | {"miner_id": 1, "vanilla_proofs": []})

    def get(path):
        (connection := HTTPConnection(*vars(daemon.pages).values())).request("GET", path)
        with connection.getresponse() as reply:
            return reply.status, reply.read().decode()

    for text in (get("/metrics")[1], caller.call("GetMetrics")["prometheus_text"]):
        assert set(text.splitlines()) >= {
            "cuzk_proofs_completed_total 1.0",
            'cuzk_proofs_failed{proof_kind="window_post"} 1.0',
            'cuzk_proof_duration_seconds_count{proof_kind="window_post"} 1.0',
            "cuzk_queue_depth 0.0",
            "cuzk_gpu_workers 2.0",
            'pysupraseal_job_seconds_bucket{le="1800.0",proof_kind="window_post"} 1.0',
            'pysupraseal_job_seconds_count{proof_kind="winning_post"} 0.0',
            'pysupraseal_oldest_job_seconds{proof_kind="window_post"} 0.0',
            f'pysupraseal_build_info{{version="{__version__}"}} 1.0',
        }
    served = {each.name: each.value for f in families(text) for each in f.samples}
    free = served["pysupraseal_device_memory_free_bytes"]
    assert 0 < free <= served["pysupraseal_device_memory_bytes"]
    assert served["pysupraseal_host_memory_available_bytes"] > 0
    for documented in ("prometheus/alerts.yml", "docs/daemon.md"):
        named = re.findall(r"\b(?:cuzk|pysupraseal)_\w+", (ROOT / documented).read_text())
        assert {*named} - {*served} - {f.name for f in families(text)} <= {"cuzk_core"}
    page = json.loads(get("/status")[1])
    assert page.keys() == command("status", daemon.address, "--json").json().keys()
    assert page["total_proofs_completed"] == page["total_proofs_failed"] == 1
    assert 0 < page["gpus"][0]["vram_free_bytes"] <= page["gpus"][0]["vram_total_bytes"]
    assert get("/../etc")[0] == 404
    with pytest.raises(ArgumentError, match="in use"):
        start(listen=daemon.address)


def test_health_follows_the_devices_and_reflection_has_the_schema(start):
    daemon, caller = start()

    def health():
        return health_pb2_grpc.HealthStub(caller.channel).Check(health_pb2.HealthCheckRequest())

    assert health().status == health_pb2.HealthCheckResponse.SERVING
    daemon.service.proving.engine._scheduler.devices[0].out_because = "a test"
    eventually(lambda: health().status == health_pb2.HealthCheckResponse.NOT_SERVING)
    question = reflection_pb2.ServerReflectionRequest(
        file_containing_symbol="cuzk.v1.ProvingEngine"
    )
    stub = reflection_pb2_grpc.ServerReflectionStub(caller.channel)
    (answer,) = stub.ServerReflectionInfo(iter([question]))
    assert b"PreloadSRS" in answer.file_descriptor_response.file_descriptor_proto[0]


def test_the_socket_is_private_and_replaces_nothing(start, scratch):
    daemon, caller = start()
    assert stat.S_IMODE(daemon.address.path.stat().st_mode) == 0o660
    with pytest.raises(ArgumentError, match="another program is listening"):
        start()
    (scratch / "file").write_text("kept")
    with pytest.raises(ArgumentError, match="not a socket"):
        start(listen=SocketFile(scratch / "file"))
    assert caller.unfinished() == 0
    assert "no daemon answers" in command("status", scratch / "none").refusal()


def test_tls_demands_a_client_certificate(start, scratch):
    key, certificate = scratch / "key.pem", scratch / "certificate.pem"
    openssl = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext"
    files = "-keyout", key, "-out", certificate
    subprocess.run([*openssl.split(), "subjectAltName=IP:127.0.0.1", *files], check=True)
    with pytest.raises(ArgumentError, match=r"tls\.client_ca"):
        start(listen=ANY_PORT, certificate=certificate, private_key=key, client_ca=key)
    daemon, plain = start(
        listen=ANY_PORT, certificate=certificate, private_key=key, client_ca=certificate
    )
    address, root = str(daemon.address), certificate.read_bytes()
    with (
        Caller(address, grpc.ssl_channel_credentials(root)) as nameless,
        Caller(address, grpc.ssl_channel_credentials(root, key.read_bytes(), root)) as known,
    ):
        assert all("UNAVAILABLE" in each.refusal("GetStatus") for each in (plain, nameless))
        assert known.unfinished() == 0
