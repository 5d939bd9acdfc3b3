"""Whole jobs through `pysupraseal serve`, from the request to the verified reply.

BENCH_SECTOR_SIZE: by default 32GiB on a GPU, and 2KiB on the CPU.
BENCH_CORES: how many the daemon gets; by default 4.
BENCH_FOLDER: keeps the recordings between runs. Parameters that it lacks are made, and removed.
"""

import os
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pytest

from pysupraseal import devices
from pysupraseal._daemon.schema import as_fields
from pysupraseal._system.devices import resolve
from pysupraseal._tools.bench.usage import peak_of, processor_seconds, resident_bytes
from pysupraseal.filecoin import Kind, Parameters, _samples
from pysupraseal.filecoin._kind import SECTOR_SIZES
from support.daemon import in_own_process
from support.filecoin import seeded_program
from support.published import is_accepted, without_answers

DEVICE = devices()[0]
SIZE = os.environ.get("BENCH_SECTOR_SIZE") or ("2KiB" if DEVICE.id == "cpu" else "32GiB")
CORES = sorted(os.sched_getaffinity(0))[: int(os.environ.get("BENCH_CORES") or 4)]
ROUNDS = 3


class Daemon:
    """Has the parameters of one kind and of WinningPoSt, and has done one job."""

    def __init__(self, process, caller, folder, messages, kind):
        self.process, self._caller, self.folder = psutil.Process(process.pid), caller, folder
        self.messages, self.kind, self._count = messages, kind, 0
        self.first_seconds, self.reply = self.prove()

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
def daemon_for(wanted):
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        folder, messages = Path(os.environ.get("BENCH_FOLDER") or scratch).absolute(), {}
        for kind in {wanted, Kind.WINNING_POST}:
            files = Parameters(kind, SIZE, folder)
            stack.enter_context(removing(_samples.make_parameters(files, resolve(DEVICE.id), None)))
            messages[kind] = _samples.seal(_samples.sparse_sample(files))
        prefix = "taskset", "--cpu-list", ",".join(map(str, CORES))
        process, caller = stack.enter_context(
            in_own_process(scratch, folder, DEVICE.id, prefix=prefix)
        )
        yield Daemon(process, caller, folder, messages, wanted)


@pytest.fixture(scope="module")
def daemon(request):
    with daemon_for(request.param) as started:
        yield started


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


# It goes first, so that no other test's daemon holds the card.
def test_non_interactive_porep(benchmark):
    """Once, beside an interactive job on the same daemon, and with a WinningPoSt in its midst.

    A sparse sector cannot answer the network's challenges, so these are drawn from the seed.
    """
    number = 15 + list(SECTOR_SIZES).index(Parameters(Kind.POREP, SIZE).sector_size)
    sample = _samples.Sample(Kind.POREP, number, is_sealed=False)
    with seeded_program(), ThreadPoolExecutor(1) as pool:
        making = pool.submit(_samples.seal, sample)  # while the parameters are made
        with daemon_for(Kind.POREP) as daemon, removing(_samples.make_srs(daemon.folder)):
            message = making.result()
            with peak_of(partial(resident_bytes, daemon.process)) as interactive_peak:
                interactive_seconds, reply = daemon.prove_once_sent(daemon.messages[Kind.POREP])
            partition_seconds = interactive_seconds / (len(reply["proof"]) // 192)

            def interrupt():
                time.sleep(2 * interactive_seconds)
                return daemon.prove(Kind.WINNING_POST)

            urgent = pool.submit(interrupt)
            with usage_recorded(benchmark, daemon, 1):
                seconds, reply = benchmark.pedantic(daemon.prove_once_sent, (message,))
            partitions = 126 if SIZE in ("32GiB", "64GiB") else 13
            benchmark.extra_info.update(
                {name: value for name, value in reply.items() if name.endswith("_ms")},
                seconds=seconds,
                interactive_partition_seconds=partition_seconds,
                ratio_to_interactive=seconds / (partitions * partition_seconds),
                interactive_host_peak_bytes=interactive_peak.value,
                winning_post_seconds=urgent.result()[0],
                payload_bytes=len(message["vanilla_proof"]),
                proof_bytes=len(reply["proof"]),
            )
            print(benchmark.extra_info, flush=True)
            daemon.assert_accepted(urgent.result()[1], Kind.WINNING_POST)
            assert is_accepted(
                without_answers(message), reply["proof"], daemon.folder, "FromTheSeed"
            )


@pytest.mark.parametrize("daemon", list(Kind), indirect=True)
def test_one_job(benchmark, daemon):
    with usage_recorded(benchmark, daemon, ROUNDS):
        _, reply = benchmark.pedantic(daemon.prove, rounds=ROUNDS)
    benchmark.extra_info["first_seconds"] = daemon.first_seconds
    benchmark.extra_info |= {name: value for name, value in reply.items() if name.endswith("_ms")}
    print(daemon.kind, benchmark.stats["data"], benchmark.extra_info)
    daemon.assert_accepted(reply)


@pytest.mark.parametrize("daemon", [Kind.POREP], indirect=True)
@pytest.mark.parametrize("with_winning_posts", [False, True])
def test_three_jobs_together(benchmark, daemon, with_winning_posts):
    pauses, urgent = random.Random(1), []

    def prove_three():
        with ThreadPoolExecutor(3) as pool:
            jobs = [pool.submit(daemon.prove) for _ in range(3)]
            while with_winning_posts and not (urgent and all(job.done() for job in jobs)):
                time.sleep(pauses.uniform(0, 1.2))
                urgent.append(daemon.prove(Kind.WINNING_POST))
            return [job.result()[1] for job in jobs]

    with usage_recorded(benchmark, daemon, 3):
        replies = benchmark.pedantic(prove_three)
    benchmark.extra_info["seconds_each"] = benchmark.stats["median"] / 3
    if urgent:
        seconds = [each for each, _ in urgent]
        benchmark.extra_info["winning_posts"] = {
            "count": len(seconds),
            "median": statistics.median(seconds),
            "worst": max(seconds),
        }
        daemon.assert_accepted(urgent[-1][1], Kind.WINNING_POST)
    print(benchmark.extra_info)
    daemon.assert_accepted(replies[-1])
