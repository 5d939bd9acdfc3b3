"""Times whole jobs through `pysupraseal serve`, from the request to the verified reply.

BENCH_SECTOR_SIZE: by default 32GiB on a GPU, and 2KiB on the CPU.
BENCH_CORES: how many the daemon gets; by default 4.
BENCH_ROUNDS: how many jobs are timed after the first; by default 3.
BENCH_FOLDER: keeps the recordings between runs. Parameters that it lacks are made, and removed.
"""

import os
import random
import statistics
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from pysupraseal import devices
from pysupraseal._circuit.prepared import prepared_path
from pysupraseal._daemon.schema import as_fields
from pysupraseal._system.devices import resolve
from pysupraseal._tools.bench.usage import peak_of, processor_seconds, resident_bytes
from pysupraseal.filecoin import Kind, Parameters, _samples
from support.daemon import in_own_process
from support.published import is_accepted

DEVICE = devices()[0]
SIZE = os.environ.get("BENCH_SECTOR_SIZE") or ("2KiB" if DEVICE.id == "cpu" else "32GiB")
CORES = sorted(os.sched_getaffinity(0))[: int(os.environ.get("BENCH_CORES") or 4)]
ROUNDS = int(os.environ.get("BENCH_ROUNDS") or 3)


class Inputs(NamedTuple):
    """Parameters and a request, for one kind and for WinningPoSt."""

    files: Parameters
    messages: dict


class Daemon:
    """Has done one job, which counts from the start of its process."""

    def __init__(self, process, caller, inputs, started_at):
        self.process, self._caller, self._count = psutil.Process(process.pid), caller, 0
        self.files, self.messages = inputs
        self.kind, self.folder = self.files.kind, self.files.folder
        self.prove()
        self.first_seconds = time.perf_counter() - started_at

    def prove(self, kind=None):
        self._count += 1
        message = self.messages[kind or self.kind] | {"request_id": f"job {self._count}"}
        began = time.perf_counter()
        reply = self._caller.prove(message)
        assert reply["proof"], reply["error_message"]
        return time.perf_counter() - began, reply

    def prove_once_sent(self, message):
        """Leaves out this client's protobuf, which takes seconds to copy 650 MB."""
        call = self._caller.start("Prove", submit=message)
        began = time.perf_counter()
        reply = as_fields(call.result().result)
        assert reply["proof"], reply["error_message"]
        return time.perf_counter() - began, reply

    def winning_posts_during(self, jobs):
        """At random moments, until these futures are done."""
        pauses, seconds, taken = random.Random(1), [], 0
        while not (seconds and all(job.done() for job in jobs)):
            # On a slow device they would otherwise leave the jobs no time.
            time.sleep(pauses.uniform(0, max(1.2, 4 * taken)))
            taken, reply = self.prove(Kind.WINNING_POST)
            seconds.append(taken)
        self.assert_accepted(reply, Kind.WINNING_POST)
        return {"count": len(seconds), "median": statistics.median(seconds), "worst": max(seconds)}

    def assert_accepted(self, reply, kind=None):
        assert is_accepted(self.messages[kind or self.kind], reply["proof"], self.folder)


@contextmanager
def removing(made):
    try:
        yield
    finally:
        for path in made:
            path.unlink()


@contextmanager
def inputs_for(wanted):
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        folder, messages = Path(os.environ.get("BENCH_FOLDER") or scratch).absolute(), {}
        for kind in {wanted, Kind.WINNING_POST}:
            files = Parameters(kind, SIZE, folder)
            stack.enter_context(removing(_samples.make_parameters(files, resolve(DEVICE.id), None)))
            messages[kind] = _samples.seal(_samples.sparse_sample(files))
        yield Inputs(Parameters(wanted, SIZE, folder), messages)


@contextmanager
def daemon_on(inputs, gpus=(), memory=(), environment=()):
    """`gpus` and `memory` are lines of those tables of the config, and the rest are NAME=VALUE."""
    prefix = "env", *environment, "taskset", "--cpu-list", ",".join(map(str, CORES))
    lines, started_at = [*gpus, "[memory]", *memory], time.perf_counter()
    with (
        TemporaryDirectory() as scratch,
        in_own_process(
            Path(scratch), inputs.files.folder, DEVICE.id, prefix=prefix, more_config=lines
        ) as (process, caller),
    ):
        yield Daemon(process, caller, inputs, started_at)


@contextmanager
def usage_recorded(benchmark, daemon, jobs):
    before = processor_seconds(daemon.process)
    with peak_of(partial(resident_bytes, daemon.process)) as peak:
        yield
    benchmark.extra_info.update(
        device=DEVICE.name,
        sector_size=SIZE,
        cores=len(CORES),
        processor_seconds=(processor_seconds(daemon.process) - before) / jobs,
        host_peak_bytes=peak.value,
    )


def time_jobs(benchmark, daemon):
    with usage_recorded(benchmark, daemon, ROUNDS):
        _, reply = benchmark.pedantic(daemon.prove, rounds=ROUNDS)
    benchmark.extra_info.update(
        {name: value for name, value in reply.items() if name.endswith("_ms")},
        first_seconds=daemon.first_seconds,
        prepared=prepared_path(daemon.files.params_path).exists(),
    )
    print(daemon.kind, benchmark.stats["data"], benchmark.extra_info, flush=True)
    daemon.assert_accepted(reply)
