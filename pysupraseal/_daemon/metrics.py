"""Prometheus metrics: cuzk's under their names, and ours under our own prefix."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.core import SummaryMetricFamily as Summary
from prometheus_client.core import UnknownMetricFamily as Untyped
from prometheus_client.registry import Collector

from pysupraseal._daemon.jobs import Ending, Jobs
from pysupraseal._daemon.log_stream import dropped_lines
from pysupraseal._daemon.names import NAMES
from pysupraseal._daemon.proving import Proving
from pysupraseal.filecoin import Kind


def _labelled(
    family: type[Counter | Gauge | Untyped],
    name: str,
    meaning: str,
    label: str,
    values: Mapping[str, float],
) -> Metric:
    metric = family(name, meaning, labels=[label])
    for key, value in values.items():
        metric.add_metric([key], value)
    return metric


@dataclass(eq=False)
class Metrics(Collector):
    proving: Proving
    jobs: Jobs
    workers_per_device: int

    def text(self) -> str:
        registry = CollectorRegistry()
        registry.register(self)
        return generate_latest(registry).decode()

    def collect(self) -> Iterator[Metric]:
        yield from self._of_jobs()
        yield from self._of_engine()
        yield Counter("pysupraseal_log_lines_dropped", "Not taken by stderr.", dropped_lines())

    def _ended(self, ending: Ending) -> dict[str, int]:
        return {NAMES[kind].metric: self.jobs.endings[kind, ending] for kind in Kind}

    def _of_jobs(self) -> Iterator[Metric]:
        label = "proof_kind"
        for ending in (Ending.COMPLETED, Ending.FAILED):
            name, meaning = f"cuzk_proofs_{ending.lower()}", f"Jobs that {ending.lower()}."
            yield Counter(name, meaning, sum(self._ended(ending).values()))
            # As a counter it would get the suffix _total, and be the one above.
            yield _labelled(Untyped, name, meaning, label, self._ended(ending))
        cancelled = self._ended(Ending.CANCELLED)
        yield _labelled(Counter, "pysupraseal_jobs_cancelled", "Jobs cancelled.", label, cancelled)
        refused = {NAMES[kind].metric: self.jobs.refusals[kind] for kind in Kind}
        yield _labelled(Counter, "pysupraseal_jobs_refused", "At a full queue.", label, refused)

        pending = sum(ticket.course.is_pending for ticket in self.jobs.live.values())
        yield Gauge("cuzk_queue_depth", "Jobs that wait.", pending)
        yield Gauge("cuzk_running_jobs", "Jobs under way.", len(self.jobs.live) - pending)
        durations = Summary("cuzk_proof_duration_seconds", "Request to result.", labels=[label])
        for kind, seconds in self.jobs.proving_seconds.items():
            count = self.jobs.endings[kind, Ending.COMPLETED]
            durations.add_metric([NAMES[kind].metric], count, seconds)
        yield durations

    def _of_engine(self) -> Iterator[Metric]:
        stats = self.proving.engine.stats()
        up = {each.device: each.out_because is None for each in stats.devices}
        kernels = {each.device: each.kernel_seconds for each in stats.devices}
        workers = sum(up.values()) * self.workers_per_device
        yield Gauge("cuzk_uptime_seconds", "Since the daemon began.", stats.uptime_seconds)
        yield Gauge("cuzk_gpu_workers", "Workers of the devices in service.", workers)
        yield _labelled(Gauge, "pysupraseal_device_up", "0 once taken out.", "device", up)
        yield _labelled(Counter, "pysupraseal_kernel_seconds", "In kernels.", "device", kernels)
        yield Counter("pysupraseal_retries", "Partitions proved again.", stats.retries)
        used = self.jobs.memory.in_use(stats)
        yield Gauge("pysupraseal_memory_bytes", "Used of the budget.", used)
        yield Gauge("pysupraseal_memory_budget_bytes", "Of host memory.", stats.memory_budget)
