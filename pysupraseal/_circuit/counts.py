"""Counts of variables that a caller states."""

import operator
from typing import SupportsIndex

from pysupraseal.errors import ArgumentError


def as_count(name: str, count: SupportsIndex) -> int:
    if not (isinstance(count, SupportsIndex) and 0 <= operator.index(count) < 1 << 32):
        raise ArgumentError(f"{name} must be an integer from 0 to 2^32 - 1")
    return operator.index(count)
