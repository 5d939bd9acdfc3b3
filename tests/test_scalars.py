import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pysupraseal import MODULUS, ArgumentError, from_scalars, to_scalars

elements = st.integers(0, MODULUS - 1) | st.sampled_from([0, 1, 2**64 - 1, 2**64, MODULUS - 1])


@given(st.lists(elements))
def test_scalars_are_little_endian_montgomery_limbs(values):
    scalars = to_scalars(values)
    assert (scalars.shape, scalars.dtype) == ((len(values), 4), np.uint64)
    assert [int.from_bytes(row.tobytes(), "little") for row in scalars] == [
        value * 2**256 % MODULUS for value in values
    ]
    assert from_scalars(scalars) == from_scalars(scalars.tobytes()) == values


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int32, ">i8", np.uint64, object])
def test_numpy_integers_convert_like_python_integers(dtype):
    values = np.array([0, 1, 100, 1]).astype(dtype)
    assert from_scalars(to_scalars(values)) == [int(value) for value in values]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([1, -1], r"values\[1\] is negative"),
        (np.array([1, -1]), r"values\[1\] is negative"),
        ([MODULUS], "not below the modulus"),
        ([10**5000], "not below the modulus"),
        ([1.0], "integer, not float"),
        (["1"], "integer, not str"),
        (np.zeros((2, 4), np.uint64), "integer, not ndarray"),
        (b"\x01", "not bytes"),
        (7, "not int"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_field_element_is_refused(values, cause):
    with pytest.raises(ArgumentError, match=cause):
        to_scalars(values)


def test_an_unreduced_scalar_is_refused():
    with pytest.raises(ArgumentError, match=r"scalars\[1\] is not below the modulus"):
        from_scalars(bytes(32) + MODULUS.to_bytes(32, "little"))
