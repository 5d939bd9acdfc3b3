"""Submitting, joining, waiting and cancelling, over a real socket with real vanilla proofs."""

from concurrent.futures import CancelledError
from threading import Event, Lock

import grpc
import pytest

from pysupraseal import Prover
from pysupraseal._daemon import jobs
from pysupraseal._daemon.submission import Submission
from pysupraseal.filecoin import Parameters, Request
from pysupraseal.filecoin._messages import as_request
from pysupraseal.filecoin._payloads import MOST_PAYLOAD_BYTES, MOST_POREP_BYTES
from pysupraseal.filecoin._samples import SAMPLES
from pysupraseal.filecoin._worker import Worker
from support import filecoin
from support.daemon import Caller, sample
from support.waiting import eventually


@pytest.mark.parametrize(
    ("name", "partitions"),
    [
        ("window-post-3-partitions", 3),
        ("winning-post", 1),
        pytest.param("porep", 1, marks=pytest.mark.large),
        pytest.param("snap-deals", 1, marks=pytest.mark.large),
    ],
)
def test_filecoin_accepts_the_reply(name, partitions, folder_for, caller):
    folder = folder_for(SAMPLES[name].kind)
    result = caller.prove(message := sample(folder, name, sector_size=0))
    assert (result["status"], len(result["proof"])) == ("COMPLETED", 192 * partitions)
    assert as_request(message, folder).verify(result["proof"])
    assert min(result["synthesis_ms"], result["gpu_compute_ms"], result["total_ms"]) > 0


def test_a_proof_that_filecoin_rejects_is_not_sent(caller, window, monkeypatch):
    monkeypatch.setattr(Request, "verify", lambda *_, **__: False)
    result = caller.prove(window)
    assert (result["status"], result["proof"]) == ("FAILED", b"")
    assert "verifier rejects" in result["error_message"]


def test_a_repeated_id_joins_only_the_same_payload_that_has_not_failed(caller, window, hold):
    first = caller.submit(window)
    assert first == window["request_id"] == caller.submit(window | {"priority": "LOW"})
    assert caller.status_of(first, timeout_ms=1) == "TIMEOUT"
    failures = [caller.prove(window | {"randomness": b"short"}) for _ in range(2)]
    assert all("randomness has 5 bytes" in each["error_message"] for each in failures)
    assert len({first, *(each["job_id"] for each in failures)}) == 3
    hold.released.set()
    result = caller.call("AwaitProof", job_id=first, timeout_ms=2**64 - 1)
    assert (result["status"], result, hold.begun) == ("COMPLETED", caller.prove(window), [0])


def test_cancelling_stops_the_witness_and_a_retry_is_a_new_job(caller, window, hold):
    job = caller.submit(window)
    eventually(lambda: hold.begun)
    assert [caller.call("CancelProof", job_id=job)["was_running"] for _ in "12"] == [True, False]
    assert caller.status_of(job) == "CANCELLED"
    eventually(lambda: hold.stopped)
    assert caller.submit(window) != job


def test_work_ends_when_its_last_client_leaves(start, window, hold):
    daemon, caller = start()
    live, name = daemon.service.jobs.live, window["request_id"]
    with Caller(str(daemon.address)) as other:
        calls = [each.start("Prove", submit=window) for each in (caller, other)]
        eventually(lambda: hold.begun and live[name].waiters == 2)
        calls[0].cancel()
        eventually(lambda: live[name].waiters == 1)
        assert caller.status_of(name, timeout_ms=1) == "TIMEOUT"
    eventually(lambda: hold.stopped)
    assert caller.status_of(name) == "CANCELLED"

    assert caller.start("Prove", 1, submit=window).code() == grpc.StatusCode.DEADLINE_EXCEEDED
    eventually(lambda: not live)


STAGES = {
    "check": (Submission, "check"),
    "circuit": (Parameters, "circuit"),
    "witness": (Request, "witness"),
    "device": (Prover, "start"),
    "verify": (Request, "verify"),
}


@pytest.mark.parametrize("stage", STAGES)
def test_leaving_at_any_stage_stops_the_work_and_frees_its_memory(
    stage, start, window, monkeypatch
):
    (daemon, caller), real = start(), getattr(*STAGES[stage])
    engine, arrived, stopped = daemon.service.proving.engine, Event(), Event()

    def stall(owner, *arguments, **options):
        """Goes on to the real step only once the step has been told to stop."""
        arrived.set()
        try:
            if stage == "device":
                eventually(owner._poll)  # which raises, as it does between kernels
            eventually(options.get("cancelled") or arguments[-1])
            return real(owner, *arguments, **options)
        except CancelledError:
            stopped.set()
            raise

    monkeypatch.setattr(*STAGES[stage], stall)
    for ending in ("cancel", "disconnect"):
        with Caller(str(daemon.address)) as client:
            reply = client.start("Prove", submit=window | {"request_id": ending})
            eventually(arrived.is_set)
            if ending == "cancel":
                caller.call("CancelProof", job_id=ending)
                assert reply.result().result.error_message == "a client cancelled it"
        eventually(stopped.is_set)
        assert caller.status_of(ending) == "CANCELLED"
        eventually(lambda: not any(engine.stats().queues.values()))
        assert engine.stats().in_flight_bytes == 0
        arrived.clear()
        stopped.clear()


def test_clients_with_one_request_id_share_one_computation(start, window, hold):
    daemon, caller = start()
    calls = [caller.start("Prove", submit=window) for _ in range(4)]
    eventually(lambda: [each.waiters for each in list(daemon.service.jobs.live.values())] == [4])
    hold.released.set()
    (proof,) = {call.result().result.proof for call in calls}
    assert caller.prove(window)["proof"] == proof
    assert (hold.begun, daemon.service.proving.engine.stats().devices[0].proofs) == ([0], 1)


def test_a_worker_that_dies_fails_its_job_alone(caller, window, monkeypatch):
    real_call = Worker.call

    def call(worker, command, *arguments, **options):
        if command["command"] == "witness" and doomed.acquire(blocking=False):
            worker._process.kill()
        return real_call(worker, command, *arguments, **options)

    doomed = Lock()
    monkeypatch.setattr(Worker, "call", call)
    messages = [window | {"request_id": "", "priority": level} for level in (1, 2, 3)]
    submitted = list(map(caller.submit, messages))
    assert sorted(map(caller.status_of, submitted)) == ["COMPLETED", "COMPLETED", "FAILED"]


def test_a_full_queue_refuses_its_kind_and_a_winning_post_passes(start, folder, window, hold):
    _, caller = start(max_jobs_per_kind=3, max_parallel_synthesis=1)
    ordinary = window | {"priority": "CRITICAL", "request_id": ""}
    caller.submit(ordinary)
    eventually(lambda: hold.begun)
    caller.submit(ordinary)
    eventually(lambda: caller.call("GetStatus")["queues"][2]["pending"] == 1)
    caller.submit(window)
    assert "RESOURCE_EXHAUSTED: the queue is full" in caller.refusal("SubmitProof", **ordinary)
    assert caller.submit(window) == window["request_id"]
    assert caller.prove(sample(folder, "winning-post", priority="LOW"))["status"] == "COMPLETED"
    assert (hold.begun, caller.unfinished()) == ([0], 3)


def test_results_are_bounded_in_number_and_age(caller, monkeypatch):
    monkeypatch.setattr(jobs, "MOST_KEPT_RESULTS", 2)
    for name in "abc":
        caller.prove({"request_id": name, "proof_kind": "POREP_SEAL_COMMIT"})
    assert caller.refusal("AwaitProof", job_id="a").startswith("NOT_FOUND")
    assert caller.status_of("b") == "FAILED"
    monkeypatch.setattr(jobs, "RESULT_SECONDS", 0)
    assert caller.refusal("CancelProof", job_id="c").startswith("NOT_FOUND")


def test_bad_calls_name_their_cause_and_the_next_one_works(caller, window):
    for changes, cause in [
        ({"proof_kind": 0}, "INVALID_ARGUMENT: proof_kind is 0"),
        ({"priority": 9}, "INVALID_ARGUMENT: priority is 9"),
        ({"request_id": "x" * 257}, "INVALID_ARGUMENT: request_id is over"),
        ({"vanilla_proof": bytes(MOST_PAYLOAD_BYTES)}, "RESOURCE_EXHAUSTED"),
    ]:
        assert cause in caller.refusal("Prove", submit=window | changes)
    assert "submit is missing" in caller.refusal("Prove")
    garbled = caller.channel.unary_unary("/cuzk.v1.ProvingEngine/Prove").future(b"\xff\xff")
    assert garbled.details() == "this is no ProveRequest"
    assert caller.prove(window | {"vanilla_proof": bytes(5 << 20)})["status"] == "COMPLETED"


def test_the_server_itself_refuses_a_message_past_the_limit(start):
    with grpc.insecure_channel(str(start()[0].address)) as unlimited:
        prove = unlimited.unary_unary("/cuzk.v1.ProvingEngine/Prove")
        assert prove.future(bytes(MOST_POREP_BYTES + 1)).code().name == "RESOURCE_EXHAUSTED"


@pytest.mark.parametrize("name", ["porep", "snap-deals"])
def test_good_vanilla_proofs_without_parameters_name_the_file(name, start, scratch):
    result = start(param_cache=scratch)[1].prove(filecoin.message(name))
    assert f".params is missing, and {name} of 2KiB sectors" in result["error_message"]


def test_bad_paths_fail_the_job_and_name_the_sectors_of_every_partition(caller, folder):
    message = sample(folder, "window-post-3-partitions")
    proofs = [bytearray(proof) for proof in message["vanilla_proofs"]]
    for index in (0, 4):
        proofs[index][200] ^= 1  # a sibling, which only hashing shows to be wrong
    result = caller.prove(message | {"vanilla_proofs": list(map(bytes, proofs))})
    assert result["status"] == "FAILED"
    assert "sectors 1, 5 are bad" in result["error_message"]
    assert caller.prove(message)["status"] == "COMPLETED"


def test_a_long_list_of_bad_sectors_is_sent_whole(caller, window):
    numbers = [10**18 + each for each in range(128)]
    cut_short = [number.to_bytes(8, "little") for number in numbers]
    result = caller.prove(window | {"vanilla_proofs": cut_short})
    assert f"sectors {', '.join(map(str, numbers))} are bad" in result["error_message"]
