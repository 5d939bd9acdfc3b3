"""The engine's jobs, over the GPUs of many machines. It needs the extra `cluster`, which is Ray.

Each node runs one Engine, in a Ray actor (`_actor`), which alone chooses devices. In the caller,
`_router` chooses a node for each partition, `_store` hands it to Ray, and `_fleet` follows the
nodes as they come and go. The caller's side runs on one event loop, so it needs no locks.
"""

from importlib.util import find_spec as _find_spec

if _find_spec("ray") is None:
    raise ModuleNotFoundError(
        "a cluster runs on Ray: install pysupraseal with its extra [cluster]", name="ray"
    )

from pysupraseal.cluster._cluster import Cluster

__all__ = ["Cluster"]
