import pytest
from py_arkworks_bls12381 import G1Point

from pysupraseal import (
    MODULUS,
    ArgumentError,
    Params,
    ParamsError,
    Proof,
    ProofError,
    Prover,
    VerifyingKey,
    verify,
)
from pysupraseal._core.points import scalar
from pysupraseal._synthetic import Witness
from support.samples import flipped, outside_subgroup


@pytest.fixture(scope="module")
def key(params_path):
    return VerifyingKey(params_path)


@pytest.fixture
def partitions(circuit):
    witnesses = [Witness(circuit, seed) for seed in range(3)]
    return [w.proof(4, 5) for w in witnesses], [w.assignment.public_inputs for w in witnesses]


def test_a_proof_holds_for_its_own_inputs_only(key, witness):
    proof, inputs = witness.proof(1, 2), witness.assignment.public_inputs
    assert verify(key, proof, inputs)
    assert verify(key, bytes(proof), iter(inputs))
    for index, value in enumerate(inputs):
        assert not verify(key, proof, [*inputs[:index], value ^ 1, *inputs[index + 1 :]])


def test_partitions_are_verified_together_and_in_order(key, partitions):
    proofs, inputs = partitions
    assert verify(key, proofs, inputs)
    assert verify(key, b"".join(map(bytes, proofs)), inputs)
    assert not verify(key, proofs, [inputs[0], inputs[2], inputs[1]])


def test_errors_that_cancel_between_partitions_are_caught(key, partitions):
    (first, second, third), inputs = partitions
    more = Proof._from_points(first._a, first._b, first._c + G1Point())
    less = Proof._from_points(second._a, second._b, second._c - G1Point())
    assert not verify(key, [more, less, third], inputs)


def test_malformed_arguments_raise_instead_of_answering(key, partitions, params_path):
    proofs, inputs = partitions
    for arguments, cause in [
        ((key, proofs, inputs[:2]), "3 proofs, and inputs for 2"),
        ((key, proofs[0], [1, *inputs[0]]), "takes 4 public inputs, not 5"),
        ((key, proofs[0], [inputs[0][0] + MODULUS, *inputs[0][1:]]), "not below the modulus"),
        ((key, proofs[0], list(map(str, inputs[0]))), "integer, not str"),
        ((key, proofs[0], None), "not NoneType"),
        ((key, [], []), "one or more"),
        ((params_path, proofs[0], inputs[0]), "must be a VerifyingKey"),
    ]:
        with pytest.raises(ArgumentError, match=cause):
            verify(*arguments)
    with pytest.raises(ProofError, match="not 0 in all"):
        verify(key, b"", [])
    with pytest.raises(ProofError, match="partition 1: A"):
        verify(key, bytes(proofs[0]) + bytes(192), inputs[:2])


def test_a_vk_file_is_the_start_of_the_params_file(key, params_path, tmp_path, witness):
    key.save(tmp_path / "x.vk")
    assert (tmp_path / "x.vk").read_bytes() == params_path.read_bytes()[: 868 + 96 * 5]
    loaded = VerifyingKey(tmp_path / "x.vk")
    assert loaded.public_input_count == 4
    assert verify(loaded, witness.proof(1, 2), witness.assignment.public_inputs)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda raw: b"", "ends within alpha"),
        (lambda raw: raw[:-1], "too few for 5 points"),
        (lambda raw: raw[:864] + b"\xff" * 4 + raw[868:], "too few for 4294967295 points"),
        (lambda raw: raw[:864] + bytes(4), "ic has no points"),
        (lambda raw: flipped(raw, 400), "gamma is not on the curve"),
        (lambda raw: flipped(raw, 1100), "point 2 of ic is not on the curve"),
        (lambda raw: bytes(96) + raw[96:], "alpha is all zeros"),
        (lambda raw: b"\x40" + bytes(95) + raw[96:], "alpha has a flag set"),
        (lambda raw: raw[:-96] + outside_subgroup(G1Point).to_xy_bytes_be(), "4 of ic.*subgroup"),
    ],
)
def test_a_damaged_key_is_refused_by_file_and_point(key, tmp_path, damage, cause):
    (tmp_path / "bad.vk").write_bytes(damage(bytes(key)))
    with pytest.raises(ParamsError, match=rf"bad\.vk.*{cause}"):
        VerifyingKey(tmp_path / "bad.vk")


def test_a_prover_accepts_no_proof_over_an_ic_outside_the_subgroup(params_path, tmp_path, witness):
    """The pairing itself would not notice this point's part of small order."""
    stray, raw = outside_subgroup(G1Point), params_path.read_bytes()
    small = stray * scalar(MODULUS - 1) + stray
    spoiled = G1Point.from_xy_bytes_be(raw[868:964]) + small
    (path := tmp_path / "bad.params").write_bytes(raw[:868] + spoiled.to_xy_bytes_be() + raw[964:])
    params, cause = Params(path), r"bad\.params: point 0 of ic is not in the prime-order subgroup"
    with Prover(params, device="cpu") as prover, pytest.raises(ParamsError, match=cause):
        prover.prove(witness.assignment)
    with pytest.raises(ParamsError, match=cause):
        _ = params.verifying_key
    with pytest.raises(ParamsError, match="point 0 of ic"):
        VerifyingKey.from_bytes(path.read_bytes()[: 868 + 96 * 5])
