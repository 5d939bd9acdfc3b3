"""Good and damaged values."""

from itertools import count

from py_arkworks_bls12381 import G1Point, G2Point

from pysupraseal import Assignment, Params
from pysupraseal._core.points import FP_MODULUS, G1_BYTES
from pysupraseal._core.verifier import KEY_BYTES

FIELDS = ("a", "b", "c", "inputs", "aux", "a_aux_density", "b_input_density", "b_aux_density")


def fields(assignment):
    return {name: getattr(assignment, name) for name in FIELDS}


def changed(assignment, **replacements):
    return Assignment(**fields(assignment) | replacements)


def contents(assignment):
    return {name: array.tobytes() for name, array in fields(assignment).items()}


def flipped(raw, at):
    damaged = bytearray(raw)
    damaged[at] ^= 1
    return bytes(damaged)


def first_base(params_path):
    """The x of the first point of section h, as a device holds it."""
    at = KEY_BYTES + 4 + G1_BYTES * Params(params_path).input_count + 4
    x = int.from_bytes(params_path.read_bytes()[at : at + 48], "big")
    return ((x << 384) % FP_MODULUS).to_bytes(48, "little")


def outside_subgroup(group):
    """The point of the curve with the smallest x that is not in the prime-order subgroup."""
    size = {G1Point: 48, G2Point: 96}[group]
    for x in count(1):
        try:
            point = group.from_compressed_bytes_unchecked(b"\x80" + x.to_bytes(size - 1, "big"))
        except ValueError:
            continue
        if not point.is_in_subgroup():
            return point
    raise AssertionError
