"""A Ray node that is confined to loopback, in a process of its own.

`ray.init` cannot start one. Whatever its settings, it finds its address by aiming a socket at a
public one, and starts a process that asks the clouds' metadata servers where it is running. Its
processes also die with the thread that called it.
"""

import ctypes
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ray._private.authentication.authentication_token_setup import ensure_token_if_auth_enabled
from ray._private.node import Node
from ray._private.parameter import RayParams

from pysupraseal._closing import Closing
from pysupraseal.errors import InternalError, LibraryError

_SETTINGS = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, makes loopback the node's address
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
    "RAY_worker_niceness": "0",  # or witness makers would starve the threads that feed a GPU
}
_OF_OTHER_CLUSTERS = ("RAY_ADDRESS", "RAY_REDIS_ADDRESS", "PYSUPRASEAL_PARAMS_DIR")
_PR_SET_CHILD_SUBREAPER = 36


class LocalNode(Closing):
    """`options` are Ray's. With a `gcs_address` it joins that cluster, and otherwise heads one."""

    def __init__(self, settings: Mapping[str, str] = {}, **options: object) -> None:
        inherited = {key: text for key, text in os.environ.items() if key not in _OF_OTHER_CLUSTERS}
        search_path = {"PYTHONPATH": os.pathsep.join(sys.path)}
        program = f"from {__name__} import supervise; supervise()"
        with tempfile.TemporaryFile("w+", errors="replace") as complaints:
            # In its own session, since a terminal's Ctrl-C is for this process to act on.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", program, json.dumps(options)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=complaints,
                env=inherited | search_path | _SETTINGS | dict(settings),
                start_new_session=True,
            )
            try:
                assert self.process.stdout
                self.address = self.process.stdout.readline().decode().strip()
                if not self.address:
                    self.process.wait()
                    complaints.seek(0)
                    raise InternalError(f"Ray did not start: {complaints.read()[-2000:].strip()}")
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        """Returns once all its processes are gone."""
        with self.process:
            self.process.terminate()


class _NodeWithoutReports(Node):
    def start_api_server(self, *_: object, **__: object) -> None:
        """That process is the dashboard and the reporter of usage."""


def supervise() -> None:
    """Prints the address, and ends the node at SIGTERM or when its parent has gone."""
    if not hasattr(Node, "start_api_server"):
        raise LibraryError("this version of Ray cannot be kept from reporting: start it yourself")
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGTERM, _leave)
    threading.Thread(target=_watch_parent, daemon=True).start()
    with tempfile.TemporaryDirectory(prefix="pysupraseal-") as folder:
        try:
            # Ray's processes must not hold the pipe that the parent reads.
            with os.fdopen(os.dup(1), "w") as parent:
                os.dup2(2, 1)
                # Ray opens its folder to everyone, so that lies within a private one.
                node = _start(f"{folder}/ray", json.loads(sys.argv[1]))
                print(node.gcs_address, file=parent)
            signal.pause()
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            _kill_descendants()


def _start(folder: str, options: dict[str, Any]) -> Node:
    ensure_token_if_auth_enabled(create_token_if_missing=True)
    parameters = RayParams(
        node_ip_address="127.0.0.1",
        resources={"TPU": 0},  # a TPU's details would come from a metadata server
        temp_dir=folder,
        # Ray's own names for these are too long for a socket under most values of TMPDIR.
        plasma_store_socket_name=f"{folder}/store",
        raylet_socket_name=f"{folder}/raylet",
        include_dashboard=False,
        include_log_monitor=False,  # type: ignore[arg-type]
        no_monitor=True,
        **options,
    )
    is_head = "gcs_address" not in options
    return _NodeWithoutReports(parameters, head=is_head, shutdown_at_exit=False)


def _leave(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit()


def _watch_parent() -> None:
    os.read(0, 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)


def _kill_descendants() -> None:
    """Orphans become this process's children, so it sees them all."""
    import psutil  # type: ignore[import-untyped]  # Ray has put its copy on the path

    while descendants := psutil.Process().children(recursive=True):
        for process in descendants:
            with suppress(psutil.Error):
                process.kill()
        with suppress(ChildProcessError):
            os.wait()
