"""Two processes on one real card. It takes nearly all of the card's memory while it runs."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

from pysupraseal._synthetic import Shape
from support.card import leave_free
from support.probe import TARGETS, real_targets, section_sizes
from support.process import environment_without_gpu
from support.waiting import eventually

SHAPE = Shape(constraints=2**19 + 1, inputs=2, aux=100)
RESERVE = 256 << 20

# For each line, which holds an idle time or nothing, tries one proof and says how it went.
WORKER = f"""
import sys
from pysupraseal import OutOfMemoryError, Prover
from pysupraseal._synthetic import Circuit, Shape, Witness
witness = Witness(Circuit({SHAPE!r}))
for line in sys.stdin:
    if line.strip():
        prover = Prover(sys.argv[1], device="cuda:0", idle_seconds=float(line))
    try:
        prover.prove(witness.assignment)
        print("proved", flush=True)
    except OutOfMemoryError:
        print("refused", flush=True)
"""


@contextmanager
def worker(path):
    environment = os.environ | {"PYTHONPATH": environment_without_gpu()["PYTHONPATH"]}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = [sys.executable, "-c", WORKER, path]
    with subprocess.Popen(command, env=environment, text=True, **pipes) as process:

        def prove(idle_seconds=""):
            print(idle_seconds, file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        prove.kill = process.kill
        yield prove


@pytest.mark.skipif("cuda" not in real_targets(), reason="needs a GPU")
def test_two_processes_take_turns_on_a_card_and_a_killed_one_holds_nothing(write_circuit):
    circuit, path = write_circuit(SHAPE)
    least = TARGETS["cuda"].plan(section_sizes(circuit)).least_budget
    with ExitStack() as stack:
        first, second = (stack.enter_context(worker(path)) for _ in range(2))
        # The first proofs load the kernels, whose memory is never given back.
        for prove in (first, second, first, second):
            assert prove(0) == "proved"
        for _ in range(2):  # again, in case a worker had not yet given its memory back
            leave_free(RESERVE + least * 5 // 4, stack)
            eventually(lambda: first() == "proved")

        for prove in (first, second, first, second):
            eventually(lambda prove=prove: prove(0.2) == "proved")
        eventually(lambda: first("inf") == "proved")
        eventually(lambda: second() == "refused")
        assert first() == "proved"
        first.kill()
        eventually(lambda: second() == "proved")
