"""This process's memory, as the kernel counts it."""

import re
from pathlib import Path


def _status_bytes(key):
    return int(re.search(rf"{key}:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]) << 10


def resident_bytes():
    return _status_bytes("VmRSS")


def peak_resident_bytes():
    return _status_bytes("VmHWM")
