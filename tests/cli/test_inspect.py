import hashlib

import pytest

from pysupraseal import VerifyingKey
from pysupraseal._cli import inspect
from support.process import command
from support.samples import flipped


@pytest.fixture
def digest(params_path):
    return hashlib.blake2b(params_path.read_bytes()).hexdigest()[:32]


def test_a_good_file_is_described(params_path, device, digest):
    facts = command("inspect", params_path, "--device", device, "--json").json()
    assert (facts["input_count"], facts["domain_size"], facts["aux_count"]) == (5, 256, 190)
    assert (facts["digest"], facts["points_checked"]) == (digest, True)
    text = command("inspect", params_path, "--device", device, "--expect", digest.upper())
    assert text.code == 0
    assert f"{digest}, as expected" in text.out


def test_damage_is_found_by_the_points_and_by_the_digest(params_path, device, digest, tmp_path):
    path = tmp_path / "bad.params"
    path.write_bytes(flipped(params_path.read_bytes(), 5000))
    assert "bad.params" in command("inspect", path, "--device", device).refusal()
    facts = command("inspect", path, "--no-points", "--expect", digest, "--json").json(code=1)
    assert (facts["points_checked"], facts["digest_matches"]) == (False, False)


def test_a_key_is_described_but_does_not_pass_for_parameters(params_path, tmp_path):
    for name in ("x.vk", "x.params"):
        VerifyingKey(params_path).save(tmp_path / name)
    facts = command("inspect", tmp_path / "x.vk", "--no-digest", "--json").json()
    assert (facts["kind"], facts["input_count"], facts["digest"]) == ("vk", 5, None)
    assert "x.params" in command("inspect", tmp_path / "x.params").refusal()


def test_what_cannot_be_checked_is_refused(params_path, monkeypatch):
    assert "32 hex digits" in command("inspect", params_path, "--expect", "").refusal()
    monkeypatch.setattr(inspect, "available_memory", lambda: 1000)
    assert "--no-points" in command("inspect", params_path, "--device", "cpu").refusal()
