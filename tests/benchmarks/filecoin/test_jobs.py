"""Whole jobs through `pysupraseal serve`, with default settings and all of the card's memory."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import pytest

from pysupraseal._tools.bench.usage import peak_of, resident_bytes
from pysupraseal.filecoin import Kind, Parameters, _samples
from pysupraseal.filecoin._kind import SECTOR_SIZES
from support.filecoin import seeded_program
from support.published import is_accepted, without_answers
from support.whole_jobs import SIZE, daemon_on, inputs_for, removing, time_jobs, usage_recorded


@contextmanager
def daemon_for(kind):
    with inputs_for(kind) as inputs, daemon_on(inputs) as started:
        yield started


@pytest.fixture(scope="module")
def daemon(request):
    with daemon_for(request.param) as started:
        yield started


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
    time_jobs(benchmark, daemon)


@pytest.mark.parametrize("daemon", [Kind.POREP], indirect=True)
@pytest.mark.parametrize("with_winning_posts", [False, True])
def test_three_jobs_together(benchmark, daemon, with_winning_posts):
    def prove_three():
        with ThreadPoolExecutor(3) as pool:
            jobs = [pool.submit(daemon.prove) for _ in range(3)]
            if with_winning_posts:
                benchmark.extra_info["winning_posts"] = daemon.winning_posts_during(jobs)
            return [job.result()[1] for job in jobs]

    with usage_recorded(benchmark, daemon, 3):
        replies = benchmark.pedantic(prove_three)
    benchmark.extra_info["seconds_each"] = benchmark.stats["median"] / 3
    print(benchmark.extra_info)
    daemon.assert_accepted(replies[-1])
