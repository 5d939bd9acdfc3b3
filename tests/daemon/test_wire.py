"""Reading a request's framing gives what protobuf would, without a copy."""

import pytest
from google.protobuf.message import DecodeError
from hypothesis import given, settings
from hypothesis import strategies as st

from pysupraseal._daemon.schema import message_types
from pysupraseal._daemon.wire import as_parsed, parse_prove, parse_submit
from pysupraseal.filecoin._payloads import as_commit_phase1, as_vanilla_proofs

SUBMIT, PROVE = message_types("SubmitProof")[0], message_types("Prove")[0]

messages = st.builds(
    SUBMIT,
    request_id=st.text(max_size=5),
    vanilla_proof=st.binary(max_size=200),
    vanilla_proofs=st.lists(st.binary(max_size=200), max_size=3),
    miner_id=st.integers(0, 2**64 - 1),
    randomness=st.binary(max_size=4),
).map(SUBMIT.SerializeToString)
# A fixed-width field, a group, the payload's number as an integer, and a padded tag.
ODD = [b"\x7d1234", b"\x7b\x52\x01x\x7c", b"\x50\x07", b"\xd2\x00\x01x"]
pieces = messages | st.sampled_from(ODD) | st.binary(max_size=3)
joined = st.lists(pieces, max_size=3).map(b"".join)


def wrapped(raw):
    return b"\x0a" + SUBMIT(vanilla_proof=raw).SerializeToString()[1:] if raw else b"\x0a\x00"


def outcome(parse, raw):
    try:
        parsed = parse(raw)
    except DecodeError:
        return "refused"
    if parsed is None:
        return None
    others = parsed.message.request_id, parsed.message.miner_id, parsed.message.randomness
    return others, bytes(parsed.vanilla_proof), list(map(bytes, parsed.vanilla_proofs))


def prove_by_protobuf(raw):
    request = PROVE.FromString(raw)
    return as_parsed(request.submit) if request.HasField("submit") else None


@settings(max_examples=300, deadline=None, database=None)
@given(joined, st.lists(joined.map(wrapped) | pieces, max_size=2).map(b"".join))
def test_it_agrees_with_protobuf(submit, prove):
    expected = outcome(lambda raw: as_parsed(SUBMIT.FromString(raw)), submit)
    assert outcome(parse_submit, submit) == expected
    for raw in (prove, wrapped(submit)):
        assert outcome(parse_prove, raw) == outcome(prove_by_protobuf, raw)


def test_the_payload_is_viewed_all_the_way_to_the_worker():
    submit = {"vanilla_proof": b"one", "vanilla_proofs": [b"a sector"] * 2349}
    parsed = parse_prove(raw := PROVE(submit=submit).SerializeToString())
    sent = [as_commit_phase1(parsed.vanilla_proof), *as_vanilla_proofs(parsed.vanilla_proofs)]
    assert sent == [b"one", *submit["vanilla_proofs"]]
    assert all(piece.obj is raw for piece in sent)


@pytest.mark.parametrize("count", [16_383, 16_384, 40_000])
def test_very_many_fields_are_all_read(count):
    raw = SUBMIT(vanilla_proofs=[b"x"] * count).SerializeToString()
    assert parse_submit(raw).vanilla_proofs == [b"x"] * count
