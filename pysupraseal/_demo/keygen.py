"""Groth16's setup by a single party. It is no ceremony: that party could forge proofs."""

import secrets
from collections import defaultdict

from py_arkworks_bls12381 import G1Point, G2Point

from pysupraseal._demo.r1cs import Combination, ConstraintSystem, Variable
from pysupraseal._points import GeneratorTable, to_file
from pysupraseal._scalars import MODULUS, root_of_unity


def _lagrange_basis(domain: int, x: int) -> list[int]:
    """At x, the polynomials that are 1 at one point of the domain and 0 at the others."""
    root, scale = root_of_unity(domain), (pow(x, domain, MODULUS) - 1) * pow(domain, -1, MODULUS)
    points = (pow(root, index, MODULUS) for index in range(domain))
    return [scale * point * pow(x - point, -1, MODULUS) % MODULUS for point in points]


def _columns(matrix: list[Combination], basis: list[int]) -> defaultdict[Variable, int]:
    """The value of each variable's polynomial, at the point where `basis` was taken."""
    values: defaultdict[Variable, int] = defaultdict(int)
    for row, weight in zip(matrix, basis, strict=False):
        for variable, factor in row.items():
            values[variable] = (values[variable] + factor * weight) % MODULUS
    return values


def generate_params(system: ConstraintSystem) -> bytes:
    """The contents of a .params file. The secrets come from the system, and are not kept."""
    tau, alpha, beta, gamma, delta = (secrets.randbelow(MODULUS - 1) + 1 for _ in range(5))
    matrices = system.matrices()
    domain = 1 << (len(matrices[0]) - 1).bit_length()
    basis = _lagrange_basis(domain, tau)
    u, v, w = (_columns(matrix, basis) for matrix in matrices)

    def combined(variables: list[Variable], divisor: int) -> list[int]:
        inverse = pow(divisor, -1, MODULUS)
        return [(beta * u[x] + alpha * v[x] + w[x]) * inverse for x in variables]

    vanishing = (pow(tau, domain, MODULUS) - 1) * pow(delta, -1, MODULUS)
    h = [pow(tau, power, MODULUS) * vanishing for power in range(domain - 1)]
    # The A and B queries leave out the variables that they do not use.
    a, b = ([values[x] for x in system.inputs + system.aux if values[x]] for values in (u, v))

    g1, g2 = GeneratorTable(G1Point).times, GeneratorTable(G2Point).times
    key: list[G1Point | G2Point] = [g1(alpha), g1(beta), g2(beta), g2(gamma), g1(delta), g2(delta)]
    pieces = list(map(to_file, key))
    ic, aux = combined(system.inputs, gamma), combined(system.aux, delta)
    for times, logs in ((g1, ic), (g1, h), (g1, aux), (g1, a), (g1, b), (g2, b)):
        pieces.append(len(logs).to_bytes(4, "big"))
        pieces += (to_file(times(log)) for log in logs)
    return b"".join(pieces)
