"""The answer to GetStatus."""

import time
from collections import Counter
from collections.abc import Iterator

from pysupraseal import __version__
from pysupraseal._daemon.jobs import Ending, Jobs
from pysupraseal._daemon.names import NAMES
from pysupraseal._daemon.proving import Proving
from pysupraseal._daemon.readiness import Condition
from pysupraseal._daemon.schema import Fields
from pysupraseal._daemon.survey import Survey, Surveyor
from pysupraseal._engine import EngineStats
from pysupraseal._engine.executor import DeviceFacts, device_facts
from pysupraseal.filecoin import Kind


class Status:
    """`idle_seconds` is how long unused bases stay on a device."""

    def __init__(self, proving: Proving, jobs: Jobs, idle_seconds: float) -> None:
        self._proving, self._jobs, self._idle_seconds = proving, jobs, idle_seconds
        device_facts(proving.engine)  # now, so that no reply waits for a driver
        self.surveyor = Surveyor(proving.circuits)

    @property
    def is_draining(self) -> bool:
        return self._jobs.is_draining

    def conditions(self, stats: EngineStats) -> dict[Kind, Condition]:
        of_kind, accepted = self._proving.readiness.of_kind, self._jobs.accepted
        return {kind: of_kind(kind, stats.devices, kind in accepted) for kind in Kind}

    def is_serving(self, conditions: dict[Kind, Condition]) -> bool:
        """One that drains still takes WinningPoSts, but should be given no new clients."""
        return any(each.is_ready for each in conditions.values()) and not self.is_draining

    def tier(self, circuit: str, stats: EngineStats) -> str:
        path = self._proving.circuits.paths[circuit]
        opened = [each for each in stats.params if each.path == path]
        if any(each.kept or each.idle_seconds <= self._idle_seconds for each in opened):
            return "HOT"
        return "WARM" if opened else "COLD"

    def users(self, circuit: str) -> int:
        files = self._proving.circuits.catalogue[circuit]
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
        survey = await self.surveyor.read()
        stats, endings = self._proving.engine.stats(), self._jobs.endings
        return {
            "gpus": list(self._gpus(stats, survey)),
            "loaded_srs": [
                {
                    "circuit_id": circuit,
                    "tier": self.tier(circuit, stats),
                    "size_bytes": size,
                    "ref_count": self.users(circuit),
                }
                for circuit, size in survey.file_bytes.items()
            ],
            "queues": self._queues(),
            "total_proofs_completed": sum(endings[kind, Ending.COMPLETED] for kind in Kind),
            "total_proofs_failed": sum(endings[kind, Ending.FAILED] for kind in Kind),
            "uptime_seconds": int(stats.uptime_seconds),
            "pinned_memory_bytes": self._jobs.memory.in_use(stats),
            "pinned_memory_limit_bytes": stats.memory_budget,
            "version": __version__,
            "readiness": readiness_fields(self.conditions(stats)),
            "jobs": list(self._live_jobs()),
        }

    def _live_jobs(self) -> Iterator[Fields]:
        now = time.monotonic()
        for ticket in self._jobs.live.values():
            course = ticket.course
            yield {
                "job_id": ticket.id,
                "proof_kind": NAMES[ticket.kind].status,
                "stage": course.stage.value,
                "age_ms": round(1000 * (now - ticket.arrived_at)),
                "partitions_done": course.in_engine.progress[0] if course.in_engine else 0,
                "partitions": course.partition_count,
            }

    def _gpus(self, stats: EngineStats, survey: Survey) -> Iterator[Fields]:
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
                "vram_free_bytes": survey.free_bytes.get(each.device, 0),
                "current_job_id": current.id if current else "",
                "current_proof_kind": NAMES[current.kind].status if current else "",
            }


def readiness_fields(conditions: dict[Kind, Condition]) -> list[Fields]:
    return [
        {
            "proof_kind": NAMES[kind].status,
            "ready": each.is_ready,
            "state": each.state.value,
            "reason": each.reason,
        }
        for kind, each in conditions.items()
    ]
