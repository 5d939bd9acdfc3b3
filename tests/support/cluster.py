"""Real Ray nodes on loopback, each with a folder of parameters of its own."""

import os
import secrets
import shutil
import signal
from contextlib import contextmanager, suppress

import pytest

# Before Ray reads them: it must neither start by itself, nor write a token into the home folder.
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"
os.environ["RAY_AUTH_MODE"] = "token"
os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
pytest.importorskip("ray")

import psutil  # Ray has put its copy on the path

from pysupraseal.cluster._local_node import LocalNode
from support.waiting import eventually

PATIENCE = 300

_QUICK_TO_SEE_A_DEATH = {
    "RAY_health_check_initial_delay_ms": "10000",  # a busy machine is slow to start a node
    "RAY_health_check_period_ms": "1000",
}


class Nodes:
    """The first node that is added is the head."""

    def __init__(self, folder):
        self._folder, self._live, self.address = folder, {}, None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for name in reversed(list(self._live)):
            self.kill(name)

    def __contains__(self, name):
        return name in self._live

    def folder(self, name):
        (self._folder / name).mkdir(exist_ok=True)
        return self._folder / name

    def give(self, path, *names):
        for name in names:
            shutil.copy(path, self.folder(name))

    def add(self, name, settings=None, **options):
        own = {"PYSUPRASEAL_PARAMS_DIR": str(self.folder(name)), **(settings or {})}
        joining = {"gcs_address": self.address} if self.address else {}
        usual = {"node_name": name, "num_gpus": 0, "object_store_memory": 256 << 20}
        self._live[name] = LocalNode(_QUICK_TO_SEE_A_DEATH | own, **usual | joining | options)
        self.address = self._live[name].address

    def kill(self, name):
        """Every process of the node gets SIGKILL."""
        self._live.pop(name).close()

    def actors(self, name):
        found = []
        for process in psutil.Process(self._live[name].process.pid).children(recursive=True):
            with suppress(psutil.Error):
                if "".join(process.cmdline()).startswith("ray::Actor"):
                    found.append(process)
        return found

    @contextmanager
    def frozen(self, *names):
        """Partitions that are sent to these nodes stay there."""
        actors = [actor for name in names for actor in self.actors(name)]
        for actor in actors:
            actor.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            for actor in actors:
                with suppress(psutil.NoSuchProcess):
                    actor.send_signal(signal.SIGCONT)


def serving(cluster):
    return {each.device: each for each in cluster.stats().devices if not each.out_because}


def await_devices(cluster, *labels):
    eventually(lambda: serving(cluster).keys() == set(labels), PATIENCE)
