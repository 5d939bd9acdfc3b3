"""Damage anywhere in a vanilla proof is refused, and the message says where it is."""

import base64
import json
from functools import cache
from random import Random

import pytest

from pysupraseal.filecoin import Request, RequestError
from pysupraseal.filecoin._messages import as_request, build_request
from pysupraseal.filecoin._request import UnhashedRequest
from support.sparse_sectors import sparse_message

sparse = cache(sparse_message)


def flipped(raw, at):
    damaged = bytearray(raw)
    damaged[at] ^= 1
    return bytes(damaged)


def output_of(message):
    return json.loads(base64.b64decode(json.loads(message["vanilla_proof"])["Phase1Out"]))


def envelope(output):
    text = output if isinstance(output, str) else json.dumps(output)
    fields = {"SectorNum": 1, "Phase1Out": base64.b64encode(text.encode()).decode()}
    return json.dumps(fields).encode()


def nodes_within(part):
    if isinstance(part, list) and part and isinstance(part[0], int):
        yield part
    elif isinstance(part, list | dict):
        for child in part.values() if isinstance(part, dict) else part:
            yield from nodes_within(child)


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        (["comm_d_proofs"], "its tree D path"),
        (["comm_r_last_proof"], "its tree R path"),
        (["replica_column_proofs", "c_x"], "its tree C path|its label in layer"),
        (["replica_column_proofs", "drg_parents", 4], "the tree C path of parent 4|its labeling"),
        (["replica_column_proofs", "exp_parents", 1], "the tree C path of parent 7|its labeling"),
        (["labeling_proofs", 1], "its labeling proof of layer 2"),
        (["encoding_proof"], "its encoding proof"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_node_of_a_porep_counts(keys, named):
    output = output_of(sparse("porep", "2KiB"))
    part = output["vanilla_proofs"]["StackedDrg2KiBV1"][0][1]
    for key in keys:
        part = part[key]
    nodes = list(nodes_within(part))
    assert len(nodes) >= 8
    for node in nodes:
        node[3] ^= 1
        with pytest.raises(RequestError, match=f"partition 0 .*: challenge 1: ({named})"):
            Request.porep(envelope(output), miner_id=1000)
        node[3] ^= 1
    assert Request.porep(envelope(output), miner_id=1000).partition_count == 1


def test_an_unhashed_request_fails_at_its_bad_partition():
    output = output_of(message := sparse("porep", "32GiB"))
    path = output["vanilla_proofs"]["StackedDrg32GiBV1"][7][17]["comm_r_last_proof"]
    path["data"]["Sub"]["sub_proof"]["path"][0]["hashes"][6][0] ^= 1
    message = message | {"vanilla_proof": envelope(output)}
    request = build_request(UnhashedRequest, message, None, None)
    assert len(request.witness(6)) == 130_170_221
    for refused in (lambda: request.witness(7), lambda: as_request(message, None)):
        with pytest.raises(RequestError, match=r"partition 7 .* challenge 17: its tree R path"):
            refused()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"hashes": [', '"hashes": [[' + "0, " * 31 + "0], ", "a level with 2 siblings, not 1"),
        ('"path": [', '"path": [{"hashes": [], "index": 0}, ', "has 7 levels, not 6"),
        ('"rows": [', '"rows": [[' + "0, " * 31 + "0], ", "a column of 3 labels, not 2"),
        ('"root": [', '"root": [256, ', "malformed in partition 0, challenge 0"),
        ('"leaf"', '"' + "{" * 9 + '\\""', "missing field `leaf`"),
        ('"comm_d_proofs": {', '"comm_d_proofs": {{', "output is malformed"),
        ('V1": [[', 'V1": [[99], [', "for 2 partitions, not 1"),
    ],
    ids=range(7),
)
def test_a_porep_of_another_shape_is_named(old, new, cause):
    text = json.dumps(output_of(sparse("porep", "2KiB"))).replace(old, new, 1)
    with pytest.raises(RequestError, match=cause):
        Request.porep(envelope(text), miner_id=1000)


def test_stray_punctuation_is_refused_with_its_cause():
    text, random = json.dumps(output_of(sparse("porep", "2KiB"))), Random(0)
    for _ in range(100):
        at, stray = random.randrange(len(text)), random.choice('{}"')
        for damaged in (text[:at], text[:at] + stray + text[at:]):
            with pytest.raises(RequestError, match="output is malformed"):
                Request.porep(envelope(damaged), miner_id=1000)


def test_braces_within_strings_are_text():
    output = {"note": {"text": '{{"\\', "more": {"deep": "}"}}} | output_of(sparse("porep", "2KiB"))
    assert Request.porep(envelope(output), miner_id=1000).partition_count == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_commit_phase_1_file_as_editors_save_it(encoding):
    text = json.dumps(json.loads(sparse("porep", "2KiB")["vanilla_proof"]), indent=1)
    saved = text.replace("/", "\\/").replace("\n", "\r\n").encode(encoding)
    assert Request.porep(saved, miner_id=1000).partition_count == 1


def test_every_byte_of_a_snap_deals_partition_counts():
    message = sparse("snap-deals", "8MiB")
    proofs = message["vanilla_proofs"]
    for at in Random(0).sample(range(len(proofs[2])), 150):
        damaged = [*proofs[:2], flipped(proofs[2], at), proofs[3]]
        with pytest.raises(RequestError, match=r"^vanilla proof 2 "):
            as_request(message | {"vanilla_proofs": damaged}, None)


def test_every_byte_of_a_sector_counts():
    message = sparse("window-post", "8MiB", sectors=3)
    first, second, third = message["vanilla_proofs"]
    for at in Random(0).sample(range(8, len(second)), 150):
        with pytest.raises(RequestError, match="as sector 6 is bad: vanilla proof 1"):
            as_request(message | {"vanilla_proofs": [first, flipped(second, at), third]}, None)


def test_every_bad_sector_is_named_whatever_is_wrong_with_it():
    message = sparse("window-post", "2KiB", sectors=9)
    proofs = list(message["vanilla_proofs"])
    proofs[0] = flipped(proofs[0], 200)  # a sibling
    proofs[3] = proofs[3][:-1]
    proofs[4] = flipped(proofs[4], 8)  # comm_r
    proofs[8] = (1000).to_bytes(8, "little") + proofs[8][8:]  # which has other challenges
    with pytest.raises(RequestError, match="sectors 3, 12, 15, 1000 are bad"):
        as_request(message | {"vanilla_proofs": proofs}, None)
