"""Fr, Fp and Fp2 against Python integers."""

import itertools
import random

import pytest

from pysupraseal._core.points import FP_MODULUS
from pysupraseal._core.scalars import MODULUS
from support.coordinates import BITS, ONE, Coordinate
from support.formulas import SIZES, apply

MODULI = {"Fr": MODULUS, "Fp": FP_MODULUS}
BINARY = {
    "add": lambda a, b: a + b,
    "subtract": lambda a, b: a - b,
    "multiply": lambda a, b: a * b,
    "shortcut": lambda a, b: a * b,
}
UNARY = {"negate": lambda a: a - a - a, "double": lambda a: a + a, "square": lambda a: a * a}

both_primes = pytest.mark.parametrize("field", MODULI)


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


def single_values(field):
    modulus, rng = MODULI[field], random.Random(1)
    drawn = [rng.randrange(modulus) >> rng.randrange(200) for _ in range(2000)]
    return awkward_values(modulus, SIZES[field]) + drawn


def alone(values):
    return [(value, 0) for value in values]


def check_prime_field(target, field, operation, pairs, formula):
    modulus, radix = MODULI[field], 2 ** (8 * SIZES[field])
    unit = pow(radix, -1, modulus)
    wanted = [formula(a * unit % modulus, b * unit) * radix % modulus for a, b in pairs]
    assert apply(target, field, operation, pairs) == wanted


@both_primes
@pytest.mark.parametrize("operation", BINARY)
def test_every_pair_of_awkward_values(target, field, operation):
    pairs = list(itertools.product(awkward_values(MODULI[field], SIZES[field]), repeat=2))
    check_prime_field(target, field, operation, pairs, BINARY[operation])


def test_products_that_a_warp_makes_together(target):
    pairs = list(itertools.product(awkward_values(FP_MODULUS, SIZES["Fp"]), repeat=2))
    whole_warps = pairs + pairs[: -len(pairs) % 32]
    check_prime_field(target, "Fp", "by warp", whole_warps, lambda a, b: (a * b) ** 3)


@both_primes
@pytest.mark.parametrize("operation", [*UNARY, "invert"])
def test_functions_of_one_value(target, field, operation):
    formula = UNARY.get(operation, lambda a: a and pow(a, -1, MODULI[field]))
    check_prime_field(
        target, field, operation, alone(single_values(field)), lambda a, _: formula(a)
    )


@both_primes
def test_into_montgomery_form_and_back(target, field):
    plain = single_values(field)
    stored = [(value << 8 * SIZES[field]) % MODULI[field] for value in plain]
    assert apply(target, field, "from plain", alone(plain)) == stored
    assert apply(target, field, "to plain", alone(stored)) == plain


@both_primes
def test_only_what_is_below_the_modulus_is_reduced(target, field):
    modulus, bits = MODULI[field], 8 * SIZES[field]
    values = [0, modulus, 2**bits - 1, *(modulus ^ 1 << bit for bit in range(bits))]
    answers = apply(target, field, "is reduced", alone(values))
    assert list(map(bool, answers)) == [value < modulus for value in values]


def test_quadratic_extension(target):
    rng, values = random.Random(2), awkward_values(FP_MODULUS, 48)
    halves = [*itertools.product(values[:4], repeat=2)]
    halves += [rng.choices(values, k=2) for _ in range(600)]
    stored = [c0 | c1 << BITS for c0, c1 in halves]
    pairs = [*itertools.product(stored[:16], repeat=2), *itertools.pairwise(stored)]
    elements = [tuple(map(Coordinate.from_stored, pair)) for pair in pairs]

    def results(operation):
        return list(map(Coordinate.from_stored, apply(target, "Fp2", operation, pairs)))

    for operation, formula in BINARY.items():
        assert results(operation) == [formula(a, b) for a, b in elements], operation
    for operation, formula in UNARY.items():
        assert results(operation) == [formula(a) for a, _ in elements], operation
    for (a, _), inverse in zip(elements, results("invert"), strict=True):
        assert a * inverse == ONE if any(a) else inverse == a
