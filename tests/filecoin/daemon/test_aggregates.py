"""A non-interactive PoRep through the daemon."""

import os
from threading import Event

from pysupraseal.filecoin import Kind, Parameters, Request
from pysupraseal.filecoin._inner_product import srs_path
from pysupraseal.filecoin._payloads import MOST_PAYLOAD_BYTES
from support.daemon import PATIENCE, sample
from support.filecoin import message
from support.published import is_accepted
from support.waiting import eventually

NAME = "porep-non-interactive"


def test_a_winning_post_passes_it(start, folder, stand_in, monkeypatch):
    winning = Parameters(Kind.WINNING_POST, "2KiB", folder)
    for path in folder.glob(f"{winning.params_path.stem}.*"):
        os.link(path, stand_in / path.name)
    released, real_witness = Event(), Request.witness

    def witness(request, partition, *, cancelled):
        assert partition < 5 or released.wait(PATIENCE)
        return real_witness(request, partition, cancelled=cancelled)

    monkeypatch.setattr(Request, "witness", witness)
    daemon, caller = start(param_cache=stand_in)
    job_id = caller.submit(message(NAME))
    try:
        course = daemon.service.jobs.live[job_id].course
        eventually(lambda: course.in_engine and course.in_engine.progress == (5, 13), PATIENCE)
        assert caller.prove(sample(folder, "winning-post"))["status"] == "COMPLETED"
        assert caller.status_of(job_id, 1) == "TIMEOUT"
    finally:
        released.set()
    result = caller.call("AwaitProof", job_id=job_id)
    assert is_accepted(message(NAME), result["proof"], stand_in), result["error_message"]
    assert result["synthesis_ms"] > 0


def test_a_missing_srs_fails_the_job_until_it_is_there(start, stand_in):
    (daemon, caller), path = start(param_cache=stand_in), srs_path(stand_in)
    elsewhere = path.rename(stand_in / "elsewhere")
    assert f"{path} is missing" in caller.prove(message(NAME))["error_message"]
    assert daemon.service.proving.engine.stats().params == ()
    elsewhere.rename(path)
    assert caller.prove(message(NAME))["status"] == "COMPLETED"


def test_only_a_porep_may_pass_the_usual_limit(start, stand_in):
    caller, porep = start(param_cache=stand_in)[1], message(NAME)
    padded = porep | {"vanilla_proof": porep["vanilla_proof"].ljust(MOST_PAYLOAD_BYTES)}
    refusal = caller.refusal("Prove", submit=padded | {"proof_kind": "SNAP_DEALS_UPDATE"})
    assert refusal == "RESOURCE_EXHAUSTED: the message is over the limit of 256 MiB for snap-deals"
    assert caller.prove(padded)["status"] == "COMPLETED"
