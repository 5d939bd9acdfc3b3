"""Prometheus metrics: cuzk's under their names, and ours under our own prefix."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Metric, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.core import SummaryMetricFamily as Summary
from prometheus_client.core import UnknownMetricFamily as Untyped
from prometheus_client.registry import Collector

from pysupraseal import __version__
from pysupraseal._daemon.jobs import Ending, Jobs
from pysupraseal._daemon.log_stream import dropped_lines
from pysupraseal._daemon.names import NAMES
from pysupraseal._daemon.proving import Proving
from pysupraseal._daemon.readiness import State
from pysupraseal._daemon.status import Status
from pysupraseal._daemon.survey import Survey
from pysupraseal._engine import EngineStats
from pysupraseal._engine.executor import device_facts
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
class _Snapshot(Collector):
    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics


@dataclass(eq=False)
class Metrics:
    proving: Proving
    jobs: Jobs
    status: Status
    workers_per_device: int

    async def text(self) -> str:
        registry = CollectorRegistry()
        registry.register(_Snapshot(list(self._collect(await self.status.surveyor.read()))))
        ProcessCollector(registry=registry)
        return generate_latest(registry).decode()

    def _collect(self, survey: Survey) -> Iterator[Metric]:
        stats = self.proving.engine.stats()
        yield from self._of_jobs()
        yield from self._of_readiness(stats)
        yield from self._of_engine(stats)
        yield from self._of_memory(survey)
        yield Counter("pysupraseal_log_lines_dropped", "Not taken by stderr.", dropped_lines())
        yield _labelled(Gauge, "pysupraseal_build_info", "Always 1.", "version", {__version__: 1})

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
        for family in self.jobs.latencies.collect():
            family.samples = [each for each in family.samples if not each.name.endswith("_created")]
            yield family
        now, ages = time.monotonic(), {names.metric: 0.0 for names in NAMES.values()}
        for ticket in reversed(self.jobs.live.values()):
            ages[NAMES[ticket.kind].metric] = now - ticket.arrived_at
        yield _labelled(Gauge, "pysupraseal_oldest_job_seconds", "0 without a job.", label, ages)

    def _of_readiness(self, stats: EngineStats) -> Iterator[Metric]:
        conditions = self.status.conditions(stats)
        ready = {NAMES[kind].metric: each.is_ready for kind, each in conditions.items()}
        yield _labelled(Gauge, "pysupraseal_ready", "1 if it can be proved.", "proof_kind", ready)
        states = Gauge(
            "pysupraseal_state", "1 for the present one.", labels=["proof_kind", "state"]
        )
        for kind, each in conditions.items():
            for state in State:
                states.add_metric([NAMES[kind].metric, state], each.state is state)
        yield states

    def _of_memory(self, survey: Survey) -> Iterator[Metric]:
        known = device_facts(self.proving.engine)
        totals = {name: facts.memory_bytes for name, facts in known.items()}
        free = {name: size for name, size in survey.free_bytes.items() if size}  # 0 is unknown
        prefix = "pysupraseal_device_memory"
        yield _labelled(Gauge, f"{prefix}_bytes", "In all.", "device", totals)
        yield _labelled(Gauge, f"{prefix}_free_bytes", "Unused.", "device", free)
        available = survey.available_bytes
        yield Gauge("pysupraseal_host_memory_available_bytes", "Within the cgroup.", available)

    def _of_engine(self, stats: EngineStats) -> Iterator[Metric]:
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
