"""`filecoin prove` takes the JSON that protobuf prints."""

import json
import sys

import pytest
from google.protobuf.json_format import MessageToJson

from pysupraseal._cli.request_file import read_request
from pysupraseal._daemon.schema import message_types
from pysupraseal.filecoin import RequestError
from pysupraseal.filecoin._messages import as_request
from support.filecoin import message
from support.process import command


def printed(fields, **options):
    return MessageToJson(message_types("SubmitProof")[0](**fields), **options).encode()


def test_it_is_proved(folder, window, tmp_path):
    (path := tmp_path / "request.json").write_bytes(printed(window | {"priority": "HIGH"}))
    assert json.loads(path.read_text())["minerId"] == "1000"
    facts = command("filecoin", "prove", path, "--params", folder, "--device", "cpu", "--json")
    assert as_request(window, folder).verify(bytes.fromhex(facts.json()["proof"]))


@pytest.mark.parametrize("name", ["porep", "snap-deals", "window-post", "winning-post"])
@pytest.mark.parametrize("option", ["sort_keys", "preserving_proto_field_name"])
@pytest.mark.parametrize("numbered", [False, True])
def test_every_spelling_gives_the_same_request(name, option, numbered, tmp_path):
    raw = printed(message(name), use_integers_for_enums=numbered, **{option: True})
    assert vars(read_request(raw, tmp_path)) == vars(as_request(message(name), tmp_path))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"proofKind": "POREP"}, "proofKind"),
        ({"proofKind": 9}, "proof_kind is 9"),
        ({"proofKind": 4, "minerID": "1"}, "minerID"),
        ({"proofKind": 4, "minerId": "-1"}, "minerId"),
        ({"proofKind": 4, "vanillaProofs": [7]}, "vanillaProofs"),
        ({"proofKind": 4, "randomness": {}}, "randomness"),
        ({"proofKind": []}, "proofKind"),
    ],
)
def test_a_fault_is_named(fields, cause, tmp_path):
    with pytest.raises(RequestError, match=cause):
        read_request(json.dumps(fields).encode(), tmp_path)


def test_only_that_spelling_needs_the_extra(folder, window, monkeypatch):
    raw, plain = printed(window), json.loads((folder / "window-post.json").read_bytes())
    monkeypatch.delitem(sys.modules, "pysupraseal._daemon.submission")
    monkeypatch.setitem(sys.modules, "google.protobuf.json_format", None)
    remarks = {"sector_size": "2KiB", "Note": "mine"}
    assert read_request(json.dumps(plain | remarks).encode(), folder).partition_count == 1
    with pytest.raises(RequestError, match=r"extra \[daemon\]"):
        read_request(raw, folder)
