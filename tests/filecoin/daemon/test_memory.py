"""Payloads and witness makers within the budget."""

import tracemalloc

import grpc
import pytest

from pysupraseal._daemon.schema import SERVICE
from pysupraseal.filecoin import Kind, Request, _workers
from support.daemon import PATIENCE, sample
from support.engine import Gate
from support.waiting import eventually

PADDING = {"vanilla_proof": bytes(48 << 20)}  # PoSts do not read this field


def in_use(caller):
    return caller.call("GetStatus")["pinned_memory_bytes"]


def test_a_kind_past_its_share_is_refused_and_no_other(start, folder, window, monkeypatch):
    (daemon, caller), gate, real = start(total_budget=512 << 20), Gate(), Request.porep.__func__
    monkeypatch.setattr(Request, "porep", classmethod(lambda *a, **k: gate() or real(*a, **k)))
    porep = {"proof_kind": "POREP_SEAL_COMMIT"} | PADDING
    try:
        jobs = [caller.submit(porep | {"request_id": name}) for name in "ab"]
        assert in_use(caller) > 96 << 20
        refusal = caller.refusal("SubmitProof", **porep)
        assert refusal.startswith("RESOURCE_EXHAUSTED: the queue is full: porep-c2 requests")
        assert caller.submit(porep | {"request_id": "a"}) == jobs[0]
        only_of_its_kind = window | {"vanilla_proof": bytes(130 << 20)}
        for post in (only_of_its_kind, sample(folder, "winning-post")):
            assert caller.prove(post)["status"] == "COMPLETED"
        caller.call("CancelProof", job_id=jobs[0])
        jobs[0] = caller.submit(porep)
    finally:
        gate.open()
    assert [caller.status_of(job) for job in jobs] == ["FAILED"] * 2
    assert daemon.service.jobs.memory.payload_bytes.total() == 0
    assert daemon.service.jobs.refusals == {Kind.POREP: 1}


def test_a_call_that_waits_holds_only_what_was_split(start, window, hold):
    daemon, caller = start()
    calls = [caller.start("Prove", PATIENCE, submit=window)]
    eventually(lambda: hold.begun, PATIENCE)
    split_bytes = daemon.service.jobs.memory.payload_bytes[Kind.WINDOW_POST]
    tracemalloc.start()
    try:
        padded = window | PADDING | {"request_id": "padded"}
        calls.append(caller.start("Prove", PATIENCE, submit=padded))
        live = daemon.service.jobs.live
        eventually(lambda: "padded" in live and live["padded"].course.in_engine)
        of_the_daemon = tracemalloc.Filter(True, "*/pysupraseal/_daemon/*")
        of_this_client = tracemalloc.Filter(False, "*/client.py")
        held = tracemalloc.take_snapshot().filter_traces([of_the_daemon, of_this_client])
    finally:
        tracemalloc.stop()
        payload_bytes = daemon.service.jobs.memory.payload_bytes[Kind.WINDOW_POST]
        hold.released.set()
    assert sum(each.size for each in held.traces) < 1 << 20
    assert payload_bytes == 2 * split_bytes > 0
    assert [len(call.result().result.proof) for call in calls] == [192, 192]


def test_status_counts_the_witness_makers(start, window):
    daemon, caller = start()
    caller.prove(window)
    stats = daemon.service.proving.engine.stats()
    of_the_engine = stats.params_bytes + stats.pool_idle_bytes
    assert _workers.private_bytes() > 0
    eventually(lambda: in_use(caller) == of_the_engine + _workers.private_bytes())
    _workers.idle.shrink_to(0)
    eventually(lambda: in_use(caller) == of_the_engine)


def test_a_call_without_a_request_is_refused(caller):
    with pytest.raises(grpc.RpcError, match="has no request"):
        caller.channel.stream_unary(f"/{SERVICE.full_name}/Prove")(iter([]), PATIENCE)
    assert caller.unfinished() == 0
