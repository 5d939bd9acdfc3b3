"""The command line's files of public inputs, for two partitions."""

from fuzz.harness import in_memory

from pysupraseal import MODULUS, ArgumentError
from pysupraseal._cli.statements import format_inputs, read_inputs


def seeds():
    return [
        format_inputs([[0, 1], [2, MODULUS - 1]]),
        b"[1, 2, 3, 4]",
        "1 0xff;'3',+4".encode("utf-16"),
    ]


def accepts(data):
    try:
        statements = _read(data)
    except ArgumentError:
        return False
    assert _read(format_inputs(statements)) == statements
    return True


def _read(data):
    with in_memory(data) as path:
        return read_inputs(path, partitions=2, each=2)
