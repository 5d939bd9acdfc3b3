"""Times each way of proving. Every proof is compared with the exact answer."""

import itertools
import math
import secrets
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pysupraseal._core.assignment import Assignment
from pysupraseal._core.layout import SCALAR_BYTES
from pysupraseal._core.pool import PinnedPool
from pysupraseal._core.proof import Proof
from pysupraseal._core.scalars import MODULUS
from pysupraseal._prover import GpuMutex, Prover
from pysupraseal._synthetic import Circuit, Witness
from pysupraseal.errors import VerificationError

_STAGES = ("wait", "upload", "ntt", "h_msm", "witness_msm", "finish")


@dataclass
class Figures:
    """Seconds; from `pageable_s` on, for one proof."""

    open_s: float = 0
    cold_s: float = 0
    pageable_s: float = 0
    batch_s: float = 0
    pinned_s: float | None = None
    pipelined_s: float = 0
    stages_s: dict[str, float] = field(default_factory=dict)
    additions: str = ""
    exact_proofs: int = 0


class _Job(NamedTuple):
    assignment: Assignment
    r: int
    s: int
    expected: Proof


def _jobs(first: Witness) -> Iterator[_Job]:
    """Alternates two witnesses, so that nothing left on the device from one proof fits the next."""
    witnesses = itertools.cycle([first, first.shifted()])

    def job(witness: Witness) -> _Job:
        r, s = secrets.randbelow(MODULUS), secrets.randbelow(MODULUS)
        return _Job(witness.assignment, r, s, witness.proof(r, s))

    return map(job, witnesses)


def _in_one_call(prover: Prover, jobs: list[_Job]) -> list[Proof]:
    assignments, r, s, _ = zip(*jobs, strict=True)
    return prover.prove_batch(assignments, r=r, s=s)


def _in_a_pipeline(prover: Prover, jobs: list[_Job]) -> list[Proof]:
    """Two workers start proofs on one mutex, and other threads finish them."""
    with GpuMutex() as mutex, ThreadPoolExecutor(4) as finishers, ThreadPoolExecutor(2) as workers:

        def start(job: _Job) -> Future[Proof]:
            pending = prover.start(job.assignment, r=job.r, s=job.s, mutex=mutex)
            return finishers.submit(pending.finish)

        return [future.result() for future in list(workers.map(start, jobs))]


class Benchmark:
    """`announce` is told what is about to be done."""

    def __init__(
        self, circuit: Circuit, runs: int, partitions: int, announce: Callable[[str], object]
    ) -> None:
        self._circuit, self._runs, self._partitions = circuit, runs, partitions
        self._announce = announce
        self._figures = Figures()
        self._jobs: Iterator[_Job] = iter(())

    def run(self, params: Path, device: str, vram_limit: int | None) -> Figures:
        figures, circuit = self._figures, self._circuit
        self._announce("Making a witness")
        self._jobs = _jobs(Witness(circuit, secrets.randbits(32)))
        began = time.perf_counter()
        with Prover(
            params, device=device, verify=False, vram_limit=vram_limit, idle_seconds=math.inf
        ) as prover:
            figures.open_s = time.perf_counter() - began
            self._time("Loading, and the first proof", prover, 1)
            figures.cold_s = time.perf_counter() - began
            figures.pageable_s = self._time_singly("Proving from ordinary memory", prover)
            figures.batch_s, _ = self._time("Proving a batch", prover, self._partitions)
            abc_bytes = 3 * (circuit.shape.constraints + 1) * SCALAR_BYTES
            with PinnedPool(abc_bytes, device=device) as pool:
                if pool.pinned:
                    self._announce("Making a witness in pinned memory")
                    self._jobs = iter(())  # frees the first witness before the second is made
                    self._jobs = _jobs(
                        Witness(circuit, secrets.randbits(32), allocate=pool.scalars)
                    )
                    figures.pinned_s = self._time_singly("Proving from pinned memory", prover)
                figures.pipelined_s, _ = self._time(
                    "Proving in a pipeline", prover, self._partitions, _in_a_pipeline
                )
        return figures

    def _time_singly(self, label: str, prover: Prover) -> float:
        """Returns the median time, and records the stages of the run that took it."""
        runs = [self._time(label, prover, 1) for _ in range(self._runs)]
        median = statistics.median_low(seconds for seconds, _ in runs)
        timings = next(proofs[0].timings for seconds, proofs in runs if seconds == median)
        assert timings is not None
        self._figures.stages_s = {stage: getattr(timings, stage) for stage in _STAGES}
        self._figures.additions = timings.additions
        return median

    def _time(
        self,
        label: str,
        prover: Prover,
        count: int,
        prove: Callable[[Prover, list[_Job]], list[Proof]] = _in_one_call,
    ) -> tuple[float, list[Proof]]:
        self._announce(label)
        jobs = list(itertools.islice(self._jobs, count))
        began = time.perf_counter()
        proofs = prove(prover, jobs)
        seconds = time.perf_counter() - began
        if proofs != [job.expected for job in jobs]:
            raise VerificationError(f"{prover.device} returned a wrong proof ({label.lower()})")
        self._figures.exact_proofs += count
        return seconds / count, proofs
