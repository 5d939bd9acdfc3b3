import mmap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from cuda.bindings import runtime

from pysupraseal import ArgumentError, ClosedError, OutOfMemoryError, PinnedPool
from pysupraseal._synthetic import Witness


@pytest.fixture
def pool(device):
    with PinnedPool(1000 * 32, device=device) as made:
        yield made


def test_arrays_are_aligned_and_pinned_for_a_gpu(pool, device):
    array = pool.scalars(100)
    assert (array.shape, array.dtype, array.flags.writeable) == ((100, 4), np.uint64, True)
    assert pool.pinned == (device == "cuda")
    if pool.pinned:
        status, attributes = runtime.cudaPointerGetAttributes(array.ctypes.data)
        assert (status, attributes.type) == (0, runtime.cudaMemoryType.cudaMemoryTypeHost)
    assert array.ctypes.data % (32 if pool.pinned else mmap.PAGESIZE) == 0


def test_memory_is_reused_once_its_last_view_is_gone(pool):
    array = pool.scalars(100)
    address, view = array.ctypes.data, memoryview(array[50:])
    del array
    assert (pool.used_bytes, pool.idle_bytes) == (3200, 0)
    del view
    assert (pool.used_bytes, pool.idle_bytes) == (0, 3200)
    assert pool.scalars(10).ctypes.data != address
    assert pool.scalars(99).ctypes.data == address


def test_the_limit_evicts_idle_memory_and_then_refuses(pool):
    pool.scalars(600)
    held = pool.scalars(700)
    assert (pool.used_bytes, pool.idle_bytes) == (held.nbytes, 0)
    with pytest.raises(
        OutOfMemoryError, match="9632 bytes are wanted, and 22400 of the pool's 32000"
    ):
        pool.scalars(301)
    assert len(pool.scalars(300)) == 300


def test_arrays_outlive_their_pool(pool):
    array = pool.scalars(100)
    pool.scalars(200)
    pool.close()
    array[:] = 7
    assert (array.sum(), pool.idle_bytes) == (2800, 0)
    with pytest.raises(ClosedError):
        pool.scalars(1)


def test_counts_are_checked(pool):
    assert pool.scalars(0).shape == (0, 4)
    for count in (-1, 1.5, "3"):
        with pytest.raises(ArgumentError, match="count is"):
            pool.scalars(count)


def test_threads_never_get_the_same_memory(pool):
    def keeps_its_value(value):
        array = pool.scalars(200)
        array[:] = value
        return all((array == value).all() for _ in range(20))

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(keeps_its_value, range(100)))
    assert pool.used_bytes == 0


def test_a_b_and_c_return_to_the_pool_when_start_returns(pool, prover, circuit):
    witness = Witness(circuit, allocate=pool.scalars)
    expected, pending = witness.proof(1, 2), prover.start(witness.assignment, r=1, s=2)
    del witness
    assert (pool.used_bytes, pool.idle_bytes) == (0, 3 * 201 * 32)
    assert pending.finish() == expected
