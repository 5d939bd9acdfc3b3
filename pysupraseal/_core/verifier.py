"""The Groth16 verifier. Its arithmetic is arkworks', so it is independent of the prover."""

import io
import os
import secrets
from collections.abc import Callable, Iterable, Sequence
from typing import Any, BinaryIO, Self, SupportsIndex

from py_arkworks_bls12381 import GT, G1Point, G2Point

from pysupraseal._core.file_kinds import FileKind, naming_mistakes
from pysupraseal._core.points import (
    G1_BYTES,
    G2_BYTES,
    Point,
    curve_point_from_file,
    from_file,
    in_subgroup,
    scalar,
)
from pysupraseal._core.proof import Proof, split_proofs
from pysupraseal._core.scalars import field_elements, is_collection
from pysupraseal._system.files import AnyPath, reading, writing
from pysupraseal.errors import ArgumentError, ParamsError

# What a .vk or .params file begins with. The count of ic and its points follow.
KEY_POINTS: list[tuple[str, type]] = [
    ("alpha", G1Point),
    ("beta", G1Point),
    ("beta", G2Point),
    ("gamma", G2Point),
    ("delta", G1Point),
    ("delta", G2Point),
]
KEY_BYTES = 3 * G1_BYTES + 3 * G2_BYTES
COUNT_BYTES = 4


class _KeyReader:
    """Decodes the start of a file, and keeps the bytes."""

    def __init__(self, file: BinaryIO, path: AnyPath, size: int) -> None:
        self._file, self._path, self._size = file, path, size
        self.raw = bytearray()

    def _take(self, size: int, what: str) -> bytes:
        piece = self._file.read(size)
        self.raw += piece
        if len(piece) < size:
            raise ParamsError(f"{self._path} ends within {what}, after {len(self.raw)} bytes")
        return piece

    def point(
        self,
        group: type[Point],
        name: str,
        decode: Callable[[type[Point], bytes], Point] = from_file,
    ) -> Point:
        piece = self._take(G1_BYTES if group is G1Point else G2_BYTES, name)
        try:
            return decode(group, piece)
        except ValueError as error:
            raise ParamsError(f"{self._path}: {name} {error}") from None

    def ic(self) -> list[G1Point]:
        """On the curve, but perhaps not in the subgroup."""
        count = int.from_bytes(self._take(COUNT_BYTES, "the count of ic"), "big")
        if not count:
            raise ParamsError(f"{self._path}: ic has no points, not even the constant one's")
        size = self._size
        if self._file.seekable() and len(self.raw) + count * G1_BYTES > size:
            raise ParamsError(f"{self._path} has {size} bytes, too few for {count} points of ic")
        return [
            self.point(G1Point, f"point {index} of ic", curve_point_from_file)
            for index in range(count)
        ]


class VerifyingKey:
    """The key in a .vk file, or at the start of a .params file.

    Every point of it is checked to be on its curve and in the subgroup.
    """

    _unchecked_in: AnyPath | None = None  # the file of a key from key_for_own_proofs

    def __init__(self, path: AnyPath) -> None:
        self._open(path)
        self._check_ic(path)

    def _open(self, path: AnyPath) -> None:
        with (
            naming_mistakes(path, ParamsError, FileKind.PARAMS),
            reading(path, ParamsError) as file,
        ):
            self._read(_KeyReader(file, path, os.fstat(file.fileno()).st_size))

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> Self:
        """Decodes what `bytes(key)` gives, which is what a .vk file holds."""
        if not isinstance(data, bytes | bytearray | memoryview):
            raise ArgumentError(f"a key is read from bytes, not {type(data).__name__}")
        key, raw = cls.__new__(cls), bytes(data)
        key._read(_KeyReader(io.BytesIO(raw), "the key", len(raw)))
        if len(key._raw) != len(raw):
            raise ParamsError(f"the key should end after {len(key._raw)} bytes, and has {len(raw)}")
        key._check_ic("the key")
        return key

    def _read(self, reader: _KeyReader) -> None:
        self._alpha = reader.point(G1Point, "alpha")
        reader.point(G1Point, "beta in G1")
        self._beta = reader.point(G2Point, "beta in G2")
        self._gamma = reader.point(G2Point, "gamma")
        reader.point(G1Point, "delta in G1")
        self._delta = reader.point(G2Point, "delta in G2")
        self._ic = reader.ic()
        self._raw = bytes(reader.raw)

    def _check_ic(self, source: AnyPath) -> None:
        for index, point in enumerate(self._ic):
            try:
                in_subgroup(point)
            except ValueError as error:
                raise ParamsError(f"{source}: point {index} of ic {error}") from None

    @property
    def public_input_count(self) -> int:
        """How many inputs `verify` takes for one proof. The constant one is not counted."""
        return len(self._ic) - 1

    def save(self, path: AnyPath) -> None:
        """Writes a .vk file. It appears whole or not at all."""
        with writing(path) as file:
            file.write(self._raw)

    def __bytes__(self) -> bytes:
        return self._raw

    def __reduce__(self) -> tuple[object, ...]:
        return self.from_bytes, (self._raw,)

    def __repr__(self) -> str:
        return f"<VerifyingKey for {self.public_input_count} public inputs>"


def key_for_own_proofs(path: AnyPath) -> VerifyingKey:
    """Not to be handed out: ic is checked for the subgroup only as a sum, at each verification.

    That is as sound, since only the sum enters the pairing. A check of each point would hold up the
    first WindowPoSt for seconds.
    """
    key = VerifyingKey.__new__(VerifyingKey)
    key._open(path)
    key._unchecked_in = path
    return key


def verify(
    key: VerifyingKey,
    proof: Proof | Sequence[Proof] | bytes,
    inputs: Iterable[SupportsIndex] | Iterable[Iterable[SupportsIndex]],
) -> bool:
    """Tells whether a proof holds for its public inputs, which leave out the constant one.

    For many partitions, give their proofs or concatenated bytes, and a list of inputs for each.
    Arguments that are malformed raise an error instead.
    """
    if not isinstance(key, VerifyingKey):
        raise ArgumentError(f"key must be a VerifyingKey, not {type(key).__name__}")
    proofs, statements = _as_proofs(proof), _as_statements(inputs)
    if len(proofs) != len(statements):
        raise ArgumentError(f"there are {len(proofs)} proofs, and inputs for {len(statements)}")
    for statement in statements:
        if len(statement) != key.public_input_count:
            raise ArgumentError(
                f"the key takes {key.public_input_count} public inputs, not {len(statement)} "
                "(the constant one is left out)"
            )
    return _pairing_check(key, proofs, statements)


def invalid_partitions(
    key: VerifyingKey, proofs: list[Proof], statements: list[list[int]]
) -> list[int]:
    if verify(key, proofs, statements):
        return []
    return [i for i, proof in enumerate(proofs) if not verify(key, proof, statements[i])]


def _as_proofs(proof: Any) -> list[Proof]:
    if isinstance(proof, bytes | bytearray | memoryview):
        return split_proofs(bytes(proof))
    proofs: list[Any] = list(proof) if isinstance(proof, Iterable) else [proof]
    if not proofs or not all(isinstance(each, Proof) for each in proofs):
        raise ArgumentError("proof must be a Proof, a list of one or more, or their bytes")
    return proofs


def _as_statements(inputs: Any) -> list[list[int]]:
    items = list(inputs) if is_collection(inputs) else inputs
    if is_collection(items) and items and is_collection(items[0]):
        return [field_elements(f"inputs[{i}]", each) for i, each in enumerate(items)]
    return [field_elements("inputs", items)]


def _pairing_check(key: VerifyingKey, proofs: list[Proof], statements: list[list[int]]) -> bool:
    """Checks e(A, B) = e(alpha, beta) e(sum of inputs times ic, gamma) e(C, delta) for each proof.

    The equations are raised to random powers and multiplied. That takes one multi-scalar
    multiplication for any number of proofs, and a false one passes with a chance of 2^-128.
    """
    weights = [1] + [secrets.randbits(128) + 1 for _ in proofs[1:]]
    totals = [0] * len(key._ic)
    for weight, statement in zip(weights, statements, strict=True):
        totals = [total + weight * x for total, x in zip(totals, [1, *statement], strict=True)]
    factors = list(map(scalar, weights))
    weighted_a = [proof._a * factor for proof, factor in zip(proofs, factors, strict=True)]
    sum_c = G1Point.multiexp_unchecked([proof._c for proof in proofs], factors)
    sum_ic = G1Point.multiexp_unchecked(key._ic, list(map(scalar, totals)))
    if key._unchecked_in and not sum_ic.is_in_subgroup():
        key._check_ic(key._unchecked_in)
    return GT.pairing_check(
        [*weighted_a, -key._alpha * scalar(sum(weights)), -sum_ic, -sum_c],
        [*(proof._b for proof in proofs), key._beta, key._gamma, key._delta],
    )
