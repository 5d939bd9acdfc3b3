"""Reads the engine's trace: Chrome's JSON array format, whose end may be missing."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from pysupraseal._engine.stages import STAGES_ON_A_DEVICE, TRACE_VERSION, Stage
from pysupraseal._tools.timeline.spans import Run, Span
from pysupraseal.errors import ArgumentError

_STAGES = tuple(Stage)
_MOST_MICROSECONDS = 2**63
_LONGEST_EVENT, _MOST_LINES = 1 << 20, 200  # an unfinished event is parsed again for each line
_EVENT_BEGINS = re.compile(r"[^][,\s]")
_DECODER = json.JSONDecoder()


def read_trace(numbered_lines: Iterable[tuple[int, str]]) -> Run:
    spans: list[Span] = []
    has_header, is_cut = False, False
    for number, event in _events(numbered_lines):
        if event is None:
            is_cut = True
        elif not has_header:
            _check_header(event)
            has_header = True
        elif event.get("ph") == "X" and event.get("name") in _STAGES:
            spans.append(_span(event, number))
    if not spans:
        raise ArgumentError("no events: the trace holds no whole span")
    return Run("trace", [*spans, *_lost_starts(spans)], unreadable_lines=int(is_cut))


def _events(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, dict[str, Any] | None]]:
    """Each event with its line, then None if the last is cut. A tool may have moved line ends."""
    pending, first_line = "", 1
    for number, line in lines:
        first_line = first_line if pending else number
        text, pending, place = pending + line, "", 0
        while found := _EVENT_BEGINS.search(text, place):
            try:
                event, place = _DECODER.raw_decode(text, found.start())
            except json.JSONDecodeError as error:
                pending = text[found.start() :]
                # An event that is merely unfinished fails in the last line read.
                is_too_long = len(pending) > _LONGEST_EVENT or number - first_line > _MOST_LINES
                if is_too_long or "\n" in text[error.pos :].rstrip():
                    raise _damaged(first_line) from None
                break
            except (ValueError, RecursionError):
                raise _damaged(first_line) from None
            yield first_line, event if isinstance(event, dict) else {}
            first_line = number
    if pending:
        yield first_line, None


def _damaged(line: int) -> ArgumentError:
    return ArgumentError(f"the trace is damaged: the event at line {line} is not valid JSON")


def _lost_starts(spans: list[Span]) -> Iterator[Span]:
    """A kill can fall between a kernels span and the start around it, which ends later."""
    last = {(span.stage, span.key): span for span in spans}
    for (stage, key), kernels in last.items():
        if stage is Stage.KERNELS and (ready := last.get((Stage.READY, key))):
            start = last.get((Stage.START, key))
            if ready.end_s <= kernels.start_s and (not start or start.end_s <= ready.start_s):
                yield replace(kernels, stage=Stage.START, start_s=ready.end_s)


def _arguments(event: dict[str, Any]) -> dict[str, Any]:
    arguments = event.get("args")
    return arguments if isinstance(arguments, dict) else {}


def _check_header(event: dict[str, Any]) -> None:
    arguments = _arguments(event)
    if arguments.get("name") != "pysupraseal":
        raise ArgumentError("this JSON is not a trace that pysupraseal wrote")
    if (version := arguments.get("format_version")) != TRACE_VERSION:
        raise ArgumentError(
            f"the trace has format version {version!r}, and this pysupraseal reads version "
            f"{TRACE_VERSION}; use the release that wrote it, or a later one"
        )


def _span(event: dict[str, Any], line: int) -> Span:
    stage, arguments = Stage(event["name"]), _arguments(event)
    start, length = event.get("ts", ""), event.get("dur", "")
    job, partition = arguments.get("job", 0), arguments.get("partition")
    on_a_device = stage in STAGES_ON_A_DEVICE
    device = arguments.get("device") if on_a_device else None
    valid = {
        "ts": type(start) in (int, float) and abs(start) < _MOST_MICROSECONDS,
        "dur": type(length) in (int, float) and 0 <= length < _MOST_MICROSECONDS,
        "args.job": isinstance(job, str),
        "args.partition": type(partition) is int,
        "args.device": isinstance(device, str) or not on_a_device,
    }
    for name, is_valid in valid.items():
        if not is_valid:
            raise ArgumentError(f"line {line}: the {stage} span has no valid {name}")
    return Span(stage, job, partition, start / 1e6, (start + length) / 1e6, device)
