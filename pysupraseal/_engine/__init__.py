"""Many jobs at once, over the Prover.

`scheduler` decides what may happen next, and has no threads. `pipeline` does it, with a thread for
each step that is running. `engine` is the public face.
"""

from pysupraseal._engine.engine import Engine
from pysupraseal._engine.job import Buffers, Job, Priority
from pysupraseal._engine.stats import DeviceStats, EngineStats, ParamsStats

__all__ = ["Buffers", "DeviceStats", "Engine", "EngineStats", "Job", "ParamsStats", "Priority"]
