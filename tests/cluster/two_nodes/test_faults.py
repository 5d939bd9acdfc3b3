"""Nodes, actors and devices that fail."""

import pytest

from pysupraseal import (
    ArgumentError,
    ClosedError,
    DeviceError,
    NoDeviceError,
    OutOfMemoryError,
    VerificationError,
    library_path,
)
from support.cluster import PATIENCE, await_devices, serving
from support.engine import proves
from support.two_nodes import BOTH, on_devices, open_copies, spread, submit
from support.waiting import eventually

# isort: split
import ray

from pysupraseal.cluster import Cluster, _node


def test_a_node_dies_in_mid_job_and_one_that_joins_later_is_used(cluster, nodes, path, witnesses):
    cluster.preload(path, keep=True)
    retries, (on_both,) = cluster.stats().retries, open_copies(cluster, path)
    with nodes.frozen("second"):
        with nodes.frozen("first"):
            job = submit(cluster, path, witnesses)
            eventually(lambda: on_devices(cluster) == 4)
        eventually(lambda: job.progress == (6, 8), PATIENCE)
        nodes.kill("second")
    assert proves(job, path, *witnesses)
    assert cluster.stats().retries == retries + 2
    eventually(lambda: "its node has left" in [d.out_because for d in cluster.stats().devices])
    assert open_copies(cluster, path)[0].host_bytes == on_both.host_bytes // 2

    nodes.add("second")
    await_devices(cluster, "first/cpu", "second/cpu")
    eventually(lambda: open_copies(cluster, path)[0].host_bytes == on_both.host_bytes)
    assert min(spread(cluster, path, witnesses * 2)) > 0
    assert (len(cluster.stats().devices), cluster.evict(path)) == (2, True)


def test_the_only_actor_with_the_file_is_replaced_when_it_hangs_or_dies(
    cluster, nodes, own_params, witnesses, monkeypatch
):
    nodes.give(own_params, "second")
    cluster.preload(own_params)
    monkeypatch.setattr(_node, "ANSWER_SECONDS", 2)
    with nodes.frozen("second"):
        job = submit(cluster, own_params, witnesses[:3])
        eventually(lambda: "second/cpu" not in serving(cluster), PATIENCE)
        monkeypatch.undo()
        job.result(PATIENCE)
    assert proves(job, own_params, *witnesses[:3])

    with nodes.frozen("second"):
        job = submit(cluster, own_params, witnesses[:3])
        eventually(lambda: on_devices(cluster) == 2)
        for actor in nodes.actors("second"):
            actor.kill()
    job.result(PATIENCE)
    assert proves(job, own_params, *witnesses[:3])


def test_a_proof_in_the_wrong_place_is_never_returned(cluster, path, witnesses, monkeypatch):
    first, second, other = (each.assignment for each in witnesses[:3])
    real_put = ray.put
    monkeypatch.setattr(ray, "put", lambda value: real_put(other if value is second else value))
    with pytest.raises(VerificationError, match="a node returned for partition 1"):
        cluster.submit(path, [first, second]).result(PATIENCE)


def failing(monkeypatch, names, kind):
    """Every proof that is sent to these nodes ends with that error."""
    real_call = _node.Node.call

    async def call(node, method, *arguments):
        if method == "prove" and node.name in names:
            raise kind("an injected fault")
        return await real_call(node, method, *arguments)

    monkeypatch.setattr(_node.Node, "call", call)


def test_a_fault_of_every_device_ends_the_job(cluster, path, witnesses, monkeypatch):
    for kind, cause in [(OutOfMemoryError, "an injected"), (_node.LostError, "3 nodes failed")]:
        with monkeypatch.context() as patch:
            failing(patch, BOTH, kind)
            error = submit(cluster, path, witnesses[:1]).exception(PATIENCE)
        assert str(error).startswith(cause)
        assert type(error) in (OutOfMemoryError, DeviceError)


@pytest.mark.parametrize("kind", [OutOfMemoryError, DeviceError, VerificationError])
def test_a_fault_of_one_device_moves_its_work(cluster, nodes, path, witnesses, monkeypatch, kind):
    failing(monkeypatch, ["second"], kind)
    retries = cluster.stats().retries
    with nodes.frozen("first"):
        job = submit(cluster, path, witnesses[:4])
        eventually(lambda: cluster.stats().retries > retries)
    assert proves(job, path, *witnesses[:4])
    if kind is VerificationError:
        assert proves(submit(cluster, path, witnesses), path, *witnesses)
        reasons = {each.device: each.out_because for each in cluster.stats().devices}
        assert "in a row did not verify" in str(reasons["second/cpu"])
        nodes.actors("second")[0].kill()  # its successor starts afresh


def test_gpus_share_their_nodes_engine_and_with_none_left_jobs_fail(
    cluster, nodes, own_params, witnesses
):
    with pytest.raises(NoDeviceError, match="no node of the cluster has a GPU"):
        Cluster()
    with pytest.raises(ArgumentError, match=f"connected to the Ray at {nodes.address}"):
        Cluster("local")
    nodes.kill("second")
    await_devices(cluster, "first/cpu")
    emulated = {
        "PYSUPRASEAL_LIBRARY": str(library_path().with_name("libemulated.so")),
        "CUDA_VISIBLE_DEVICES": "0,1",
    }
    nodes.add("emulated", emulated, num_gpus=2, memory=8 << 30)
    nodes.give(own_params, "emulated")
    with Cluster() as on_gpus:
        await_devices(on_gpus, "emulated/cuda:0", "emulated/cuda:1")
        eventually(lambda: len(nodes.actors("emulated")) == 2)  # one for each Cluster
        assert [each.stats.memory_budget for each in on_gpus._fleet.nodes] == [7 << 30]
        on_gpus.preload(own_params)
        assert proves(submit(on_gpus, own_params, witnesses), own_params, *witnesses)
        assert min(each.proofs for each in on_gpus.stats().devices) > 0

        with nodes.frozen("emulated"):
            job = submit(on_gpus, own_params, witnesses)
            eventually(lambda: on_devices(on_gpus) == 4)
            nodes.kill("emulated")
        for doomed in (job, submit(on_gpus, own_params, witnesses)):
            with pytest.raises(DeviceError, match=r"no device left \(emulated/cuda:"):
                doomed.result(PATIENCE)
    with pytest.raises(ClosedError, match="the cluster is closed"):
        submit(on_gpus, own_params, witnesses)
    assert ray.is_initialized()
