"""What both kinds of file are read into."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from pysupraseal._engine.stages import Stage

PartitionKey: TypeAlias = tuple[str, int | None]


@dataclass(frozen=True, slots=True)
class Span:
    """Times count from the engine's start. A job that is proved whole has no partition."""

    stage: Stage
    job: str
    partition: int | None
    start_s: float
    end_s: float
    device: str | None = None

    @property
    def key(self) -> PartitionKey:
        return self.job, self.partition


@dataclass(frozen=True)
class Run:
    """One life of an engine, with at least one span. The spans are in order of their start."""

    source: Literal["trace", "cuzk"]
    spans: list[Span]
    unpaired_events: int = 0
    unreadable_lines: int = 0

    def __post_init__(self) -> None:
        self.spans.sort(key=lambda span: (span.start_s, span.end_s))

    @property
    def busy_stage(self) -> Stage:
        """A log has nothing finer than a worker's wall time."""
        return Stage.KERNELS if self.source == "trace" else Stage.START

    @property
    def start_s(self) -> float:
        return self.spans[0].start_s

    @property
    def end_s(self) -> float:
        return max(span.end_s for span in self.spans)
