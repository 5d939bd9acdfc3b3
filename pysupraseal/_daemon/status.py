"""The answer to GetStatus."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from pysupraseal._daemon.jobs import Ending, Jobs
from pysupraseal._daemon.names import NAMES
from pysupraseal._daemon.proving import Proving
from pysupraseal._daemon.schema import Fields
from pysupraseal._engine import EngineStats
from pysupraseal._engine.executor import DeviceFacts, device_facts, free_device_memory
from pysupraseal._system.threads import in_thread
from pysupraseal.filecoin import Kind

_PATIENCE_SECONDS = 1


class _Survey(NamedTuple):
    """What a driver or a disk is asked for, either of which may hang."""

    free_bytes: dict[str, int]
    file_bytes: dict[str, int]


class Status:
    """`idle_seconds` is how long unused bases stay on a device."""

    def __init__(self, proving: Proving, jobs: Jobs, idle_seconds: float) -> None:
        self._proving, self._jobs, self._idle_seconds = proving, jobs, idle_seconds
        device_facts(proving.engine)  # now, so that no reply waits for a driver
        self._last_survey = _Survey({}, {})
        self._surveying: asyncio.Task[None] | None = None

    def tier(self, circuit: str, stats: EngineStats) -> str:
        opened = [each for each in stats.params if each.path == self._proving.paths[circuit]]
        if any(each.kept or each.idle_seconds <= self._idle_seconds for each in opened):
            return "HOT"
        return "WARM" if opened else "COLD"

    def users(self, circuit: str) -> int:
        files = self._proving.catalogue[circuit]
        return sum(ticket.course.files == files for ticket in self._jobs.live.values())

    def _queues(self) -> list[Fields]:
        live = Counter((each.kind, each.course.is_pending) for each in self._jobs.live.values())
        return [
            {
                "proof_kind": names.status,
                "pending": live[kind, True],
                "in_progress": live[kind, False],
            }
            for kind, names in NAMES.items()
        ]

    async def read(self) -> Fields:
        if self._surveying is None or self._surveying.done():
            self._surveying = asyncio.create_task(self._survey())
        await asyncio.wait([self._surveying], timeout=_PATIENCE_SECONDS)
        stats, endings = self._proving.engine.stats(), self._jobs.endings
        return {
            "gpus": list(self._gpus(stats)),
            "loaded_srs": [
                {
                    "circuit_id": circuit,
                    "tier": self.tier(circuit, stats),
                    "size_bytes": size,
                    "ref_count": self.users(circuit),
                }
                for circuit, size in self._last_survey.file_bytes.items()
            ],
            "queues": self._queues(),
            "total_proofs_completed": sum(endings[kind, Ending.COMPLETED] for kind in Kind),
            "total_proofs_failed": sum(endings[kind, Ending.FAILED] for kind in Kind),
            "uptime_seconds": int(stats.uptime_seconds),
            "pinned_memory_bytes": self._jobs.memory.in_use(stats),
            "pinned_memory_limit_bytes": stats.memory_budget,
        }

    async def _survey(self) -> None:
        proving = self._proving
        self._last_survey = await in_thread(
            lambda _: _Survey(free_device_memory(proving.engine), proving.sizes_on_disk())
        )

    def _gpus(self, stats: EngineStats) -> Iterator[Fields]:
        known = device_facts(self._proving.engine)
        for each in stats.devices:
            # A node may just have left.
            facts = known.get(each.device) or DeviceFacts(0, each.device, 0)
            current = next(filter(None, map(self._jobs.live.get, each.jobs)), None)
            note = f" (taken out: {each.out_because})" if each.out_because else ""
            yield {
                "ordinal": facts.ordinal,
                "name": facts.name + note,
                "vram_total_bytes": facts.memory_bytes,
                "vram_free_bytes": self._last_survey.free_bytes.get(each.device, 0),
                "current_job_id": current.id if current else "",
                "current_proof_kind": NAMES[current.kind].status if current else "",
            }
