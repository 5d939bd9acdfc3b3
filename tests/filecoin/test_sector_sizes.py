"""Sectors beyond 2 KiB, whose trees have other shapes and whose proofs have many partitions."""

import pytest

from pysupraseal import Engine, setup
from pysupraseal.filecoin import RequestError
from pysupraseal.filecoin._messages import as_request
from support.published import is_accepted
from support.sparse_sectors import sparse_message


@pytest.mark.parametrize(
    ("kind", "size", "partitions"),
    [
        ("porep", "8MiB", 1),
        ("porep", "512MiB", 1),
        ("porep", "32GiB", 10),
        ("porep", "64GiB", 10),
        ("snap-deals", "8MiB", 4),
        ("snap-deals", "512MiB", 16),
        ("snap-deals", "32GiB", 16),
        ("snap-deals", "64GiB", 16),
    ],
)
def test_a_request_has_the_networks_partitions(kind, size, partitions, tmp_path):
    message = sparse_message(kind, size)
    request = as_request(message, tmp_path)
    assert request.parameters.sector_size == message["sector_size"]
    assert request.partition_count == partitions


def test_partitions_out_of_order_are_refused(tmp_path):
    message = sparse_message("snap-deals", "8MiB")
    message["vanilla_proofs"][2:] = reversed(message["vanilla_proofs"][2:])
    with pytest.raises(RequestError, match="vanilla proof 2 does not verify"):
        as_request(message, tmp_path)


@pytest.mark.filterwarnings("ignore::pysupraseal.NoCeremonyWarning")
@pytest.mark.parametrize(
    ("kind", "size", "sectors", "partitions"),
    [
        ("window-post", "8MiB", 3, 2),
        ("window-post", "512MiB", 1, 1),
        ("winning-post", "32GiB", 1, 1),
        pytest.param("winning-post", "64GiB", 1, 1, marks=pytest.mark.large),
        pytest.param("porep", "512MiB", 1, 1, marks=pytest.mark.large),
    ],
)
def test_filecoin_accepts_the_proof(kind, size, sectors, partitions, best_device, tmp_path):
    messages = [sparse_message(kind, size, sectors=sectors, seed=seed) for seed in (1, 2)]
    request, other = (as_request(message, tmp_path) for message in messages)
    files = request.parameters
    setup(files.circuit(), files.params_path, device=best_device)
    with Engine(devices=best_device) as engine:
        proof = request.submit(engine).result()
    assert len(proof) == 192 * partitions
    assert request.verify(proof)
    assert not other.verify(proof)
    assert [is_accepted(message, proof, tmp_path) for message in messages] == [True, False]
