"""Checks a device against any parameter file, with no circuit and no witness for it.

With the blinding fixed, a proof is an affine function of the variables and of h. Where few of them
are not zero, arkworks computes it from those few points of the file. Multiplying them all by one
factor multiplies the proof's distance from its origin, although the device adds quite other points.
"""

import secrets
import tempfile
import time
from pathlib import Path
from random import Random
from typing import BinaryIO, NamedTuple

import numpy as np
from py_arkworks_bls12381 import G1Point, G2Point

from pysupraseal._circuit.keygen import write_params
from pysupraseal._core.assignment import Assignment
from pysupraseal._core.layout import SCALAR_BYTES
from pysupraseal._core.params import Params
from pysupraseal._core.points import G1_BYTES, G2_BYTES, Point, from_file, scalar
from pysupraseal._core.proof import points_of
from pysupraseal._core.scalars import MODULUS, root_of_unity, to_scalars
from pysupraseal._core.verifier import COUNT_BYTES, KEY_BYTES
from pysupraseal._prover import Prover
from pysupraseal._synthetic import vectors
from pysupraseal._system.devices import DeviceId
from pysupraseal._system.files import reading
from pysupraseal._tools.demo.mimc import preimage_circuit
from pysupraseal.errors import ParamsError, VerificationError

_SPARSE_VARIABLES = 32


class _Points(NamedTuple):
    """A proof with r = 1 and s = 0, to which every section adds."""

    a: G1Point
    b: G2Point
    c: G1Point


class _Bases:
    """Single points of an open parameter file."""

    def __init__(self, params: Params, file: BinaryIO) -> None:
        self._params, self._file = params, file
        counts = params.input_count, params.domain_size - 1, params.aux_count, params.a_count
        self._offsets, offset = {"key": 0}, KEY_BYTES
        sections = "ic", "h", "l", "a", "b_g1", "b_g2"
        for name, count in zip(sections, (*counts, params.b_count, 0), strict=True):
            self._offsets[name] = offset + COUNT_BYTES
            offset += COUNT_BYTES + count * G1_BYTES

    def _point(self, group: type[Point], section: str, index: int) -> Point:
        size = G1_BYTES if group is G1Point else G2_BYTES
        self._file.seek(self._offsets[section] + index * size)
        try:
            return from_file(group, self._file.read(size).ljust(size, b"\0"))
        except ValueError as error:
            place = f"point {index} of section {section}"
            raise ParamsError(f"{self._params.path}: {place} {error}") from None

    def proof(self, variables: dict[int, int], h: dict[int, int]) -> _Points:
        params, point = self._params, self._point
        # In units of a point of each group: alpha, beta, beta in G2, gamma in G2, delta.
        a = point(G1Point, "key", 0) + point(G1Point, "key", 6)
        b, c = point(G2Point, "key", 1), point(G1Point, "key", 1)
        for index, value in variables.items():
            if index < params.a_count:
                a += point(G1Point, "a", index) * scalar(value)
            if index < params.b_count:
                b += point(G2Point, "b_g2", index) * scalar(value)
                c += point(G1Point, "b_g1", index) * scalar(value)
            if index >= params.input_count:
                c += point(G1Point, "l", index - params.input_count) * scalar(value)
        for index, value in h.items():
            c += point(G1Point, "h", index) * scalar(value)
        return _Points(a, b, c)


def check_small_circuit(device_id: DeviceId) -> None:
    """The kernels that evaluate a circuit, which a parameter file alone cannot drive."""
    system = preimage_circuit((secrets.randbelow(MODULUS), secrets.randbelow(MODULUS)))
    circuit = system.circuit()
    with tempfile.TemporaryDirectory(prefix="pysupraseal-") as scratch:
        params = write_params(circuit, Path(scratch, "small.params"), device_id, None)
        with Prover(params, circuit=circuit, device=str(device_id)) as prover:
            prover.prove(system.witness())


def host_bytes(params: Params) -> int:
    """What a SelfTest takes, beside the prover's own memory."""
    return (3 * params.domain_size + params.aux_count) * SCALAR_BYTES


class SelfTest:
    """Each check raises VerificationError, or notes the proofs' times in `seconds`."""

    def __init__(self, prover: Prover) -> None:
        self._prover, self._params = prover, prover.params
        self._random = Random(secrets.randbits(128))
        self.seconds: list[float] = []
        inputs, count = self._params.input_count, self._params.input_count + self._params.aux_count
        self._variables = np.zeros((count, 4), np.uint64)
        self._variables[0] = to_scalars([1])
        a, b, c = np.zeros((3, self._params.domain_size, 4), np.uint64)
        # Any densities with the right counts will do. With these, variable i has point i.
        in_a, in_b = np.zeros((2, count), np.bool_)
        in_a[: self._params.a_count] = in_b[: self._params.b_count] = True
        self._assignment = Assignment(
            a=a,
            b=b,
            c=c,
            inputs=self._variables[:inputs],
            aux=self._variables[inputs:],
            a_aux_density=in_a[inputs:],
            b_input_density=in_b[:inputs],
            b_aux_density=in_b[inputs:],
        )

    def check_sparse(self) -> None:
        """a = k X^(n - 1) and b = X^j have full-width values everywhere, and h is k X^(j - 1)."""
        params, rows, random = self._params, self._assignment, self._random
        count, root = len(self._variables), root_of_unity(params.domain_size)
        ends = params.a_count - 1, params.b_count - 1, count - 1
        chosen = {*ends, *random.choices(range(count), k=_SPARSE_VARIABLES)} - {-1}
        values = {index: random.choice((1, self._factor())) for index in chosen} | {0: 1}
        self._variables[:] = 0
        self._variables[list(values)] = to_scalars(values.values())
        k, j = self._factor(), random.randrange(params.domain_size)
        vectors.powers(rows.a, k, pow(root, -1, MODULUS))
        vectors.powers(rows.b, 1, pow(root, j, MODULUS))
        vectors.multiply(rows.c, rows.a, rows.b)
        self._require(self._exact(values, {j - 1: k} if j else {}), "a sparse assignment")

    def check_dense(self) -> None:
        """No variable is zero, so every point of the file takes part."""
        rows, variables = self._assignment, self._variables[1:]
        for vector, wide in ((rows.a, 1), (rows.b, 1), (variables, 0.1)):
            vectors.fill(vector, self._random.getrandbits(64), wide, (1,))
        vectors.multiply(rows.c, rows.a, rows.b)
        first, origin, k = self._prove(), self._exact({0: 1}, {}), self._factor()
        for vector in (rows.a, rows.c, variables):
            vectors.scale(vector, k)
        expected = _Points(
            origin.a + (first.a - origin.a) * scalar(k),
            origin.b + (first.b - origin.b) * scalar(k),
            origin.c + (first.c - origin.c) * scalar(k),
        )
        self._require(expected, "a dense assignment or its multiple")

    def _factor(self) -> int:
        return self._random.randrange(2, MODULUS)

    def _exact(self, variables: dict[int, int], h: dict[int, int]) -> _Points:
        with reading(self._params.path, ParamsError) as file:
            return _Bases(self._params, file).proof(variables, h)

    def _prove(self) -> _Points:
        began = time.perf_counter()
        proof = self._prover.prove(self._assignment, r=1, s=0)
        self.seconds.append(time.perf_counter() - began)
        return _Points(*points_of(proof))

    def _require(self, expected: _Points, what: str) -> None:
        pairs = zip("ABC", self._prove(), expected, strict=True)
        if wrong := [name for name, found, right in pairs if found != right]:
            raise VerificationError(f"the proof of {what} is wrong in {' and '.join(wrong)}")
