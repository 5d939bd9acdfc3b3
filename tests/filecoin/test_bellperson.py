"""With r and s fixed, equal proofs mean that our witness and rows are those of bellperson."""

import pytest

from pysupraseal import Prover
from support.filecoin import message, request_for
from support.published import published


@pytest.mark.parametrize(
    ("name", "partition"),
    [
        ("window-post-3-partitions", 1),
        ("winning-post", 0),
        pytest.param("porep", 0, marks=pytest.mark.large),
        pytest.param("snap-deals", 0, marks=pytest.mark.large),
    ],
)
def test_the_proof_is_the_one_that_bellperson_synthesizes(name, partition, folder_for, best_device):
    request = request_for(name, folder_for(name.removesuffix("-3-partitions")))
    files = request.parameters
    with Prover(files.params_path, circuit=files.circuit(), device=best_device) as prover:
        ours = prover.prove(request.witness(partition), r=1, s=2)
    theirs = published(message(name), "prove", partition, files.params_path)
    assert theirs.decode().strip() == bytes(ours).hex()
