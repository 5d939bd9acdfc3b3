"""A proof and its 192 bytes."""

from dataclasses import dataclass
from typing import Self

from py_arkworks_bls12381 import G1Point, G2Point

from pysupraseal._core.points import G1_BYTES, Point, from_abi
from pysupraseal.errors import ProofError

PROOF_BYTES = 192


@dataclass(frozen=True, kw_only=True)
class Timings:
    """Where one proof's time went, in seconds. Uploads overlap kernels, so these do not add up."""

    wait: float
    upload: float
    evaluate: float
    ntt: float
    h_msm: float
    witness_msm: float
    finish: float
    kernels_ended: float  # a moment, by time.monotonic
    device: int
    additions: str = "affine"  # how points were added: "affine" or "xyzz"


def _decompress(name: str, group: type[Point], raw: bytes) -> Point:
    try:
        point = group.from_compressed_bytes_unchecked(raw)
    except ValueError:
        raise ProofError(f"{name} of the proof is not a compressed point of the curve") from None
    if point == group.identity():
        raise ProofError(f"{name} of the proof is the point at infinity")
    if not point.is_in_subgroup():
        raise ProofError(f"{name} of the proof is not in the prime-order subgroup")
    return point


class Proof:
    """A Groth16 proof, from a Prover or from_bytes. bytes(proof) is bellperson's encoding."""

    __slots__ = ("_a", "_b", "_c", "_timings")
    _a: G1Point
    _b: G2Point
    _c: G1Point
    _timings: Timings | None

    def __init__(self) -> None:
        raise TypeError("a Proof comes from a Prover or from Proof.from_bytes")

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> Self:
        """Decodes 192 bytes. Each point must be on its curve and in the subgroup."""
        try:
            raw = bytes(memoryview(data))
        except TypeError:
            raise ProofError(f"a proof is read from bytes, not {type(data).__name__}") from None
        if len(raw) != PROOF_BYTES:
            raise ProofError(f"a proof has {PROOF_BYTES} bytes, and this has {len(raw)}")
        return cls._from_points(
            _decompress("A", G1Point, raw[:48]),
            _decompress("B", G2Point, raw[48:144]),
            _decompress("C", G1Point, raw[144:]),
        )

    @classmethod
    def _from_points(
        cls, a: G1Point, b: G2Point, c: G1Point, timings: Timings | None = None
    ) -> Self:
        proof = cls.__new__(cls)
        proof._a, proof._b, proof._c, proof._timings = a, b, c, timings
        return proof

    @classmethod
    def _from_abi(cls, raw: bytes, timings: Timings | None = None) -> Self:
        """From the 384 bytes of a g16_proof. Raises ValueError as from_abi does."""
        return cls._from_points(
            from_abi(G1Point, raw[:G1_BYTES]),
            from_abi(G2Point, raw[G1_BYTES:-G1_BYTES]),
            from_abi(G1Point, raw[-G1_BYTES:]),
            timings,
        )

    @property
    def timings(self) -> Timings | None:
        """How long each stage took; None for a proof that was read from bytes."""
        return self._timings

    def __bytes__(self) -> bytes:
        points = (self._a, self._b, self._c)
        return b"".join(point.to_compressed_bytes() for point in points)

    def __eq__(self, other: object) -> bool:
        return bytes(self) == bytes(other) if isinstance(other, Proof) else NotImplemented

    def __hash__(self) -> int:
        return hash(bytes(self))

    def __repr__(self) -> str:
        return f"<Proof {bytes(self).hex()}>"

    def __getstate__(self) -> tuple[bytes, Timings | None]:
        return bytes(self), self._timings

    def __setstate__(self, state: tuple[bytes, Timings | None]) -> None:
        decoded = self.from_bytes(state[0])
        self._a, self._b, self._c, self._timings = decoded._a, decoded._b, decoded._c, state[1]


def proof_from_abi(raw: bytes, timings: Timings) -> Proof:
    return Proof._from_abi(raw, timings)


def proof_from_points(a: G1Point, b: G2Point, c: G1Point) -> Proof:
    return Proof._from_points(a, b, c)


def points_of(proof: Proof) -> tuple[G1Point, G2Point, G1Point]:
    return proof._a, proof._b, proof._c


def split_proofs(raw: bytes) -> list[Proof]:
    """Decodes the concatenated proofs of one or more partitions."""
    if not raw or len(raw) % PROOF_BYTES:
        raise ProofError(
            f"a proof has {PROOF_BYTES} bytes for each partition, not {len(raw)} in all"
        )
    proofs: list[Proof] = []
    for at in range(0, len(raw), PROOF_BYTES):
        try:
            proofs.append(Proof.from_bytes(raw[at : at + PROOF_BYTES]))
        except ProofError as error:
            raise ProofError(f"partition {len(proofs)}: {error}") from None
    return proofs
