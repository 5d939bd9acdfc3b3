"""The calls to cuda-python, against a stand-in, so that machines without a GPU test them too."""

import ctypes
import os

import pytest
from cuda.bindings import runtime

from pysupraseal import DeviceError, OutOfMemoryError
from pysupraseal._system import pinned

Status = runtime.cudaError_t


class StandIn:
    """One GPU besides the caller's, and 100 bytes of memory to pin."""

    def __init__(self):
        self.context, self.live = "the caller's", {}

    def __getattr__(self, name):
        calls = {
            "cuCtxGetCurrent": lambda: (0, self.context),
            "cuCtxSetCurrent": self.set_context,
            "cudaSetDevice": lambda gpu: (
                self.set_context(gpu) if gpu == 1 else (Status.cudaErrorInvalidDevice,)
            ),
            "cudaHostAlloc": self.allocate,
            "cudaFreeHost": self.free,
        }
        return calls[name] if name in calls else getattr(runtime, name)

    def set_context(self, context):
        self.context = context
        return (Status.cudaSuccess,)

    def allocate(self, size, flags):
        assert (self.context, flags) == (1, runtime.cudaHostAllocPortable)
        if size > 100:
            return Status.cudaErrorMemoryAllocation, None
        buffer = ctypes.create_string_buffer(size)
        self.live[ctypes.addressof(buffer)] = buffer
        return Status.cudaSuccess, ctypes.addressof(buffer)

    def free(self, address):
        assert self.context == 1
        del self.live[address]
        return (Status.cudaSuccess,)


@pytest.fixture
def stand_in(monkeypatch):
    made = StandIn()
    monkeypatch.setattr(pinned, "_bindings", lambda: (made, made))
    return made


def test_memory_is_freed_with_its_last_view_and_the_context_is_kept(stand_in):
    view = pinned.allocate(8, gpu=1)[4:]
    view[:] = 1
    assert [buffer.raw for buffer in stand_in.live.values()] == [b"\0\0\0\0\1\1\1\1"]
    del view
    assert (stand_in.live, stand_in.context) == ({}, "the caller's")


def test_a_forked_child_leaves_its_parents_memory_alone(stand_in, monkeypatch):
    array = pinned.allocate(8, gpu=1)
    monkeypatch.setattr(os, "getpid", os.getppid)
    del array
    assert len(stand_in.live) == 1


def test_failures_name_their_cause(stand_in):
    with pytest.raises(OutOfMemoryError, match=r"101 bytes.*cudaErrorMemoryAllocation"):
        pinned.allocate(101, gpu=1)
    with pytest.raises(DeviceError, match=r"cuda:2.*cudaErrorInvalidDevice"):
        pinned.allocate(8, gpu=2)
    assert stand_in.context == "the caller's"
