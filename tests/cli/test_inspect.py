import hashlib

import pytest
from py_arkworks_bls12381 import G2Point

from pysupraseal import VerifyingKey
from pysupraseal._core.points import to_file
from support.process import command
from support.samples import flipped, outside_subgroup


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


def test_only_the_full_check_looks_at_subgroups(params_path, device, digest, tmp_path):
    facts = command("inspect", params_path, "--full", "--device", device, "--json").json()
    assert (facts["subgroups_checked"], facts["digest"]) == (True, digest)
    path = tmp_path / "bad.params"
    path.write_bytes(params_path.read_bytes()[:-192] + to_file(outside_subgroup(G2Point)))
    assert not command("inspect", path, "--device", device, "--json").json()["subgroups_checked"]
    refusal = command("inspect", path, "--full", "--device", device).refusal()
    assert "of section b_g2 is not in the prime-order subgroup" in refusal


def test_two_good_points_that_are_swapped_change_the_digest(params_path, digest, tmp_path):
    raw, path = params_path.read_bytes(), tmp_path / "swapped.params"
    path.write_bytes(raw[:-384] + raw[-192:] + raw[-384:-192])
    assert command("inspect", path, "--full", "--expect", digest).code == 1


def test_options_that_make_no_sense_are_refused(params_path):
    assert "32 hex digits" in command("inspect", params_path, "--expect", "").refusal()
    assert "--no-points" in command("inspect", params_path, "--full", "--no-points").refusal()
