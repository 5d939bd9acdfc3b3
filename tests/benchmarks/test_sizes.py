"""Exact proofs at the sizes and in the shapes that test_proofs.py leaves out."""

import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from pysupraseal import Prover, verify
from pysupraseal._synthetic import SHAPES
from support.c_abi import R, S
from support.probe import section_sizes


def least_budget(target, witness):
    return target.plan(section_sizes(witness.circuit)).least_budget


@pytest.mark.parametrize("halvings", [range(2, 20), [1]], ids=["smaller", "half"])
def test_each_power_of_two(benchmark, written, log_size, device, target, halvings):
    """With room for everything, and with the least that will do."""

    def prove_each():
        for size in (log_size - each for each in halvings if each < log_size - 2):
            with written(SHAPES["porep"].shrunk(27 - size)) as (path, witness):
                for limit in (None, least_budget(target, witness)):
                    with Prover(path, device=device, verify=False, vram_limit=limit) as prover:
                        proof = prover.prove(witness.assignment, r=R, s=S)
                    assert proof == witness.proof(R, S), (size, limit)

    benchmark.pedantic(prove_each)


@pytest.mark.parametrize("workload", ["snap", "window-post-64", "winning-post"], indirect=True)
def test_the_other_shapes(benchmark, workload, device):
    path, witness = workload
    with Prover(path, device=device, verify=False) as prover:
        proof = benchmark.pedantic(prover.prove, (witness.assignment,), {"r": R, "s": S})
    assert proof == witness.proof(R, S)
    assert verify(prover.params.verifying_key, proof, witness.assignment.public_inputs)


def test_four_circuits_from_eight_threads_under_a_cap(benchmark, written, log_size, device, target):
    """From 2^23 on, the first has a sum in G2 of more than 2^22 terms."""
    names, first = ("window-post", "porep", "snap", "window-post"), 27 - min(log_size, 23)
    with ExitStack() as stack, ThreadPoolExecutor(8) as threads:
        shapes = (SHAPES[name].shrunk(first + place) for place, name in enumerate(names))
        paths, witnesses = zip(
            *(stack.enter_context(written(each)) for each in shapes), strict=True
        )
        limit = least_budget(target, witnesses[0]) + witnesses[0].circuit.params_bytes // 2
        options = {"device": device, "vram_limit": limit, "idle_seconds": math.inf}
        provers = [stack.enter_context(Prover(path, **options)) for path in paths]

        def prove(turn):
            return provers[turn % 4].prove(witnesses[turn % 4].assignment, r=R, s=S)

        proofs = benchmark.pedantic(lambda: list(threads.map(prove, range(16))))
    assert proofs == [witness.proof(R, S) for witness in witnesses] * 4
