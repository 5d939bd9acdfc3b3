import numpy as np
import pytest

from pysupraseal import ArgumentError
from pysupraseal._system.sizes import format_size, parse_size


@pytest.mark.parametrize(
    ("size", "count"),
    [
        ("9.5GiB", 19 << 29),
        (" 500 mb ", 500_000_000),
        ("1TiB", 1 << 40),
        ("3KiB", 3072),
        ("4096", 4096),
        ("12B", 12),
        (np.int64(7), 7),
    ],
)
def test_sizes_are_read(size, count):
    assert parse_size("limit", size) == count


@pytest.mark.parametrize(
    "size", ["", "GiB", "9,5GiB", "10G", "-1GiB", "0", "9.5", 0, -1, 9.5, 2**64]
)
def test_unclear_sizes_are_refused_by_name(size):
    with pytest.raises(ArgumentError, match=r"^limit is"):
        parse_size("limit", size)


def test_sizes_are_shown_in_binary_units():
    assert list(map(format_size, (5, 1536, 47_373_928_632))) == ["5 bytes", "1.5 KiB", "44.1 GiB"]
