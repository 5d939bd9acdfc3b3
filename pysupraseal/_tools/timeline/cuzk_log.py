"""Reads the TIMELINE lines of a cuzk log, and pairs their events into spans."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from pysupraseal._engine.stages import Stage
from pysupraseal._tools.timeline.spans import PartitionKey, Run, Span
from pysupraseal.errors import ArgumentError

_MARK = "TIMELINE,"
_RESTART_MS = 1000  # threads print a little out of order, so a small step back is no restart
_COLOUR = re.compile(r"(?:\x1b|#033)\[[0-9;]*[mK]")
_PROCESS = re.compile(r"\w\[([0-9]+)\]: ")
_NUMBER = "[0-9]{1,15}"
_LINE = re.compile(rf"{_MARK}(?P<ms>{_NUMBER}),(?P<name>[A-Z_]+),(?P<rest>.*)")
_PARTITION = rf"partition=(?P<partition>{_NUMBER})"
_WORKER = rf"worker=(?P<worker>{_NUMBER})(?:,{_PARTITION})?"
# Job ids are not escaped, so an id ends where its event's detail fits the rest of the line.
_JOB_AND_DETAIL = {
    name: re.compile(rf"(?P<job>.*?),(?:{detail})")
    for name, detail in {
        "SYNTH_START": rf"{_PARTITION}|kind=[^,]*",
        "SYNTH_END": rf"(?:{_PARTITION},)?synth_ms=(?P<length>{_NUMBER})",
        "GPU_QUEUE": rf"{_PARTITION}|monolithic",
        "GPU_PICKUP": _WORKER,
        "GPU_START": _WORKER,
        "GPU_END": rf"{_WORKER},gpu_ms=(?P<length>{_NUMBER})",
    }.items()
}


@dataclass(frozen=True)
class _Event:
    ms: int
    name: str
    key: PartitionKey
    worker: int | None
    length_ms: int


class _Pairing:
    """The spans of one run, so far."""

    def __init__(self, workers_per_gpu: int) -> None:
        self.latest_ms = 0
        self.unreadable_lines = 0
        self._workers_per_gpu = workers_per_gpu
        self._spans: list[Span] = []
        self._open: dict[tuple[Stage, PartitionKey, int | None], list[int]] = {}
        self._synthesised: dict[PartitionKey, int] = {}
        self._ends_without_start = 0

    def add(self, event: _Event) -> None:
        self.latest_ms = max(self.latest_ms, event.ms)
        match event.name:
            case "SYNTH_START":
                self._begin(Stage.PRODUCE, event)
            case "SYNTH_END":
                self._end(Stage.PRODUCE, event)
                self._begin(Stage.READY, event)
                self._synthesised[event.key] = self._synthesised.get(event.key, 0) + 1
            case "GPU_QUEUE" if self._synthesised.get(event.key):
                self._synthesised[event.key] -= 1  # its wait began when the synthesis ended
            case "GPU_QUEUE":
                self._begin(Stage.READY, event)
            case "GPU_START":
                if (since := self._take(Stage.READY, event.key, None)) is not None:
                    self._record(Stage.READY, event, since)
                self._begin(Stage.START, event)
            case "GPU_END":
                self._end(Stage.START, event)

    def finish(self) -> Run | None:
        if not self._spans:
            return None
        unpaired = self._ends_without_start + sum(map(len, self._open.values()))
        return Run("cuzk", self._spans, unpaired, self.unreadable_lines)

    def _begin(self, stage: Stage, event: _Event) -> None:
        self._open.setdefault((stage, event.key, event.worker), []).append(event.ms)

    def _take(self, stage: Stage, key: PartitionKey, worker: int | None) -> int | None:
        """The latest start, since an older one may be from a failed job with the same id."""
        starts = self._open.pop((stage, key, worker), [])
        latest = starts.pop() if starts else None
        if starts:
            self._open[stage, key, worker] = starts
        return latest

    def _end(self, stage: Stage, event: _Event) -> None:
        since = self._take(stage, event.key, event.worker)
        if since is None:
            self._ends_without_start += 1
            since = max(0, event.ms - event.length_ms)
        self._record(stage, event, since)

    def _record(self, stage: Stage, event: _Event, since_ms: int) -> None:
        device = None
        if stage is Stage.START and event.worker is not None:
            device = f"gpu {event.worker // self._workers_per_gpu}"
        start_s, end_s = min(since_ms, event.ms) / 1e3, event.ms / 1e3
        self._spans.append(Span(stage, *event.key, start_s, end_s, device))


def read_log(lines: Iterable[str], workers_per_gpu: int) -> list[Run]:
    pairings: list[_Pairing] = []
    by_process: dict[str | None, _Pairing] = {}
    for raw in lines:
        if _MARK not in raw:
            continue
        line = _COLOUR.sub("", _unwrapped(raw)).rstrip()
        named = _PROCESS.search(line.partition(_MARK)[0])
        process, event = named[1] if named else None, _event(line)
        pairing = by_process.get(process)
        if not pairing or (event and event.ms < pairing.latest_ms - _RESTART_MS):
            pairing = by_process[process] = _Pairing(workers_per_gpu)
            pairings.append(pairing)
        if event:
            pairing.add(event)
        else:
            pairing.unreadable_lines += 1

    if not pairings:
        raise ArgumentError("no events: it is neither a trace nor a log with TIMELINE lines")
    runs = [run for pairing in pairings if (run := pairing.finish())]
    if not runs:
        raise ArgumentError("no events to measure: no TIMELINE line ends a stage")
    return runs


def _unwrapped(line: str) -> str:
    """Docker's own files and `journalctl -o json` hold each line in an object."""
    if line.startswith("{"):
        with suppress(ValueError, RecursionError):
            record = json.loads(line)
            if isinstance(message := record.get("log", record.get("MESSAGE")), str):
                return message
    return line


def _event(line: str) -> _Event | None:
    head = _LINE.search(line)
    pattern = head and _JOB_AND_DETAIL.get(head["name"])
    if not head or not pattern or not (tail := pattern.fullmatch(head["rest"])):
        return None
    numbers = {k: int(v) for k, v in tail.groupdict().items() if k != "job" and v is not None}
    key = tail["job"], numbers.get("partition")
    return _Event(
        int(head["ms"]), head["name"], key, numbers.get("worker"), numbers.get("length", 0)
    )
