"""Opens a file of either kind, and tells which it is by its content."""

import io
import json
import re
from collections.abc import Iterator
from itertools import chain, dropwhile
from typing import BinaryIO, cast

from pysupraseal._system.files import AnyPath, reading
from pysupraseal._tools.timeline.cuzk_log import read_log
from pysupraseal._tools.timeline.spans import Run
from pysupraseal._tools.timeline.trace import read_trace
from pysupraseal.errors import ArgumentError

_LONGEST_LINE = 1 << 20  # a file with no line ends must not be held whole
_TRACE_OPENING = re.compile(r"\s*\[\s*(\{|$)")  # a log's prefix can begin with a bracket too


def read_runs(path: AnyPath, workers_per_gpu: int = 2) -> list[Run]:
    """A trace has one run; a log has one for each start of the engine."""
    with reading(path, ArgumentError) as file, _as_text(file) as text:
        lines = dropwhile(lambda numbered: not numbered[1].strip(), _numbered_lines(text))
        first = next(lines, (1, ""))
        try:
            if _TRACE_OPENING.match(first[1]):
                return [read_trace(chain([first], lines))]
            return read_log((line for _, line in chain([first], lines)), workers_per_gpu)
        except ArgumentError as error:
            raise ArgumentError(f"{path}: {error}") from None


def _as_text(file: BinaryIO) -> io.TextIOWrapper:
    head = cast(io.BufferedReader, file).peek(4)[:4]
    # A log that was truncated under its writer begins with zeros, which pass for UTF-32.
    encoding = json.detect_encoding(head) if any(head) else "utf-8"
    return io.TextIOWrapper(file, encoding, errors="replace")


def _numbered_lines(text: io.TextIOWrapper) -> Iterator[tuple[int, str]]:
    number = 1
    while line := text.readline(_LONGEST_LINE):
        yield number, line
        number += line.endswith("\n")
