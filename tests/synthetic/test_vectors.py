"""The bulk arithmetic against Python's integers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pysupraseal import MODULUS, from_scalars, to_scalars
from pysupraseal._core.layout import Density
from pysupraseal._core.scalars import root_of_unity
from pysupraseal._synthetic import vectors
from pysupraseal._synthetic.witness import pageable

elements = st.integers(0, MODULUS - 1) | st.sampled_from([0, 1, 2**255 % MODULUS, MODULUS - 1])


def polynomial(coefficients, x):
    return sum(c * pow(x, i, MODULUS) for i, c in enumerate(coefficients)) % MODULUS


@pytest.fixture
def coefficients(monkeypatch):
    """Several blocks, the last of them partial."""
    monkeypatch.setattr(vectors, "BLOCK", 64)
    return vectors.fill(pageable(150), seed=1, wide=0.5, small=(0, 1))


@given(st.lists(st.tuples(elements, elements)))
def test_products(pairs):
    a, b = to_scalars(x for x, _ in pairs), to_scalars(y for _, y in pairs)
    products = vectors.multiply(np.empty_like(a), a, b)
    assert from_scalars(products) == [x * y % MODULUS for x, y in pairs]


def test_fill_has_the_asked_share_of_wide_values_whatever_the_block(coefficients, monkeypatch):
    monkeypatch.setattr(vectors, "BLOCK", 4096)
    values = from_scalars(vectors.fill(pageable(2000), seed=1, wide=0.5, small=(0, 1)))
    assert values[:150] == from_scalars(coefficients)
    assert 900 < sum(value > 1 for value in values) < 1100


def test_evaluation_skips_what_the_mask_leaves_out(coefficients):
    flags = np.arange(150) % 7 < 3
    assert vectors.evaluate(coefficients, 5) == polynomial(from_scalars(coefficients), 5)
    masked = vectors.evaluate(coefficients, 5, Density.from_flags(flags).words)
    assert masked == polynomial(from_scalars(coefficients[flags]), 5)


def test_interpolation_recovers_a_polynomial(coefficients):
    plain, root = from_scalars(coefficients[:9]), root_of_unity(256)
    values = to_scalars(polynomial(plain, pow(root, i, MODULUS)) for i in range(256))
    assert vectors.interpolate(values, 256, 5) == polynomial(plain, 5)
