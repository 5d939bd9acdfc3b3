"""Partitions that travel, and become witnesses on the node that proves them."""

import os
import threading

import pytest

from pysupraseal import (
    ArgumentError,
    Circuit,
    Engine,
    InternalError,
    ParamsError,
    UnsatisfiedError,
    Witness,
    verify,
)
from support.cluster import PATIENCE, serving
from support.engine import filling, proves
from support.portable import Calling, Endless, Square
from support.two_nodes import BOTH, on_devices, square
from support.waiting import eventually

# isort: split
import ray

pytestmark = pytest.mark.filterwarnings("ignore::pysupraseal.NoCeremonyWarning")


@pytest.fixture
def notes(tmp_path):
    (folder := tmp_path / "notes").mkdir()
    return folder


def test_a_portable_partition_becomes_a_witness_on_its_node(
    cluster, nodes, tmp_path, notes, monkeypatch
):
    (circuit, params), stored, real_put = square(nodes, tmp_path), [], ray.put
    monkeypatch.setattr(ray, "put", lambda value: stored.append(type(value)) or real_put(value))
    cluster.preload(params)
    roots, before = range(2, 14), serving(cluster)
    with nodes.frozen(*BOTH):
        job = cluster.submit(params, [Square(root, notes) for root in roots], circuit=circuit)
        eventually(lambda: on_devices(cluster) > 4)  # more than the devices alone would get
    assert verify(params.verifying_key, job.result(PATIENCE), [[root**2] for root in roots])
    assert (set(stored), job.produce_seconds > 0) == ({Circuit, Square}, True)

    made = [note.name.split() for note in notes.iterdir()]
    assert sorted(int(root) for root, _, _ in made) == list(roots)
    for name in BOTH:
        (actor,), device = nodes.actors(name), f"{name}/cpu"
        makers = [int(pid) for _, node, pid in made if node == name]
        assert set(makers) == {actor.pid}
        assert len(makers) == serving(cluster)[device].proofs - before[device].proofs


def test_every_kind_of_partition_goes_in_one_job_as_on_an_engine(cluster, nodes, tmp_path, notes):
    circuit, params = square(nodes, tmp_path)
    partitions = [Square(2, notes), Witness([1, 9, 3]), lambda buffers: Square(4, notes)(buffers)]
    with Engine(devices="cpu") as engine:
        for executor, made_here in [(cluster, ["4"]), (engine, ["2", "4"])]:
            proof = executor.submit(params, partitions, circuit=circuit).result(PATIENCE)
            assert verify(params.verifying_key, proof, [[4], [9], [16]])
            assert sorted(each.name[0] for each in notes.glob(f"* {os.getpid()}")) == made_here


def test_a_portable_partition_fills_its_nodes_buffers(cluster, path, witnesses):
    job = cluster.submit(path, [Calling(filling(each)) for each in witnesses[:3]])
    assert proves(job, path, *witnesses[:3])


def test_cancelling_reaches_a_portable_partition(cluster, path, notes):
    job = cluster.submit(path, [Endless(notes)])
    eventually((notes / "begun").exists)
    assert job.cancel()
    eventually((notes / "stopped").exists)


def test_a_portable_partition_is_made_again_when_its_actor_dies(cluster, nodes, tmp_path, notes):
    circuit, params = square(nodes, tmp_path)
    (nodes.folder("first") / params.path.name).unlink()

    def die_once(buffers):
        made = Square(3, notes)(buffers)
        if len(list(notes.iterdir())) == 1:
            os._exit(1)
        return made

    proof = cluster.submit(params, [Calling(die_once)], circuit=circuit).result(PATIENCE)
    assert verify(params.verifying_key, proof, [[9]])
    assert [note.name.split()[1] for note in notes.iterdir()] == ["second"] * 2


def test_errors_of_portable_partitions_name_their_cause(cluster, nodes, tmp_path, notes):
    circuit, params = square(nodes, tmp_path)

    def raising(make_error):
        def call(_):
            raise make_error()

        return Calling(call)

    class Unreadable(Square):
        def __reduce__(self):
            return __import__, ("missing_on_the_node",)

    for partition, kind, cause in [
        (raising(lambda: KeyError("mine")), KeyError, "mine"),
        (raising(lambda: ParamsError("another file")), ParamsError, "another file"),
        (raising(lambda: SystemExit("bye")), SystemExit, "bye"),
        (raising(lambda: KeyError(threading.Lock())), InternalError, "which cannot travel"),
        (Calling(lambda _: 7), ArgumentError, "returned int, not a Witness"),
        (Calling(lambda _: Witness([1, 10, 3])), UnsatisfiedError, "constraint 0"),
        (Calling(threading.Lock()), ArgumentError, "cannot be pickled"),
        (Unreadable(3, notes), InternalError, "missing_on_the_node"),
    ]:
        job = cluster.submit(params, [Square(2, notes), partition], circuit=circuit, name="bad")
        error = job.exception(PATIENCE)
        assert (type(error), cause in str(error)) == (kind, True), repr(error)
        assert error.__notes__[-1].startswith("In partition 1 of job 'bad'")
    proof = cluster.submit(params, [Square(5, notes)], circuit=circuit).result(PATIENCE)
    assert verify(params.verifying_key, proof, [[25]])
