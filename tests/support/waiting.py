"""Waits for what another thread or process is bound to do."""

import time


def eventually(condition, patience_seconds=60):
    deadline = time.monotonic() + patience_seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
