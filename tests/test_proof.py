import pickle

import pytest
from py_arkworks_bls12381 import G1Point, G2Point

from pysupraseal import Proof, ProofError
from pysupraseal._core.points import FP_MODULUS
from support.samples import outside_subgroup

POINTS = [("A", G1Point, 0, 48), ("B", G2Point, 48, 144), ("C", G1Point, 144, 192)]


def test_a_proof_survives_its_encodings(witness):
    proof = witness.proof(1, 2)
    assert len(bytes(proof)) == 192
    assert {Proof.from_bytes(bytearray(bytes(proof))), pickle.loads(pickle.dumps(proof))} == {proof}
    assert proof != witness.proof(1, 3)


@pytest.mark.parametrize("size", [0, 191, 193, 384])
def test_a_wrong_length_is_refused(size):
    with pytest.raises(ProofError, match=f"this has {size}"):
        Proof.from_bytes(bytes(size))


def test_text_is_refused(witness):
    with pytest.raises(ProofError, match="not str"):
        Proof.from_bytes(bytes(witness.proof(1, 2)).hex())


@pytest.mark.parametrize(("name", "group", "start", "end"), POINTS)
def test_bad_points_are_refused_by_name(witness, name, group, start, end):
    raw = bytes(witness.proof(1, 2))
    good, size = raw[start:end], end - start
    bad_points = [
        (outside_subgroup(group).to_compressed_bytes(), "not in the prime-order subgroup"),
        (b"\xc0" + bytes(size - 1), "infinity"),
        (b"\xc0" + good[1:], "infinity|not a compressed point"),
        (bytes([good[0] & 0x7F]) + good[1:], "not a compressed point"),
        (b"\x80" + (1).to_bytes(size - 1, "big"), "not a compressed point"),  # x^3 + b is no square
        ((FP_MODULUS | 1 << 383).to_bytes(48, "big") + good[48:], "not a compressed point"),
    ]
    for point, cause in bad_points:
        with pytest.raises(ProofError, match=f"^{name} of the proof.*({cause})"):
            Proof.from_bytes(raw[:start] + point + raw[end:])
