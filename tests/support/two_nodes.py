"""Gives work to a cluster of two nodes, and tells where it went."""

from pysupraseal import Circuit, setup
from support.cluster import serving
from support.engine import proves

BOTH = "first", "second"
PRODUCERS = 2


def submit(cluster, path, witnesses, **options):
    return cluster.submit(path, [each.assignment for each in witnesses], **options)


def proofs_by_node(cluster, work):
    before = serving(cluster)
    work()
    after = serving(cluster)
    return [after[f"{name}/cpu"].proofs - before[f"{name}/cpu"].proofs for name in BOTH]


def spread(cluster, path, witnesses):
    def prove():
        assert proves(submit(cluster, path, witnesses), path, *witnesses)

    return proofs_by_node(cluster, prove)


def on_devices(cluster):
    return cluster.stats().queues["start"]


def open_copies(cluster, path):
    return [each for each in cluster.stats().params if each.path == path]


def square(nodes, folder):
    circuit = Circuit.from_rows([({2: 1}, {2: 1}, {1: 1})], input_count=2, aux_count=1)
    params = setup(circuit, folder / f"{folder.name}-square.params", device="cpu")
    nodes.give(params.path, *BOTH)
    return circuit, params
