"""A real Ray cluster of two nodes, on the CPU. Each test leaves it as it found it."""

import pytest

from support.cluster import Nodes, await_devices
from support.two_nodes import BOTH, PRODUCERS
from support.waiting import eventually

# isort: split
from pysupraseal.cluster import Cluster


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    with Nodes(tmp_path_factory.mktemp("nodes")) as started:
        for name in BOTH:
            started.add(name)
        yield started


@pytest.fixture(scope="module")
def shared(nodes):
    cluster = Cluster(nodes.address, devices="cpu", producers=PRODUCERS)
    yield cluster
    cluster.close(cancel=True)


@pytest.fixture
def cluster(shared, nodes):
    if "second" not in nodes:
        await_devices(shared, "first/cpu")
        nodes.add("second")
    await_devices(shared, "first/cpu", "second/cpu")
    yield shared
    eventually(lambda: not any(shared.stats().queues.values()))
    assert shared.stats().in_flight_bytes == 0


@pytest.fixture
def path(cluster, nodes, own_params):
    """Parameters that both nodes have loaded."""
    nodes.give(own_params, *BOTH)
    cluster.preload(own_params)
    return own_params
