"""Keys and proofs as snarkjs reads them: projective points in decimal, with z = 1."""

from typing import Any

from py_arkworks_bls12381 import G1Point, G2Point

from pysupraseal._core.points import Point, coordinates, from_xy, to_file
from pysupraseal._core.proof import Proof
from pysupraseal._core.verifier import COUNT_BYTES, VerifyingKey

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


def _read_point(group: type[Point], name: str, given: Any) -> Point:
    match given:
        case [str(x), str(y), "1"] if group is G1Point:
            texts = [x, y]
        case [[str(x0), str(x1)], [str(y0), str(y1)], ["1", "0"]] if group is G2Point:
            texts = [x0, x1, y0, y1]
        case _:
            texts = []
    if not (texts and all(text.isdecimal() and len(text) < 200 for text in texts)):
        raise ValueError(f"{name} is not a point in decimal, with z = 1")
    try:
        return from_xy(group, list(map(int, texts)))
    except ValueError as error:
        raise ValueError(f"{name} {error}") from None


def _require_scheme(document: dict[str, Any]) -> None:
    for name, wanted in _SCHEME.items():
        if document.get(name, wanted) != wanted:
            raise ValueError(f"its {name} is {document[name]!r:.50}, not {wanted!r}")


def key_from_document(document: dict[str, Any]) -> VerifyingKey:
    """Only to verify with: it lacks beta and delta in G1, for which alpha stands in.

    Raises ValueError.
    """
    _require_scheme(document)
    alpha = to_file(_read_point(G1Point, "vk_alpha_1", document.get("vk_alpha_1")))
    names = "vk_beta_2", "vk_gamma_2", "vk_delta_2"
    beta, gamma, delta = (to_file(_read_point(G2Point, name, document.get(name))) for name in names)
    if not (isinstance(ic := document.get("IC"), list) and ic):
        raise ValueError("IC is not a list of points")
    points = (to_file(_read_point(G1Point, f"IC[{at}]", each)) for at, each in enumerate(ic))
    head = alpha, alpha, beta, gamma, alpha, delta, len(ic).to_bytes(COUNT_BYTES, "big")
    return VerifyingKey.from_bytes(b"".join([*head, *points]))


def proof_from_document(document: dict[str, Any]) -> Proof:
    """Raises ValueError."""
    _require_scheme(document)
    a, c = (_read_point(G1Point, name, document.get(name)) for name in ("pi_a", "pi_c"))
    return Proof._from_points(a, _read_point(G2Point, "pi_b", document.get("pi_b")), c)
