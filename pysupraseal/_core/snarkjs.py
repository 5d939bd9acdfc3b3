"""Keys and proofs as snarkjs reads them: projective points in decimal, with z = 1."""

from py_arkworks_bls12381 import G1Point, G2Point

from pysupraseal._core.points import coordinates
from pysupraseal._core.proof import Proof
from pysupraseal._core.verifier import VerifyingKey

_SCHEME = {"protocol": "groth16", "curve": "bls12381"}


def _point(point: G1Point | G2Point) -> list[object]:
    values = [str(int.from_bytes(part, "big")) for part in coordinates(point.to_xy_bytes_be())]
    return [*values, "1"] if isinstance(point, G1Point) else [values[:2], values[2:], ["1", "0"]]


def key_document(key: VerifyingKey) -> dict[str, object]:
    return {
        **_SCHEME,
        "nPublic": key.public_input_count,
        "vk_alpha_1": _point(key._alpha),
        "vk_beta_2": _point(key._beta),
        "vk_gamma_2": _point(key._gamma),
        "vk_delta_2": _point(key._delta),
        "IC": list(map(_point, key._ic)),
    }


def proof_document(proof: Proof) -> dict[str, object]:
    return {**_SCHEME, "pi_a": _point(proof._a), "pi_b": _point(proof._b), "pi_c": _point(proof._c)}
