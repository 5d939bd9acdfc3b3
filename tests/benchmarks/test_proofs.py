"""Loading and whole proofs, in Filecoin's proportions. Every proof is checked."""

import math
import time
from contextlib import ExitStack

import pytest

from pysupraseal import OutOfMemoryError, Prover, verify
from support.card import leave_free
from support.probe import section_sizes

R, S = 3, 5

both_workloads = pytest.mark.parametrize("workload", ["porep", "window-post"], indirect=True)


def open_prover(path, device, **options):
    return Prover(path, device=device, verify=False, idle_seconds=math.inf, **options)


@both_workloads
def test_load(benchmark, workload, device):
    path, _ = workload
    seen = []

    def load():
        with open_prover(path, device) as prover:
            prover.wait_until_loaded(progress=lambda *counts: seen.append(counts))

    benchmark.pedantic(load, rounds=3, warmup_rounds=1)
    loaded, total = seen[-1]
    assert loaded == total > 0


@both_workloads
@pytest.mark.parametrize("plan", ["resident", "streamed"])
def test_proof(benchmark, workload, device, target, plan):
    path, witness = workload
    least = target.plan(section_sizes(witness.circuit)).least_budget
    with open_prover(
        path, device, vram_limit=least * 9 // 8 if plan == "streamed" else None
    ) as prover:
        arguments = {"args": (witness.assignment,), "kwargs": {"r": R, "s": S}}
        proof = benchmark.pedantic(prover.prove, **arguments, rounds=3, warmup_rounds=1)
    assert proof == witness.proof(R, S)
    assert verify(prover.params.verifying_key, proof, witness.assignment.public_inputs)


@pytest.mark.parametrize("workload", ["porep"], indirect=True)
@pytest.mark.parametrize(
    ("room", "gigabytes"),
    [*(("limit", each) for each in (8, 10, 11, 12, 16, 24)), ("free", 8), ("free", 11)],
)
def test_a_small_card_proves_or_refuses_at_once(
    benchmark, workload, device, target, room, gigabytes
):
    (path, witness), size = workload, gigabytes * 10**9
    if room == "free" and device == "cpu":
        pytest.skip("only a GPU can be filled")

    def prove():
        with open_prover(path, device, vram_limit=size if room == "limit" else None) as prover:
            return prover.prove(witness.assignment, r=R, s=S)

    def be_refused():
        with pytest.raises(OutOfMemoryError, match=r"needs \d+ bytes.*(limit is \d+|\d+ are free)"):
            prove()

    with ExitStack() as stack:
        if room == "free":
            time.sleep(2)  # the last test's memory is freed in the background
            leave_free(size, stack)
        if target.plan(section_sizes(witness.circuit)).least_budget < size:
            assert benchmark.pedantic(prove) == witness.proof(R, S)
        else:
            benchmark.pedantic(be_refused)
            assert benchmark.stats.stats.max < 2


@both_workloads
def test_switch_between_circuits_that_do_not_fit_together(benchmark, workload, device, target):
    """Each round is one proof that first evicts the other circuit and reads its own file again."""
    path, witness = workload
    sizes = section_sizes(witness.circuit)
    limit = target.plan(sizes).least_budget * 3 // 2 + witness.circuit.params_bytes
    with ExitStack() as stack:
        provers = [stack.enter_context(open_prover(path, device, vram_limit=limit)) for _ in "ab"]

        def switch():
            provers.reverse()
            return provers[0].prove(witness.assignment, r=R, s=S)

        assert benchmark.pedantic(switch, rounds=3, warmup_rounds=2) == witness.proof(R, S)
