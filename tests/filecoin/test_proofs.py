"""From real vanilla proofs to Filecoin's verifiers, on a GPU where there is one."""

import pytest

from pysupraseal import Engine, Priority
from pysupraseal.filecoin._messages import as_request, parse_message
from pysupraseal.filecoin._samples import SAMPLES
from support.filecoin import request_for
from support.process import command

LARGE = pytest.mark.large


@pytest.mark.parametrize(
    ("name", "partitions", "priority"),
    [
        ("window-post", 1, Priority.HIGH),
        ("window-post-3-partitions", 3, Priority.HIGH),
        ("winning-post", 1, Priority.CRITICAL),
        pytest.param("porep-synthetic", 1, Priority.NORMAL, marks=LARGE),
        pytest.param("snap-deals", 1, Priority.NORMAL, marks=LARGE),
    ],
)
def test_filecoin_accepts_the_proof_for_its_request_alone(
    name, partitions, priority, folder_for, best_device
):
    folder = folder_for(SAMPLES[name].kind)
    request = as_request(parse_message((folder / f"{name}.json").read_bytes()), folder)
    with Engine(devices=best_device) as engine:
        job = request.submit(engine)
        proof = job.result()
    assert (len(proof), job.priority) == (192 * partitions, priority)
    assert request.verify(proof)
    assert not request_for(name, folder).verify(proof)  # whose sectors hold other data
    for wrong in (proof[:-1], proof + proof[:192], bytes(len(proof)), b""):
        assert not request.verify(wrong)
    if partitions > 1:
        assert not request.verify(proof[192:] + proof[:192])


@LARGE
def test_c2_proves_a_commit_phase_1_file(folder_for, best_device, tmp_path):
    folder, output = folder_for("porep"), tmp_path / "proof"
    options = "--params", folder, "--device", best_device, "-o", output, "--json"
    facts = command("c2", folder / "porep.c1.json", *options).json()
    print(facts["device"], facts["seconds"])
    assert facts["proof"] == output.read_bytes().hex()
    request = as_request(parse_message((folder / "porep.json").read_bytes()), folder)
    assert request.verify(output.read_bytes())


def test_a_later_partition_of_a_window_is_proved_alone(folder, best_device):
    sectors = parse_message((folder / "window-post-3-partitions.json").read_bytes())
    last = sectors | {"vanilla_proofs": sectors["vanilla_proofs"][4:], "partition_index": 2}
    request = as_request(last, folder)
    with Engine(devices=best_device) as engine:
        assert request.verify(request.submit(engine).result())
