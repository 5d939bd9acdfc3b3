"""Parameter files of any sizes, whose points are on their curves and mean nothing."""

from itertools import cycle, islice

from py_arkworks_bls12381 import G1Point, G2Point

from pysupraseal._core.points import scalar, to_file
from pysupraseal._core.verifier import KEY_POINTS

SECTION_GROUPS = [G1Point] * 5 + [G2Point]

_POINTS = {
    group: [to_file(group() * scalar(factor)) for factor in (1, 1, -1, 2, 5)]
    for group in (G1Point, G2Point)
}


def with_counts(counts):
    """Of ic, h, l, a, b_g1 and b_g2."""
    key = b"".join(_POINTS[group][-1] for _, group in KEY_POINTS)
    return key + b"".join(
        count.to_bytes(4, "big") + b"".join(islice(cycle(_POINTS[group]), count))
        for count, group in zip(counts, SECTION_GROUPS, strict=True)
    )


def for_circuit(circuit):
    domain, inputs, aux, in_a, in_b = circuit._section_sizes().values()
    return with_counts([inputs, domain - 1, aux, in_a, in_b, in_b])
