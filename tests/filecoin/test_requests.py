"""What is wrong with a request is found before any proving, and named."""

import base64
import json
import random
from pathlib import Path

import pytest

from pysupraseal import ArgumentError
from pysupraseal.filecoin import Kind, Request, RequestError, _samples
from pysupraseal.filecoin._messages import as_request
from pysupraseal.filecoin._payloads import MOST_POREP_BYTES, prover_id
from support.filecoin import message, request_for


@pytest.mark.parametrize(
    ("kind", "registered_proof", "sectors", "partitions", "values"),
    [
        (Kind.POREP, 0, 1, 1, 2_685_713),
        (Kind.POREP, 5, 1, 1, 2_685_713),
        (Kind.POREP, 10, 1, 1, 2_685_713),
        (Kind.SNAP_DEALS, 0, 1, 1, 1_703_574),
        (Kind.WINDOW_POST, 5, 3, 2, 22_151),
        (Kind.WINDOW_POST, 10, 1, 1, 22_151),
        (Kind.WINNING_POST, 0, 1, 1, 91_807),
    ],
)
def test_every_variant_gives_witnesses_without_any_parameters(
    kind, registered_proof, sectors, partitions, values, tmp_path
):
    request = as_request(_samples.seal(_samples.Sample(kind, registered_proof, sectors)), tmp_path)
    assert (request.parameters.kind, request.parameters.sector_size) == (kind, 2048)
    assert request.partition_count == partitions
    assert len(request.witness(partitions - 1)) == values
    with pytest.raises(ArgumentError, match="partition is"):
        request.witness(partitions)


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("window-post", {"randomness": bytes(32)}, "do not verify for this randomness"),
        ("window-post", {"randomness": b"\xff" * 32}, "randomness"),
        ("window-post", {"randomness": bytes(31)}, "randomness has 31 bytes"),
        ("window-post", {"registered_proof": 0}, "WindowPoSt has 5 to 14"),
        ("window-post", {"registered_proof": 13}, "do not verify"),
        ("window-post", {"registered_proof": None}, "registered_proof must be an integer"),
        ("window-post", {"registered_proof": 5, "partition_index": 1}, "partition_index must be 0"),
        ("window-post", {"miner_id": -1}, "miner_id must be"),
        ("window-post", {"vanilla_proofs": []}, "no vanilla proofs"),
        ("window-post", {"vanilla_proofs": [b""] * 129}, "the limit is 128"),
        ("window-post", {"vanilla_proofs": [b"\xff" * 99]}, "vanilla proof 0 is malformed"),
        ("window-post", {"vanilla_proofs": b"one"}, "must be a list of bytes"),
        ("window-post", {"vanilla_proofs": [bytes(1 << 20)] * 257}, "limit of 256 MiB"),
        ("window-post", {"proof_kind": "WINNING_POST", "registered_proof": 0}, "the limit is 1"),
        (
            "winning-post",
            {"proof_kind": "WINDOW_POST_PARTITION", "registered_proof": 10},
            "66 challenges, not 10",
        ),
        ("snap-deals", {"comm_r_new": bytes(32)}, "does not verify for these commitments"),
        ("snap-deals", {"comm_d_new": b"\xff" * 32}, "comm_d_new"),
        ("snap-deals", {"registered_proof": 3}, "for 1 partitions, not 16"),
        ("porep", {"miner_id": 1001}, "check the miner id"),
        ("porep", {"sector_number": 2}, "not sealed as sector 2"),
        ("porep", {"vanilla_proof": b"{"}, "not JSON"),
        ("porep", {"vanilla_proof": b"[" * 100_000}, "not JSON"),
        ("porep", {"vanilla_proof": b"{}"}, "SectorNum and Phase1Out"),
        ("porep", {"vanilla_proof": b'{"SectorNum": 1, "Phase1Out": "?"}'}, "not base64"),
        ("porep", {"vanilla_proof": b'{"SectorNum": 1, "Phase1Out": ""}'}, "output is malformed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_field_is_named(name, changes, cause, tmp_path):
    with pytest.raises(RequestError, match=cause):
        request_for(name, tmp_path, **changes)


def test_an_oversized_commit_phase_1_file_is_not_parsed():
    with pytest.raises(RequestError, match="limit of 768 MiB"):
        Request.porep(bytes(MOST_POREP_BYTES + 1), miner_id=1000)


def test_sectors_must_ascend(tmp_path):
    proofs = message("window-post")["vanilla_proofs"]
    for order in (proofs[::-1], proofs[:1] * 2):
        with pytest.raises(RequestError, match="ascending"):
            request_for("window-post", tmp_path, vanilla_proofs=order)


def test_a_root_that_the_crates_would_not_check_is_checked(tmp_path):
    (proof,) = message("winning-post")["vanilla_proofs"]
    with pytest.raises(RequestError, match="vanilla proof 0: its comm_r_last"):
        request_for("winning-post", tmp_path, vanilla_proofs=[proof[:-32] + bytes(32)])


def commit_phase1(**changes):
    """Written again with other spacing and key order, as Go does."""
    envelope = json.loads(message("porep")["vanilla_proof"])
    output = json.loads(base64.b64decode(envelope["Phase1Out"])) | changes
    envelope["Phase1Out"] = base64.b64encode(json.dumps(output, sort_keys=True).encode()).decode()
    return json.dumps(envelope, indent=2).encode()


def test_a_rewritten_file_with_a_byte_order_mark_is_read():
    assert Request.porep(b"\xef\xbb\xbf" + commit_phase1(), miner_id=1000).partition_count == 1


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (
            {"registered_proof": "StackedDrg2KiBV1_2_Feat_NonInteractivePoRep"},
            "1 partitions, not 13",
        ),
        ({"registered_proof": "StackedDrg3KiBV1"}, "no seal proof"),
        ({"registered_proof": "StackedDrg64GiBV1_1"}, "no key StackedDrg64GiBV1"),
        ({"vanilla_proofs": {"StackedDrg2KiBV1": [[]]}}, "a partition has no vanilla proofs"),
        ({"comm_r": [1] * 32}, "do not verify"),
    ],
)
def test_a_bad_commit_phase_1_output_is_named(changes, cause):
    with pytest.raises(RequestError, match=cause):
        Request.porep(commit_phase1(**changes), miner_id=1000)


def test_escapes_and_utf_16_are_read():
    text = commit_phase1().decode().replace('"Phase1Out": "e', '"Phase1Out": "\\u0065')
    assert "u0065" in text
    for file in (text.encode(), commit_phase1().decode().encode("utf-16")):
        assert Request.porep(file, miner_id=1000).partition_count == 1


@pytest.mark.parametrize("length", [4, (1 << 16) - 4, 1 << 16, (1 << 16) + 4])
def test_padding_within_the_base64_is_refused(length):
    envelope = json.loads(commit_phase1())
    envelope["Phase1Out"] = "IA==".rjust(length, "A") + envelope["Phase1Out"]
    with pytest.raises(RequestError, match="Phase1Out is not base64"):
        Request.porep(json.dumps(envelope).encode(), miner_id=1000)


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        (b"\2", "has version 2, and this pysupraseal reads 1"),
        (b"", "is malformed"),
        (b"\1" + b"\xff" * 100, "is malformed"),
    ],
)
def test_a_bad_packed_output_is_named(rest, cause):
    with pytest.raises(RequestError, match=cause):
        Request.porep(b"pysupraseal-c1\0" + rest, miner_id=1000)


def test_what_the_first_crate_packed_is_still_read():
    packed = (Path(__file__).parents[1] / "stored/sector-v1.c1").read_bytes()
    assert Request.porep(packed, miner_id=1000).partition_count == 1
    with pytest.raises(RequestError, match="is malformed"):
        Request.porep(packed[:-1], miner_id=1000)


def test_a_panic_fails_its_request_alone(tmp_path):
    good = request_for("window-post", tmp_path)
    first, second = message("window-post")["vanilla_proofs"]
    beyond_the_modulus = first[:-64] + b"\xff" * 32 + first[-32:]
    with pytest.raises(RequestError, match="Filecoin's code could not process this"):
        request_for("window-post", tmp_path, vanilla_proofs=[beyond_the_modulus, second])
    assert len(good.witness(0)) == 22_151


@pytest.mark.parametrize("name", ["window-post", "winning-post", "snap-deals"])
def test_a_proof_that_is_cut_short_is_refused(name, tmp_path):
    first, *rest = message(name)["vanilla_proofs"]
    for length in random.Random(0).sample(range(len(first)), 10):
        with pytest.raises(RequestError, match="vanilla proof 0 is malformed or cut short"):
            request_for(name, tmp_path, vanilla_proofs=[first[:length], *rest])


@pytest.mark.parametrize(
    ("miner", "digits"),
    [(0, ""), (127, "7f"), (128, "8001"), (1000, "e807"), (2**64 - 1, "ff" * 9 + "01")],
)
def test_the_prover_id_is_leb128(miner, digits):
    assert bytes(prover_id(miner)) == bytes.fromhex(digits).ljust(32, b"\0")
