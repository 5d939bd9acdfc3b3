"""A real Ray cluster of two nodes, on the CPU. Each test leaves it as it found it."""

import asyncio
import gc
import os
import threading

import pytest

from pysupraseal import (
    ArgumentError,
    AssignmentError,
    Circuit,
    CircuitError,
    ClosedError,
    DeviceError,
    Engine,
    InternalError,
    Job,
    NoDeviceError,
    OutOfMemoryError,
    ParamsError,
    Priority,
    UnsatisfiedError,
    VerificationError,
    Witness,
    _synthetic,
    library_path,
    setup,
    verify,
)
from pysupraseal._system.file_version import SAMPLE_BYTES, SAMPLES
from support.cluster import PATIENCE, Nodes, await_devices, serving
from support.engine import filling, proves
from support.portable import Calling, Endless, Square
from support.samples import changed, flipped
from support.waiting import eventually

# isort: split
import ray

from pysupraseal.cluster import Cluster, _node, _router

pytestmark = pytest.mark.filterwarnings("ignore::pysupraseal.NoCeremonyWarning")

BOTH = "first", "second"
PRODUCERS = 2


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
