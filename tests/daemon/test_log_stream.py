"""The log under a reader that stops, leaves or comes back."""

import os

import pytest

from pysupraseal._daemon.log_stream import MOST_WAITING_CHARACTERS, LogStream
from support.engine import PATIENCE


@pytest.mark.parametrize("is_blocking", [True, False])
def test_a_reader_that_comes_back_gets_whole_lines_and_the_count_of_the_rest(is_blocking):
    out, into = os.pipe()
    os.set_blocking(into, is_blocking)
    stream = LogStream(into)
    assert stream.fileno() == into
    lines = [f"{number:999}\n" for number in range(3 * MOST_WAITING_CHARACTERS // 1000)]
    stream.writelines(lines)
    dropped = stream.dropped_lines
    assert 0 < dropped <= len(lines) - MOST_WAITING_CHARACTERS // 1000
    with os.fdopen(out) as reader:
        assert [reader.readline() for _ in lines[dropped:]] == lines[:-dropped]
        assert reader.readline().startswith(f"{dropped} lines were dropped")
        stream.write("again\n")
        assert reader.readline() == "again\n"
    stream.write("to nobody\n")
    assert stream.wait_until_written(PATIENCE)
    assert stream.dropped_lines == dropped + 1
    os.close(into)
