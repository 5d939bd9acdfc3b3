"""How busy each device was, and why it was idle in between."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import accumulate
from typing import TypeAlias

from pysupraseal._engine.stages import Stage
from pysupraseal._tools.timeline.spans import PartitionKey, Run, Span

Interval: TypeAlias = tuple[float, float]

_RESOLUTION_S = 1e-7  # files hold microseconds at best; what is shorter comes from rounding


class Cause(StrEnum):
    """What a device's next partition was doing. Where two hold at once, the first counts."""

    UPLOADING = "uploading"
    READY = "ready"
    PRODUCING = "producing"
    QUEUED = "queued"
    EARLIER_ATTEMPT = "earlier_attempt"
    NOT_SUBMITTED = "not_submitted"
    NOT_STARTED = "not_started"

    @property
    def phrase(self) -> str:
        return _PHRASES[self]


_PHRASES = {
    Cause.UPLOADING: "uploading or loading bases",
    Cause.READY: "waiting for a worker",
    Cause.PRODUCING: "being produced",
    Cause.QUEUED: "queued",
    Cause.EARLIER_ATTEMPT: "in an earlier attempt",
    Cause.NOT_SUBMITTED: "not yet submitted",
    Cause.NOT_STARTED: "not yet submitted, or queued",
}
_CAUSE_OF_STAGE = {
    Stage.QUEUED: Cause.QUEUED,
    Stage.PRODUCE: Cause.PRODUCING,
    Stage.READY: Cause.READY,
}


@dataclass(frozen=True, slots=True)
class Gap:
    start_s: float
    cause: Cause
    ended_by: Span

    @property
    def end_s(self) -> float:
        return self.ended_by.start_s

    @property
    def seconds(self) -> float:
        return self.end_s - self.start_s


@dataclass(frozen=True)
class DeviceUsage:
    device: str
    proofs: int
    busy: list[Interval]
    gaps: list[Gap]

    @property
    def busy_s(self) -> float:
        return _length(self.busy)

    @property
    def active_s(self) -> float:
        """From its first work to its last."""
        return self.busy[-1][1] - self.busy[0][0] if self.busy else 0.0

    @property
    def utilisation(self) -> float:
        return self.busy_s / self.active_s if self.active_s else 0.0

    @property
    def idle_s(self) -> dict[Cause, float]:
        """The gaps' total for each cause, largest first."""
        totals: dict[Cause, float] = defaultdict(float)
        for gap in self.gaps:
            totals[gap.cause] += gap.seconds
        return dict(sorted(totals.items(), key=lambda item: -item[1]))


class _History:
    """The spans of one partition. A log that reuses a job id can make these many."""

    def __init__(self, spans: list[Span]) -> None:
        self._spans = spans
        self._latest_end = list(accumulate((span.end_s for span in spans), max))

    def during(self, start_s: float, end_s: float) -> Iterator[Span]:
        index = bisect_left(self._spans, end_s, key=lambda span: span.start_s) - 1
        while index >= 0 and self._latest_end[index] > start_s:
            if self._spans[index].end_s > start_s:
                yield self._spans[index]
            index -= 1


def device_usage(run: Run) -> list[DeviceUsage]:
    by_partition: dict[PartitionKey, list[Span]] = defaultdict(list)
    work: dict[str, list[Span]] = {}
    for span in run.spans:
        by_partition[span.key].append(span)
        if span.device is not None:
            spans = work.setdefault(span.device, [])  # a device that only failed is listed too
            if span.stage is run.busy_stage:
                spans.append(span)
    histories = {key: _History(spans) for key, spans in by_partition.items()}
    # A log says nothing of a partition until its synthesis starts.
    unseen = Cause.NOT_SUBMITTED if run.source == "trace" else Cause.NOT_STARTED

    usages = []
    for device in sorted(work, key=lambda name: (len(name), name)):  # cuda:2 before cuda:10
        spans = work[device]
        idle_since = accumulate((span.end_s for span in spans), max)
        gaps = [
            Gap(since, _cause(since, span, histories[span.key], unseen), span)
            for since, span in zip(idle_since, spans[1:], strict=False)
            if span.start_s - since > _RESOLUTION_S
        ]
        busy = _union((span.start_s, span.end_s) for span in spans)
        usages.append(DeviceUsage(device, len(spans), busy, gaps))
    return usages


def largest_gaps(usages: list[DeviceUsage], count: int) -> list[Gap]:
    gaps = [gap for usage in usages for gap in usage.gaps]
    return sorted(gaps, key=lambda gap: (-round(gap.seconds, 6), gap.start_s))[:count]


def _cause(since: float, work: Span, history: _History, unseen: Cause) -> Cause:
    until = work.start_s
    intervals: dict[Cause, list[Interval]] = {cause: [] for cause in Cause}
    intervals[unseen].append((since, until))
    for span in history.during(since, until):
        if span.stage is Stage.START and span.device == work.device and span.end_s > until:
            cause = Cause.UPLOADING
        else:
            cause = _CAUSE_OF_STAGE.get(span.stage, Cause.EARLIER_ATTEMPT)
        intervals[cause].append((max(span.start_s, since), min(span.end_s, until)))

    seconds: dict[Cause, float] = {}
    explained: list[Interval] = []
    for cause, found in intervals.items():
        if found:
            before, explained = _length(explained), _union(explained + found)
            seconds[cause] = _length(explained) - before
    return max(seconds, key=seconds.__getitem__)


def _union(intervals: Iterable[Interval]) -> list[Interval]:
    merged: list[Interval] = []
    for start, end in sorted(intervals):
        if merged and start - merged[-1][1] <= _RESOLUTION_S:
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        else:
            merged.append((start, end))
    return merged


def _length(intervals: list[Interval]) -> float:
    return sum(end - start for start, end in intervals)
