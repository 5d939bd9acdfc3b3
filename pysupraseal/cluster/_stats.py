"""Adds the actors' reports up."""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from pysupraseal._engine.stats import DeviceStats, Meter, ParamsStats
from pysupraseal.cluster._work import Member


def device_stats(member: Member) -> DeviceStats:
    jobs = tuple(dict.fromkeys(task.batch.order.job.name for task in list(member.running)))
    if not (report := member.report):
        return Meter().read(member.label, False, member.out_because, jobs)
    return replace(
        report.stats.devices[0], device=member.label, out_because=member.out_because, jobs=jobs
    )


def params_stats(members: Iterable[Member]) -> tuple[ParamsStats, ...]:
    """One for each of the caller's files that is open anywhere."""
    copies: defaultdict[Path, list[tuple[ParamsStats, float]]] = defaultdict(list)
    for member in members:
        if report := member.report:
            for file, copy in report.params.items():
                age = 0 if copy.users else time.monotonic() - member.reported_at
                copies[file.path].append((copy, copy.idle_seconds + age))
    return tuple(
        ParamsStats(
            path=path,
            host_bytes=sum(copy.host_bytes for copy, _ in found),
            kept=any(copy.kept for copy, _ in found),
            users=sum(copy.users for copy, _ in found),
            idle_seconds=min(idle for _, idle in found),
        )
        for path, found in copies.items()
    )
