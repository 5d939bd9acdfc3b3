"""Amounts of memory as people write and read them."""

import operator
import re
from fractions import Fraction

from pysupraseal.errors import ArgumentError

_SIZE = re.compile(r"([0-9]{1,20}(?:\.[0-9]{1,20})?) ?(?:([kmgt])(i?)b|b?)", re.IGNORECASE)


def parse_size(name: str, size: int | str) -> int:
    """Bytes, from a number of them or from text such as "9.5GiB" or "500 MB"."""
    count = 0
    if isinstance(size, str):
        if match := _SIZE.fullmatch(size.strip()):
            number, prefix, binary = match.groups()
            power = "kmgt".index(prefix.lower()) + 1 if prefix else 0
            if power or "." not in number:  # a fraction of a byte means that the unit is missing
                count = int(Fraction(number) * (1024 if binary else 1000) ** power)
    elif hasattr(size, "__index__"):
        count = operator.index(size)
    if not 0 < count < 2**63:
        raise ArgumentError(
            f'{name} is {size!r}; give a positive number of bytes, or a size such as "9.5GiB"'
        )
    return count


def format_size(count: int) -> str:
    for power, unit in ((4, "TiB"), (3, "GiB"), (2, "MiB"), (1, "KiB")):
        if count >= 1024**power:
            return f"{count / 1024**power:.1f} {unit}"
    return f"{count} bytes"
