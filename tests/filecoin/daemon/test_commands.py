"""The commands that call a daemon, and the requests that it keeps for them."""

import json
import os
import re
from functools import partial

import pytest

from pysupraseal import ArgumentError
from pysupraseal._daemon import failed_requests
from pysupraseal._daemon.failed_requests import FailedRequests
from pysupraseal._daemon.schema import message_types
from pysupraseal._daemon.submission import fields_from_json
from pysupraseal._daemon.wire import parse_submit
from pysupraseal.filecoin import Kind
from pysupraseal.filecoin._messages import as_request
from support.own_files import write_config
from support.process import command
from support.waiting import eventually


def test_a_job_is_sent_listed_and_cancelled(start, folder, window, hold, tmp_path):
    daemon, caller = start()
    ask = partial(at, daemon)
    job = ask("submit", folder / "window-post-3-partitions.json", "--no-wait").json()["job_id"]
    eventually(lambda: hold.begun)
    (listed,) = command("status", daemon.address, "--json").json()["jobs"]
    assert listed["age_ms"] > 0
    assert list(listed.values()) == [job, "window-post", "proving", listed["age_ms"], 0, 3]
    shown = command("status", daemon.address).out
    assert re.search(rf"{job}: window-post, 0:\d\d:\d\d old, proving, 0 of 3 partitions", shown)
    age = re.search(
        r'oldest_job.*"window_post"} (.*)', caller.call("GetMetrics")["prometheus_text"]
    )
    assert 1000 * float(age[1]) >= listed["age_ms"]
    assert ask("cancel", job).json() == {"was_running": True}
    assert ask("cancel", job).json(1) == {"was_running": False}
    assert "there is no job" in ask("cancel", "\udcff").refusal()

    hold.released.set()
    assert ask("preload", "winning-2k").json()["already_loaded"]
    assert "give one of porep-2k" in ask("preload", "porep").refusal()
    facts = ask("submit", folder / "window-post.json", "-o", tmp_path / "proof").json()
    assert (tmp_path / "proof").read_bytes().hex() == facts["proof"]
    assert as_request(window, folder).verify(bytes.fromhex(facts["proof"]))


def at(daemon, *arguments):
    return command(*arguments, "--address", daemon.address, "--json")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not JSON"),
        ("[]", "not a JSON object"),
        ('{"SectorNum": 1}', 'no field named "SectorNum"'),
        ('{"miner_id": -1}', "miner_id"),
        ('{"pi_a": []}', "snarkjs's proof.json"),
        ("{}", "no daemon answers"),
    ],
)
def test_submit_names_what_is_wrong(text, cause, scratch):
    (file := scratch / "request.json").write_text(text)
    refusal = command("submit", file, "--address", scratch / "none", "-o", scratch / "p").refusal()
    assert cause in refusal
    assert list(scratch.iterdir()) == [file]


def test_a_failed_request_is_kept_and_can_be_proved_later(start, folder, window, tmp_path):
    kept, empty = tmp_path / "kept", tmp_path / "empty"
    empty.mkdir()
    daemon, caller = start(param_cache=empty, failed_requests=kept)
    request = window | {"request_id": "../../a\nb"}
    assert caller.prove(request)["status"] == "FAILED"
    eventually(lambda: list(kept.glob("*.json")))
    (file,) = kept.glob("*.json")
    assert re.fullmatch(r"failed-window-post-[0-9a-f]{16}\.json", file.name)
    assert "ended as FAILED: " in at(daemon, "submit", file, "-o", tmp_path / "proof").refusal()
    eventually(lambda: daemon.service.jobs.memory.payload_bytes.total() == 0)
    assert (list(kept.iterdir()), (tmp_path / "proof").exists()) == ([file], False)

    config = write_config(tmp_path, folder)
    facts = command("filecoin", "prove", file, "-c", config, "--json").json()
    assert facts["device"] == "cpu"
    assert as_request(window, folder).verify(bytes.fromhex(facts["proof"]))


def parsed(**fields):
    return parse_submit(message_types("SubmitProof")[0](**fields).SerializeToString())


def test_every_field_is_kept(tmp_path):
    fields = {
        "vanilla_proof": bytes(range(251)) * 7001,
        "vanilla_proofs": [b"", b"a", b"bc"],
        "miner_id": 2**64 - 1,
        "comm_d_new": b"\xff" * 32,
        "partition_index": 3,
    }
    path = FailedRequests(tmp_path, 1 << 30).keep(parsed(proof_kind=1, **fields), Kind.POREP, b"")
    assert fields_from_json(json.loads(path.read_text())).items() >= fields.items()


def test_the_oldest_requests_make_way_and_nothing_else_does(tmp_path, monkeypatch):
    (foreign := tmp_path / "failed-mine.json").write_bytes(bytes(9000))
    store = FailedRequests(tmp_path, 5000)

    def keep(size):
        return store.keep(parsed(proof_kind=1, vanilla_proof=bytes(size)), Kind.POREP, b"")

    paths = []
    for age in range(5):
        paths.append(keep(1000))
        os.utime(paths[-1], (age, age))
    assert set(tmp_path.iterdir()) == {foreign, *paths[-3:]}
    with pytest.raises(OSError, match=r"over daemon\.failed_requests_limit"):
        keep(4000)
    monkeypatch.setattr(failed_requests, "MOST_FILES", 2)
    assert {keep(1), paths[-1], foreign} == set(tmp_path.iterdir())
    with pytest.raises(ArgumentError, match=r"daemon\.failed_requests is"):
        FailedRequests(foreign, 1)
