"""The bytes of one or more proofs."""

from fuzz import statement

from pysupraseal import ProofError, verify
from pysupraseal._core.proof import split_proofs


def seeds():
    return [bytes(statement.PROOF) * count for count in (1, 2)]


def accepts(data):
    try:
        proofs = split_proofs(data)
    except ProofError:
        return False
    assert b"".join(map(bytes, proofs)) == data, "a proof has a second encoding"
    if any(proof != statement.PROOF for proof in proofs):
        holds = verify(statement.key(), data, [statement.INPUTS] * len(proofs))
        assert not holds or all(map(_is_true_but_for_signs, proofs))
    return True


def _is_true_but_for_signs(proof):
    """Negating both A and B leaves a proof true."""
    true = statement.PROOF
    return proof._c == true._c and (proof._a, proof._b) in [
        (true._a, true._b),
        (-true._a, -true._b),
    ]
