"""The daemon's TOML file. It is only read: nothing listens where it says."""

from fuzz.harness import in_memory

from pysupraseal import ArgumentError
from pysupraseal._daemon.config import read_config

_EVERY_TABLE = b"""
daemon = { listen = "127.0.0.1:9820", status_listen = "[::1]:9821", max_jobs_per_kind = 4 }
tls = { certificate = "a.pem", private_key = "b.pem", client_ca = "c.pem" }
srs.param_cache = "params"
memory = { total_budget = "9.5GiB", safety_margin = 0, eviction_min_idle = "5m" }
gpus = { devices = [0, "cuda:1", "GPU-0a"], reserved = ["1"], vram_limit = 0x100 }
pipeline.max_parallel_synthesis = 2
logging.level = "warn"
"""


def seeds():
    return [_EVERY_TABLE, b'[daemon]\nlisten = "unix:///run/x.sock"\nunknown = 1.5\n']


def accepts(data):
    try:
        with in_memory(data) as path:
            read_config(path)
    except ArgumentError:
        return False
    return True
