"""The host's limb arithmetic, and the GPU's through its twin, against Python integers."""

import ctypes
import itertools
import random

import pytest

from pysupraseal._points import FP_MODULUS
from pysupraseal._scalars import MODULUS
from support.probe import load

FORMULAS = {
    "+": lambda a, b, modulus: a + b,
    "-": lambda a, b, modulus: a - b,
    "*": lambda a, b, modulus: a * b,
    "f": lambda a, b, modulus: a * b,  # by a fixed factor in Fr, and of unreduced factors in Fp
    "^": lambda a, b, modulus: a * a,
    "/": lambda a, b, modulus: pow(a, -1, modulus) if a else 0,
}

pytestmark = pytest.mark.parametrize("file", ["libprobe.so", "libemulated.so"])


def awkward_values(modulus, size):
    """As they are stored: limbs of all zeros and all ones are what break a carry chain."""
    rng = random.Random(size)
    limbs = (0, 1, 2**31, 2**32 - 1, 2**32 - 1)
    patterned = [sum(rng.choice(limbs) << bit for bit in range(0, 8 * size, 32)) for _ in range(60)]
    top = modulus.bit_length() - 1
    return [
        *(0, 1, 2, modulus - 1, modulus - 2, modulus // 2, modulus // 2 + 1, 2**top, 2**top - 1),
        *(value % 2**top for value in patterned),
        *(modulus - 1 - value % 2**top for value in patterned[:20]),
        *(rng.randrange(modulus) for _ in range(30)),
    ]


def apply(file, size, operation, pairs):
    left, right = (
        b"".join(v.to_bytes(size, "little") for v in side) for side in zip(*pairs, strict=True)
    )
    out = ctypes.create_string_buffer(len(left))
    load(file).c.probe_field(size, operation.encode(), left, right, out, len(pairs))
    raw = out.raw
    return [int.from_bytes(raw[at : at + size], "little") for at in range(0, len(raw), size)]


@pytest.mark.parametrize("operation", FORMULAS)
@pytest.mark.parametrize(("modulus", "size"), [(MODULUS, 32), (FP_MODULUS, 48)], ids=["Fr", "Fp"])
def test_prime_fields(file, modulus, size, operation):
    values, rng = awkward_values(modulus, size), random.Random(1)
    if operation in "^/":
        values += [rng.randrange(modulus) >> rng.randrange(200) for _ in range(2000)]
        pairs = [(value, 0) for value in values]
    else:
        pairs = list(itertools.product(values, values))
    radix = 2 ** (8 * size)
    unit = pow(radix, -1, modulus)
    formula = FORMULAS[operation]
    wanted = [formula(a * unit % modulus, b * unit, modulus) * radix % modulus for a, b in pairs]
    assert apply(file, size, operation, pairs) == wanted


def test_quadratic_extension(file):
    rng, values = random.Random(2), awkward_values(FP_MODULUS, 48)
    unit = pow(2**384, -1, FP_MODULUS)

    def product(a, b):
        (a1, a0), (b1, b0) = divmod(a, 2**384), divmod(b, 2**384)
        real, imaginary = a0 * b0 - a1 * b1, a0 * b1 + a1 * b0
        return real * unit % FP_MODULUS | imaginary * unit % FP_MODULUS << 384

    elements = [rng.choice(values) | rng.choice(values[1:]) << 384 for _ in range(600)]
    pairs = list(zip(elements, reversed(elements), strict=True))
    assert apply(file, 96, "*", pairs) == [product(a, b) for a, b in pairs]
    assert apply(file, 96, "^", pairs) == [product(a, a) for a in elements]
    inverses = apply(file, 96, "/", pairs)
    assert set(map(product, elements, inverses)) == {2**384 % FP_MODULUS}
