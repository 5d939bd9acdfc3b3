"""Transforms against a recursive one on Python integers."""

import random
from functools import cache

import pytest

from pysupraseal import from_scalars, to_scalars
from pysupraseal._core.scalars import MODULUS, root_of_unity


def transform(coefficients, root):
    if len(coefficients) == 1:
        return coefficients
    even, odd = (transform(coefficients[side::2], root * root % MODULUS) for side in (0, 1))
    low, high, power = [], [], 1
    for left, right in zip(even, odd, strict=True):
        low.append((left + power * right) % MODULUS)
        high.append((left - power * right) % MODULUS)
        power = power * root % MODULUS
    return low + high


def bit_reversed(values):
    return values if len(values) == 1 else bit_reversed(values[::2]) + bit_reversed(values[1::2])


@cache
def sample(log_size, coset):
    """Coefficients in bit-reversed order, and their values."""
    size, rng = 1 << log_size, random.Random(log_size)
    edges = (0, 1, MODULUS - 1)
    coefficients = [rng.choice([*edges, *[rng.randrange(MODULUS)] * 6]) for _ in range(size)]
    shift = root_of_unity(2 * size) if coset else 1
    shifted = [value * pow(shift, i, MODULUS) % MODULUS for i, value in enumerate(coefficients)]
    values = transform(shifted, root_of_unity(size))
    return bit_reversed(coefficients), values


def check_both_ways(target, log_size, coset, **overrides):
    coefficients, values = sample(log_size, coset)
    vector = to_scalars(coefficients)
    target.ntt(vector, coset=coset, to_coefficients=False, **overrides)
    assert from_scalars(vector) == values
    target.ntt(vector, coset=coset, to_coefficients=True, **overrides)
    assert from_scalars(vector) == [(value << log_size) % MODULUS for value in coefficients]


@pytest.mark.parametrize("coset", [False, True], ids=["domain", "coset"])
def test_every_small_size(target, coset):
    for log_size in range(14):
        check_both_ways(target, log_size, coset)


def test_any_number_of_rows_is_padded_with_zeros(target):
    around_powers = [2**power + step for power in range(9, 13) for step in (-1, 0, 1)]
    for rows in (*range(301), *around_powers):
        log_size = max(rows - 1, 0).bit_length()
        size, values = 1 << log_size, sample(log_size, False)[1]
        vector = to_scalars(values)
        vector[rows:] = 2**64 - 1
        target.ntt(vector, coset=False, to_coefficients=True, rows=rows)
        wanted = transform(
            values[:rows] + [0] * (size - rows), pow(root_of_unity(size), -1, MODULUS)
        )
        assert from_scalars(vector) == bit_reversed(wanted), rows


@pytest.mark.parametrize("tile_bits", [2, 3, 4, 5, 8])
def test_many_passes(target, tile_bits):
    for log_size in (9, 10, 11):
        check_both_ways(target, log_size, True, ntt_tile_bits=tile_bits)


@pytest.mark.parametrize("stored_twiddles", [64, 72, 1024])
def test_twiddles_that_do_not_fit(target, stored_twiddles):
    for coset in (False, True):
        check_both_ways(target, 12, coset, scratch_bytes=64 * (64 + stored_twiddles))
