"""How long small calls wait while sixteen PoReps of 32 GiB arrive at once.

The daemon has no parameters, so it reads each request and stops. It needs no GPU.
"""

import multiprocessing
import statistics
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from pysupraseal._daemon.schema import message_types
from pysupraseal.filecoin import Kind, Parameters, _samples
from support.daemon import PATIENCE, Caller, in_own_process, send_copies
from support.waiting import eventually

BURST = 16
ROUNDS = 3


def sparse(kind):
    return _samples.seal(_samples.sparse_sample(Parameters(kind, "32GiB")))


def test_small_calls_during_a_burst(benchmark):
    porep, winning = sparse(Kind.POREP), sparse(Kind.WINNING_POST)
    waits = {"GetStatus": [], "SubmitProof": []}
    with (
        TemporaryDirectory() as name,
        in_own_process(scratch := Path(name), scratch, "cpu", await_ready=False),
        # In a process of its own, so that its copies do not hold up the calls that are timed.
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as sender,
    ):
        eventually(lambda: "listening on" in (scratch / "log").read_text(), PATIENCE)
        (scratch / "porep").write_bytes(message_types("Prove")[0](submit=porep).SerializeToString())
        address = f"unix://{scratch}/sock"

        def keep_calling(burst, method, **fields):
            with Caller(address) as caller:
                caller.call("GetStatus")
                while not burst.done():
                    began = time.perf_counter()
                    caller.call(method, **fields)
                    waits[method].append(time.perf_counter() - began)
                    time.sleep(0.1)

        def one_burst():
            burst = sender.submit(send_copies, address, scratch / "porep", BURST)
            with ThreadPoolExecutor() as probes:
                calls = [
                    probes.submit(keep_calling, burst, "GetStatus"),
                    probes.submit(keep_calling, burst, "SubmitProof", **winning),
                ]
            for each in calls:
                each.result()
            assert all(".params is missing" in each for each in burst.result())

        benchmark.pedantic(one_burst, rounds=ROUNDS)
    for method, seconds in waits.items():
        figures = {"calls": len(seconds), "median": statistics.median(seconds)}
        benchmark.extra_info[method] = figures | {"worst": max(seconds)}
    print(benchmark.extra_info)
