"""The formulas of tests/native/formulas.hpp, on operands as they are stored."""

from ctypes import c_int, c_size_t, c_uint32, c_void_p

import numpy as np

from support.c_abi import Status
from support.probe import TARGETS

# Both are in the order of the enums.
SIZES = {"Fr": 32, "Fp": 48, "Fp2": 96, "G1": 192, "G2": 384}
OPERATIONS = (
    *("add", "subtract", "negate", "double", "multiply", "shortcut", "square", "invert"),
    *("to plain", "from plain", "is reduced", "add affine", "to affine", "is on curve", "times"),
    "by warp",
)


def apply(target, kind, operation, pairs):
    """An operand or a result is the integer with its bytes."""
    size, library = SIZES[kind], target.library
    left, right = (
        np.frombuffer(bytearray().join(each.to_bytes(size, "little") for each in side), np.uint8)
        for side in zip(*pairs, strict=True)
    )
    types = c_int, c_int, c_void_p, c_void_p, c_uint32
    codes = list(SIZES).index(kind), OPERATIONS.index(operation)
    arguments = *codes, left.ctypes.data, right.ctypes.data, len(pairs)
    if target == TARGETS["cuda"]:
        library.declare("probe_formula_on_gpu", Status, *types, c_size_t)
        library.c.probe_formula_on_gpu(*arguments, left.nbytes)
    else:
        library.declare("probe_formula", None, *types)
        library.c.probe_formula(*arguments)
    return [int.from_bytes(row, "little") for row in left.reshape(-1, size)]
