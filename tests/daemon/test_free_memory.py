"""What the status says of a device's memory."""

from dataclasses import replace

import pytest

from pysupraseal import devices
from pysupraseal._system.free_memory import free_memory

pytest.importorskip("pynvml")


def test_every_device_has_some(device):
    found = next(each for each in devices() if each.id.startswith(device))
    assert 0 < free_memory(found) <= found.memory_bytes


def test_a_gpu_that_the_driver_does_not_know_has_none():
    assert free_memory(replace(devices()[0], uuid="GPU-0")) == 0
