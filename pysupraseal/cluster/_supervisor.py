"""The process that starts a LocalNode, and outlives all of it. Its argument is Ray's options.

It needs Ray's private classes, so it is imported by nothing: `ray.init` and `ray start` always
start the process that queries metadata servers, even with the dashboard and usage reports off.
"""

import ctypes
import json
import os
import signal
import sys
import tempfile
import threading
from contextlib import suppress
from typing import Any

from ray._private.authentication.authentication_token_setup import ensure_token_if_auth_enabled
from ray._private.node import Node
from ray._private.parameter import RayParams

_PR_SET_CHILD_SUBREAPER = 36


class _NodeWithoutReports(Node):
    def start_api_server(self, *_: object, **__: object) -> None:
        """That process is the dashboard and the reporter of usage."""


def _supervise() -> None:
    """Prints the address, and ends the node at SIGTERM or when its parent has gone."""
    if not hasattr(Node, "start_api_server"):
        sys.exit("this version of Ray cannot be kept from reporting: start it yourself")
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
    import psutil

    while descendants := psutil.Process().children(recursive=True):
        for process in descendants:
            with suppress(psutil.Error):
                process.kill()
        with suppress(ChildProcessError):
            os.wait()


if __name__ == "__main__":
    _supervise()
