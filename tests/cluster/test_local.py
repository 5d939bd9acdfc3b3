"""A Cluster without an address, which starts a Ray of its own."""

import ipaddress
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from pysupraseal import ArgumentError, NoDeviceError, devices, setup, verify
from support.cluster import PATIENCE, psutil
from support.engine import filling, proves
from support.porep import Porep
from support.process import environment_without_gpu, python_without_gpu
from support.waiting import eventually

# isort: split
import ray

from pysupraseal.cluster import Cluster


def descendants(pid=None):
    return set(psutil.Process(pid).children(recursive=True))


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def is_loopback(host):
    address = ipaddress.ip_address(host)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


@pytest.fixture
def other_ray(monkeypatch):
    """A socket that the environment gives out as a Ray's."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setenv("RAY_ADDRESS", f"127.0.0.1:{listener.getsockname()[1]}")
        listener.setblocking(False)
        yield listener


@pytest.mark.filterwarnings("ignore::pysupraseal.NoCeremonyWarning")
def test_it_proves_within_loopback_and_leaves_nothing(
    device, params_path, witnesses, other_ray, monkeypatch
):
    monkeypatch.setattr(ray._private.services, "node_ip_address_from_perspective", pytest.fail)
    before, handler, made = descendants(), signal.getsignal(signal.SIGTERM), []
    chosen = "cpu" if device == "cpu" else "all"
    # Processes that Ray itself starts would die with this thread.
    (maker := threading.Thread(target=lambda: made.append(Cluster(devices=chosen)))).start()
    maker.join()
    with made[0] as cluster:
        job = cluster.submit(params_path, [witnesses[0].assignment, filling(witnesses[1])])
        assert proves(job, params_path, *witnesses[:2])
        porep = Porep(halvings=17 if device == "cpu" else 8)
        circuit, given = porep.circuit(), [porep.witness(seed) for seed in range(4)]
        params = setup(circuit, device=device)
        proof = cluster.submit(params, given, circuit=circuit).result(PATIENCE)
        assert verify(params.verifying_key, proof, list(map(circuit.public_inputs, given)))

        wanted = {f"127.0.0.1/{each.id}" for each in devices() if each.id.startswith(device)}
        eventually(lambda: {each.device for each in cluster.stats().devices} == wanted, PATIENCE)
        assert sum(each.proofs for each in cluster.stats().devices) == 6

        started = descendants() - before
        sockets = [each for one in {*started, psutil.Process()} for each in one.net_connections()]
        assert sum(each.status == psutil.CONN_LISTEN for each in sockets) >= 6
        ends = {end.ip for each in sockets for end in (each.laddr, each.raddr) if end}
        assert all(map(is_loopback, ends)), ends
        commands = " ".join(" ".join(process.cmdline()) for process in started)
        assert "gcs_server" in commands
        assert "dashboard.py" not in commands
        assert "DashboardHead" not in commands
        (node,) = ray.nodes()
        folder = Path(node["RayletSocketName"]).parents[1]
        assert folder.stat().st_mode & 0o077 == 0

        program = "from pysupraseal.cluster import Cluster; import sys; Cluster(sys.argv[1])"
        with monkeypatch.context() as patch:
            patch.setenv("RAY_AUTH_TOKEN", "another")
            stranger = python_without_gpu("-c", program, ray.get_runtime_context().gcs_address)
        assert "NoDeviceError: cannot join the Ray" in stranger.err
        assert "token" in stranger.err
    assert [each for each in started if not is_gone(each)] == []
    assert (ray.is_initialized(), folder.exists()) == (False, False)
    assert signal.getsignal(signal.SIGTERM) is handler
    assert cluster.stats().completed_jobs == 2
    with pytest.raises(BlockingIOError):
        other_ray.accept()


SHUT_DOWN_AND_KILLED = """
import signal, sys, ray
from pysupraseal import Error
from pysupraseal.cluster import Cluster
cluster = Cluster()
assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
job = cluster.submit(sys.argv[1], [lambda buffers: signal.pause()])
ray.shutdown()
print(repr(job.exception()), ray.is_initialized(), flush=True)
signal.pause()
"""


def test_jobs_fail_if_ray_is_shut_down_and_a_kill_leaves_no_process(params_path):
    settings = environment_without_gpu() | {"PYSUPRASEAL_BACKEND": "cpu"}
    command = [sys.executable, "-c", SHUT_DOWN_AND_KILLED, params_path]
    with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, text=True) as program:
        try:
            told, started = program.stdout.readline(), descendants(program.pid)
        finally:
            program.kill()
    assert told.startswith("DeviceError('the cluster has no device left")
    assert told.endswith("Ray was shut down)') False\n")
    assert len(started) >= 3
    eventually(lambda: all(map(is_gone, started)))


def test_bad_arguments_start_nothing():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        before, nobody = descendants(), f"127.0.0.1:{closed.getsockname()[1]}"
        for options, kind, cause in [
            ({"address": 6379}, ArgumentError, "address must be text"),
            ({"address": f"ray://{nobody}"}, ArgumentError, "give a host and a port"),
            ({"address": nobody}, NoDeviceError, f"no Ray answers at {nobody}"),
            ({"devices": [0]}, ArgumentError, 'give "all" or "cpu"'),
            ({"producers": 0}, ArgumentError, "producers is 0"),
            ({"idle_seconds": -1}, ArgumentError, "idle_seconds is -1"),
        ]:
            with pytest.raises(kind, match=cause):
                Cluster(**options)
    assert (descendants(), ray.is_initialized()) == (before, False)


def test_only_the_cluster_needs_ray():
    program = """
import sys, pysupraseal, pysupraseal.filecoin, pysupraseal._cli
assert "ray" not in sys.modules
sys.modules["ray"] = None
import pysupraseal.cluster
"""
    last_line = python_without_gpu("-c", program).err.splitlines()[-1]
    assert last_line.startswith("ModuleNotFoundError: a cluster runs on Ray")
    assert "extra [cluster]" in last_line
