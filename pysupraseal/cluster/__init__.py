"""The engine's jobs, over the GPUs of many machines. It needs the extra `cluster`, which is Ray.

Ray places, watches and feeds one actor for each GPU, and `_actor` wraps an Engine. On the caller's
side, `_scheduler` decides what may be sent next, `_dispatcher` sends it, and `_fleet` keeps the
actors in step with the nodes. Those three share one event loop, so they need no locks.
"""

from importlib.util import find_spec as _find_spec

if _find_spec("ray") is None:
    raise ModuleNotFoundError(
        "a cluster runs on Ray: install pysupraseal with its extra [cluster]", name="ray"
    )

from pysupraseal.cluster._cluster import Cluster

__all__ = ["Cluster"]
