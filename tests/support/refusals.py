"""Expecting errors of the C ABI."""

import numpy as np
import pytest

from pysupraseal import MODULUS
from support.c_abi import RefusedError

NOT_A_SCALAR = np.frombuffer(MODULUS.to_bytes(32, "little"), np.uint64)


def refused(code, pattern, function, *arguments, **options):
    with pytest.raises(RefusedError, match=pattern) as caught:
        function(*arguments, **options)
    assert caught.value.code == code
