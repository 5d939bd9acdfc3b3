"""With r and s fixed, equal proofs mean that our witness and rows are those of bellperson."""

import pytest

from pysupraseal import Prover
from support.filecoin import bellperson, request_for


@pytest.mark.parametrize(
    ("name", "partition"),
    [
        ("window-post-3-partitions", 1),
        ("winning-post", 0),
        pytest.param("porep", 0, marks=pytest.mark.large),
        pytest.param("snap-deals", 0, marks=pytest.mark.large),
    ],
)
def test_the_proof_is_the_one_that_bellperson_synthesizes(
    name, partition, folder_for, best_device, tmp_path
):
    request = request_for(name, folder_for(name.removesuffix("-3-partitions")))
    files = request.parameters
    with Prover(files.params_path, circuit=files.circuit(), device=best_device) as prover:
        ours = prover.prove(request.witness(partition), r=1, s=2)
    assert bellperson(request, partition, tmp_path, files.params_path).strip() == bytes(ours).hex()
