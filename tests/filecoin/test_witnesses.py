"""Our witnesses are those of the published circuits, byte for byte."""

import gc
from pathlib import Path

import psutil
import pytest

from pysupraseal.filecoin import Kind, _samples
from pysupraseal.filecoin._messages import as_request
from support.published import assert_is_the_published_witness
from support.sparse_sectors import sparse_message


@pytest.mark.parametrize(
    "sample",
    [
        *_samples.SAMPLES.values(),
        _samples.Sample(Kind.POREP, 0),
        _samples.Sample(Kind.WINDOW_POST, 5, 3),
    ],
    ids=lambda sample: f"{sample.kind}-{sample.registered_proof}-{sample.sector_count}",
)
def test_sealed_sectors(sample, tmp_path):
    request = as_request(message := _samples.seal(sample), tmp_path)
    for partition in range(request.partition_count):
        assert_is_the_published_witness(request, message, partition)


@pytest.mark.parametrize(
    ("kind", "size", "sectors", "seed"),
    [
        *((kind, "2KiB", 1, seed) for kind in Kind for seed in (1, 2, 3)),
        *((kind, size, 1, 4) for kind in Kind for size in ("8MiB", "512MiB")),
        ("window-post", "8MiB", 5, 5),
        *((kind, "64GiB", 1, 6) for kind in ("porep", "snap-deals", "winning-post")),
        ("winning-post", "32GiB", 1, 7),
    ],
)
def test_sparse_sectors(kind, size, sectors, seed, tmp_path):
    message = sparse_message(kind, size, sectors=sectors, seed=seed)
    request = as_request(message, tmp_path)
    assert_is_the_published_witness(request, message, (seed + 1) % request.partition_count)


def test_a_witness_holds_no_descriptor_and_is_unmapped_with_its_last_view(tmp_path):
    def mappings():
        return Path("/proc/self/maps").read_text().count("memfd:witness")

    request = as_request(sparse_message("window-post", "2KiB"), tmp_path)
    gc.collect()
    before = mappings(), psutil.Process().num_fds()
    views = [request.witness(0)._packed.other_values for _ in range(20)]
    assert (mappings() - 20, psutil.Process().num_fds()) == before
    assert all((view == views[0]).all() for view in views)
    views.clear()
    assert mappings() == before[0]
