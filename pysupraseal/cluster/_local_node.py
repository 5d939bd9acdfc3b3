"""A Ray node that is confined to loopback, in a process of its own.

`ray.init` cannot start one. Whatever its settings, it finds its address by aiming a socket at a
public one, and starts a process that asks the clouds' metadata servers where it is running. Its
processes also die with the thread that called it.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping

from pysupraseal._system.closing import Closing
from pysupraseal.errors import InternalError

_SETTINGS = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, makes loopback the node's address
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
    "RAY_worker_niceness": "0",  # or witness makers would starve the threads that feed a GPU
}
_OF_OTHER_CLUSTERS = ("RAY_ADDRESS", "RAY_REDIS_ADDRESS", "PYSUPRASEAL_PARAMS_DIR")


class LocalNode(Closing):
    """`options` are Ray's. With a `gcs_address` it joins that cluster, and otherwise heads one."""

    def __init__(self, settings: Mapping[str, str] = {}, **options: object) -> None:
        inherited = {key: text for key, text in os.environ.items() if key not in _OF_OTHER_CLUSTERS}
        search_path = {"PYTHONPATH": os.pathsep.join(sys.path)}
        with tempfile.TemporaryFile("w+", errors="replace") as complaints:
            # In its own session, since a terminal's Ctrl-C is for this process to act on.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}._supervisor", json.dumps(options)],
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
