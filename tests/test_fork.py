"""A forked child gets an error from every object of its parent, and both go on."""

import asyncio
import concurrent.futures
import multiprocessing
import os
import signal
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from pysupraseal import ArgumentError, Engine, GpuMutex, PinnedPool, Prover, devices
from pysupraseal._synthetic import Witness
from support.apart import run_apart, run_on_emulated_gpus
from support.engine import PATIENCE, Gate, filling, proves
from support.waiting import eventually


def assert_refused(*uses):
    for use in uses:
        with pytest.raises(ArgumentError, match="cannot be used in the child of a fork"):
            use()


def in_a_child(way, work):
    """After os.fork, the child leaves through its callers' `with` blocks and the exit handlers."""

    def watched():
        signal.alarm(PATIENCE)
        work()

    warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
    if way == "multiprocessing":
        child = multiprocessing.get_context("fork").Process(target=watched)
        child.start()
        child.join()
        assert child.exitcode == 0
    elif pid := os.fork():
        assert os.waitpid(pid, 0)[1] == 0
    else:
        watched()
        sys.exit()


@contextmanager
def held_by_another_thread(*locks):
    gate = Gate()

    def hold():
        with ExitStack() as stack:
            for lock in locks:
                stack.enter_context(lock)
            gate()

    threading.Thread(target=hold).start()
    eventually(lambda: gate.arrivals)
    yield
    gate.open()


def fork_beside_a_prover(way, device, path, circuit):
    witness, stop = Witness(circuit), threading.Event()
    assignment, right = witness.assignment, witness.proof(1, 2)

    def keep_proving():
        while not stop.is_set():
            assert prover.prove(assignment, r=1, s=2, mutex=mutex) == right

    def child():
        assert_refused(
            lambda: prover.prove(assignment, mutex=mutex),
            lambda: prover.start_batch([assignment]),
            prover.wait_until_loaded,
            pending.finish,
            lambda: pool.scalars(1),
            lambda: pool.used_bytes,
            lambda: Prover(path, device="cpu"),
            lambda: Engine(devices="cpu"),
            GpuMutex,
        )
        arrays.clear()
        for each in (pending, prover, mutex, pool):
            each.close()

    with (
        Prover(path, device=device) as prover,
        GpuMutex() as mutex,
        PinnedPool("1MiB", device=device) as pool,
        prover.start(assignment, r=1, s=2) as pending,
        ThreadPoolExecutor(1) as thread,
    ):
        arrays, busy = [pool.scalars(100)], thread.submit(keep_proving)
        arrays[0][:] = 7
        try:
            with held_by_another_thread(pool._lock):
                for _ in range(3):
                    in_a_child(way, child)
        finally:
            stop.set()
        assert (busy.exception(), pending.finish(), arrays[0].sum()) == (None, right, 2800)
    print("the parent went on")


async def awaited(job):
    return await job


def fork_beside_an_engine(way, device, path, circuit, trace):
    witness, gate = Witness(circuit), Gate()

    def use_the_engine():
        assert_refused(
            lambda: engine.submit(path, [witness.assignment]),
            lambda: engine.preload(path),
            lambda: engine.evict(path),
            engine.stats,
        )
        engine.close()

    def use_the_job():
        assert_refused(job.result, job.exception, job.cancel, job.done)
        assert_refused(lambda: concurrent.futures.wait([job]), lambda: asyncio.run(awaited(job)))
        use_the_engine()

    with Engine(devices=device, trace=trace, producers=2) as engine:
        in_a_child(way, use_the_engine)  # the library has no threads yet, and would not mind
        job = engine.submit(path, [filling(witness, gate), *[filling(witness)] * 9])
        eventually(lambda: job.progress[0])
        in_a_child(way, use_the_job)
        with held_by_another_thread(engine._pipeline.changed, job._condition):
            in_a_child(way, use_the_job)
        gate.open()
        assert proves(job, path, *[witness] * 10)
    assert trace.read_text().count('"name": "kernels"') == 10
    print("the parent went on")


both_ways = pytest.mark.parametrize("way", ["os.fork", "multiprocessing"])


@both_ways
def test_provers_pending_proofs_and_pools(way, device, params_path, circuit):
    output = run_apart(fork_beside_a_prover, way, device, params_path, circuit)
    assert output == "the parent went on\n"


@both_ways
def test_engines_and_jobs(way, device, params_path, circuit, tmp_path):
    output = run_apart(fork_beside_an_engine, way, device, params_path, circuit, tmp_path / "trace")
    assert output == "the parent went on\n"


def fork_before_any_use(device, path, circuit):
    def prove():
        with Prover(path, device=device) as prover:
            assert prover.prove(witness.assignment, r=1, s=2) == witness.proof(1, 2)

    witness = Witness(circuit)
    in_a_child("multiprocessing", prove)
    prove()
    print("both proved")


def test_a_child_that_was_forked_early_has_a_prover_of_its_own(device, params_path, circuit):
    assert run_apart(fork_before_any_use, device, params_path, circuit) == "both proved\n"


def fork_after_listing_gpus(path):
    assert len(devices()) == 3
    in_a_child("multiprocessing", lambda: assert_refused(lambda: Prover(path), Engine))


def test_a_child_does_not_take_the_cpu_because_its_parent_started_cuda(params_path):
    run_on_emulated_gpus(fork_after_listing_gpus, params_path)
