"""Both PoSts beside sealing, against the times that the chain allows them."""

import itertools
import json
import math
import statistics
import time
from dataclasses import asdict

import pytest

from pysupraseal import Engine, Priority
from pysupraseal._synthetic import SHAPES
from support.apart import run_apart
from support.engine import filling, proves
from support.waiting import eventually

WINNING_SECONDS, WINDOW_SECONDS = 5, 15 * 60

pytestmark = pytest.mark.parametrize("workload", ["window-post"], indirect=True)


@pytest.fixture(scope="module")
def sealing(log_size, written):
    """A quarter of a PoRep's size, so that both files fit in memory. The card must still switch."""
    with written(SHAPES["porep"].shrunk(29 - log_size)) as made:
        yield made


@pytest.fixture
def busy_engine(device, sealing):
    """At full size, three WindowPoSt partitions and the sealing that waits fill its budget."""
    with Engine(devices=device, memory="64GiB", producers=2, idle_seconds=math.inf) as engine:
        load = submit(engine, sealing, 4096, Priority.NORMAL)
        eventually(lambda: load.progress[0] > 0 or load.done(), patience_seconds=600)
        yield engine
        assert load.cancel()
        assert engine.stats().retries == 0, "the engine verifies every proof"


def submit(engine, workload, partitions, priority):
    path, assignment = workload[0], workload[1].assignment
    return engine.submit(path, [lambda _: assignment] * partitions, priority=priority)


def winning_post(engine, path, witness):
    job = engine.submit(path, [filling(witness)], priority=Priority.CRITICAL)
    job.result()
    return job


def test_a_winning_post_under_every_other_load(
    benchmark, workload, busy_engine, urgent, at_random_moments
):
    busy_engine.preload(urgent[0], keep=True)
    window = submit(busy_engine, workload, 4, Priority.HIGH)
    job = at_random_moments(lambda: winning_post(busy_engine, *urgent), rounds=100)
    assert proves(job, *urgent)
    assert proves(window, workload[0], *[workload[1]] * 4)
    assert benchmark.stats.stats.max < WINNING_SECONDS


def test_ten_window_post_partitions_beside_sealing(benchmark, workload, busy_engine):
    def prove():
        job = submit(busy_engine, workload, 10, Priority.HIGH)
        return job.result() and job

    job = benchmark.pedantic(prove)
    benchmark.extra_info["stages"] = list(map(asdict, job.timings))
    ends = sorted(timings.kernels_ended for timings in job.timings)
    periods = [later - earlier for earlier, later in itertools.pairwise(ends)]
    assert benchmark.stats.stats.max < WINDOW_SECONDS
    assert max(periods) < 1.5 * statistics.median(periods)


def time_first_winning_posts(device, large_path, path, witness):
    def seconds():
        began = time.perf_counter()
        assert proves(winning_post(engine, path, witness), path, witness)
        return time.perf_counter() - began

    with Engine(devices=device, idle_seconds=math.inf) as engine:
        engine.preload(path, keep=True)
        times = {"first_s": seconds(), "warm_s": seconds()}
        engine.preload(large_path)
        print(json.dumps(times | {"under_pressure_s": seconds()}))


def test_the_first_winning_post_of_a_process(benchmark, workload, device, urgent):
    """The driver may not reuse code that it compiled before."""
    arguments = time_first_winning_posts, device, workload[0], *urgent
    times = json.loads(benchmark.pedantic(run_apart, arguments, {"CUDA_CACHE_DISABLE": "1"}))
    benchmark.extra_info.update(times)
    assert max(times.values()) < WINNING_SECONDS, times
