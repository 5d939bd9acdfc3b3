"""Jobs on sound nodes: their order, their errors, and cancelling them."""

import asyncio
import gc
import os

import pytest

from pysupraseal import (
    ArgumentError,
    AssignmentError,
    CircuitError,
    Job,
    ParamsError,
    Priority,
    UnsatisfiedError,
    VerificationError,
    Witness,
    _synthetic,
    verify,
)
from support.cluster import PATIENCE, serving
from support.engine import filling, proves
from support.samples import changed
from support.two_nodes import (
    BOTH,
    PRODUCERS,
    on_devices,
    open_copies,
    proofs_by_node,
    spread,
    square,
    submit,
)
from support.waiting import eventually

# isort: split
import ray

pytestmark = pytest.mark.filterwarnings("ignore::pysupraseal.NoCeremonyWarning")


def test_assignments_and_callables_spread_and_return_in_order(cluster, nodes, path, witnesses):
    partitions = [filling(each) if at % 2 else each.assignment for at, each in enumerate(witnesses)]
    completed = cluster.stats().completed_jobs
    with nodes.frozen(*BOTH):
        job = cluster.submit(path, partitions, name="mixed")
        eventually(lambda: [each.jobs for each in cluster.stats().devices] == [("mixed",)] * 2)

    async def wait():
        return await job

    assert (type(job), len(asyncio.run(wait())), job.progress) == (Job, 8 * 192, (8, 8))
    assert proves(job, path, *witnesses)
    assert not proves(job, path, *reversed(witnesses))
    assert min(job.produce_seconds, job.queued_seconds, *(each.h_msm for each in job.timings)) > 0
    assert cluster.stats().completed_jobs == completed + 1


def test_a_circuit_is_stored_once_and_goes_with_its_last_user(
    cluster, nodes, tmp_path, monkeypatch
):
    (circuit, params), stored, real_put = square(nodes, tmp_path), [], ray.put
    monkeypatch.setattr(ray, "put", lambda value: stored.append(type(value)) or real_put(value))
    budget = cluster.stats().memory_budget
    for _ in range(2):
        partitions = [Witness([1, 9, 3]), lambda buffers: Witness([1, 16, 4 + len(buffers.a)])]
        job = cluster.submit(params, partitions * 2, circuit=circuit)
        assert verify(params.verifying_key, job.result(PATIENCE), [[9], [16]] * 2)
    assert (stored.count(Witness), len(stored)) == (8, 9)
    assert cluster.stats().memory_budget < budget
    del circuit
    eventually(lambda: gc.collect() >= 0 and cluster.stats().memory_budget >= budget)


def test_a_critical_job_waits_for_nobody_and_the_rest_go_by_priority(
    cluster, nodes, own_params, witnesses
):
    nodes.give(path := own_params, "second")
    cluster.preload(path)
    with nodes.frozen("second"):
        low = submit(cluster, path, witnesses, priority=Priority.LOW)
        eventually(lambda: on_devices(cluster) == 2 and cluster.stats().queues["ready"] == 1)
        high = submit(cluster, path, witnesses[:1], priority=Priority.HIGH)
        eventually(lambda: cluster.stats().queues["ready"] == 2)
        critical = cluster.submit(
            path, [filling(witnesses[0])], priority=Priority.CRITICAL, name="block"
        )
        eventually(lambda: "block" in serving(cluster)["second/cpu"].jobs)
        assert (on_devices(cluster), cluster.stats().queues["ready"]) == (3, 2)
    assert proves(critical, path, witnesses[0])
    assert proves(high, path, witnesses[0])
    assert proves(low, path, *witnesses)
    assert high.timings[0].kernels_ended < low.timings[-1].kernels_ended


def test_callables_do_not_run_ahead_and_cancelling_frees_everything(
    cluster, nodes, path, witnesses
):
    made, cancelled = [], cluster.stats().cancelled_jobs
    with nodes.frozen(*BOTH):
        job = cluster.submit(path, [filling(witnesses[0], made.append)] * 100)
        eventually(lambda: on_devices(cluster) == 4 and cluster.stats().queues["ready"] >= 2)
        eventually(lambda: not cluster.stats().queues["produce"])
        probe = submit(cluster, path, witnesses[:1], priority=Priority.CRITICAL)
        eventually(lambda: on_devices(cluster) == 5)  # so the scheduler has looked again
        assert 4 + 2 <= len(made) < 4 + 2 + PRODUCERS
        assert cluster.stats().queues["queued"] == 100 - len(made)
        assert [job.cancel(), probe.cancel()] == [True, True]
        eventually(lambda: cluster.stats().in_flight_bytes == 0)
    assert all(buffers.cancelled for buffers in made)
    assert cluster.stats().cancelled_jobs == cancelled + 2
    assert sum(spread(cluster, path, witnesses)) >= 8


def test_cancelling_stops_a_proof_on_its_node(cluster, nodes, tmp_path):
    circuit = _synthetic.Circuit(_synthetic.Shape(constraints=1 << 18, inputs=2, aux=100))
    circuit.write_params(path := tmp_path / "slow.params")
    nodes.give(path, "second")

    def users():
        cluster.evict(tmp_path / "none")  # every reply brings news
        return sum(each.users for each in open_copies(cluster, path))

    def prove_and_cancel():
        job = submit(cluster, path, [_synthetic.Witness(circuit)] * 2)
        eventually(lambda: users() == 2, PATIENCE)
        assert job.cancel()
        eventually(lambda: users() == 0, PATIENCE)

    assert sum(proofs_by_node(cluster, prove_and_cancel)) < 2


def test_errors_arrive_as_themselves_and_the_next_job_works(
    cluster, nodes, path, witnesses, tmp_path
):
    good, (circuit, params) = witnesses[0].assignment, square(nodes, tmp_path)
    wrong_c = good.c.copy()
    wrong_c[0, 0] ^= 1

    def broken(_):
        raise KeyError("mine")

    for partition, kind, cause in [
        (broken, KeyError, "mine"),
        (lambda _: 7, ArgumentError, "returned int, not an Assignment"),
        (changed(good, aux=good.aux[:-1]), AssignmentError, "aux"),
        (changed(good, c=wrong_c), VerificationError, "partition 1 failed verification"),
    ]:
        error = cluster.submit(path, [good, partition], name="bad").exception(PATIENCE)
        assert (type(error), cause in str(error)) == (kind, True)
        (note,) = error.__notes__
        assert note.startswith("In partition 1 of job 'bad'")
    error = cluster.submit(params, [Witness([1, 10, 3])], circuit=circuit).exception(PATIENCE)
    assert (type(error), "constraint 0" in str(error)) == (UnsatisfiedError, True)
    assert (error.constraint, error.values) == (0, (3, 3, 10))

    with pytest.raises(ArgumentError, match="from 1 to 4096"):
        cluster.submit(path, [])
    with pytest.raises(CircuitError, match="for another circuit"):
        cluster.submit(path, [Witness([1, 9, 3])], circuit=circuit)
    with pytest.raises(ParamsError, match=r"none\.params"):
        cluster.submit(tmp_path / "none.params", [good])
    assert sum(spread(cluster, path, witnesses)) >= 8


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_forked_child_is_refused(cluster, path, witnesses):
    if not (child := os.fork()):
        try:
            cluster.close()
            submit(cluster, path, witnesses)
        except ArgumentError as error:
            os._exit("child of a fork" not in str(error))
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert proves(submit(cluster, path, witnesses[:1]), path, witnesses[0])
