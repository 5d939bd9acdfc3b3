"""Takes memory of the current GPU, as another program might."""

from cuda.bindings import runtime


def leave_free(wanted, stack):
    """Until the ExitStack ends."""
    status, free, _ = runtime.cudaMemGetInfo()
    assert not status
    if free > wanted + (4 << 20):
        status, block = runtime.cudaMalloc(free - wanted)
        assert not status
        stack.callback(runtime.cudaFree, block)
