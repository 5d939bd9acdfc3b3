"""Work goes to the nodes that have the caller's parameters."""

import os

import pytest

from pysupraseal import ParamsError, VerificationError
from pysupraseal._system.file_version import SAMPLE_BYTES, SAMPLES
from support.cluster import PATIENCE
from support.engine import proves
from support.samples import flipped
from support.two_nodes import BOTH, open_copies, spread, submit
from support.waiting import eventually

# isort: split
from pysupraseal.cluster import _router


def test_only_a_node_with_the_same_digest_gets_the_work(cluster, nodes, own_params, witnesses):
    first, second = (nodes.folder(name) / own_params.name for name in BOTH)
    first.write_bytes(flipped(raw := own_params.read_bytes(), -1))
    for attempt in (
        lambda path: submit(cluster, path, witnesses).result(PATIENCE),
        cluster.preload,
    ):
        with pytest.raises(ParamsError, match="no node in service has") as caught:
            attempt(own_params)
        assert f"first: {first} has the digest" in str(caught.value)
        assert f"second: cannot read {second}" in str(caught.value)

    second.write_bytes(raw)
    assert spread(cluster, own_params, witnesses) == [0, 8]

    # The good file changes under its node, keeping its size and time, and the other is mended.
    times = second.stat().st_atime_ns, second.stat().st_mtime_ns
    second.write_bytes(flipped(raw, -1))
    os.utime(second, ns=times)
    first.write_bytes(raw)
    assert spread(cluster, own_params, witnesses) == [8, 0]


def test_damage_between_the_samples_gives_no_wrong_proof(cluster, nodes, own_params, witnesses):
    """Two good points change places, so that only a proof's verification can notice."""
    raw, padding = own_params.read_bytes(), bytes(4 * SAMPLES * SAMPLE_BYTES)
    swapped = raw[:-384] + raw[-192:] + raw[-384:-192]
    own_params.write_bytes(raw + padding)
    (nodes.folder("second") / own_params.name).write_bytes(swapped + padding)
    with pytest.raises(VerificationError, match="failed verification on every try"):
        submit(cluster, own_params, witnesses[:1]).result(PATIENCE)

    nodes.give(own_params, "first")
    cluster.preload(own_params)
    retries = cluster.stats().retries
    with nodes.frozen("first"):
        job = submit(cluster, own_params, witnesses[:2])
        eventually(lambda: cluster.stats().retries > retries)
    assert proves(job, own_params, *witnesses[:2])


def test_work_goes_where_its_parameters_are_loaded(
    cluster, nodes, own_params, witnesses, monkeypatch
):
    nodes.give(own_params, "second")
    told = []
    cluster.preload(own_params, progress=lambda *counts: told.append(counts))
    assert told[-1] == (own_params.stat().st_size,) * 2
    nodes.give(own_params, "first")
    monkeypatch.setattr(_router, "ASK_AGAIN_SECONDS", 0)
    assert [spread(cluster, own_params, [each]) for each in witnesses] == [[0, 1]] * 8
    assert min(spread(cluster, own_params, witnesses * 4)) > 0
    assert [cluster.evict(own_params), cluster.evict(own_params)] == [True, False]
    assert not open_copies(cluster, own_params)
