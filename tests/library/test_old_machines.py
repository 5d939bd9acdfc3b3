"""A driver or a card that this build cannot use gets advice."""

import re

import pytest

from pysupraseal._synthetic import Witness
from support.c_abi import NO_DEVICE
from support.old_driver import complaint_about_driver
from support.refusals import refused


def test_a_driver_older_than_every_build(tmp_path):
    complaint = complaint_about_driver(11080, tmp_path)
    assert re.search(r"serves CUDA 11\.8, and this is the CUDA 1[23] build\. Update", complaint)
    assert re.search(r"\+cu12\) needs 525 or later.*\+cu13\) 580 or later", complaint)


def test_a_cuda_12_driver_is_sent_to_the_cuda_12_build(tmp_path):
    if "this is the CUDA 12 build" in complaint_about_driver(11080, tmp_path):
        pytest.skip("this is that build")
    complaint = complaint_about_driver(12020, tmp_path)
    assert re.search(r"serves CUDA 12\.2.*Use the CUDA 12 build \(the \+cu12 wheel", complaint)


@pytest.mark.parametrize(
    ("capability", "advice"),
    [(61, r"6\.1\); the least that is supported is 7\.5"), (86, r"8\.6\); .* CUDA_ARCHS=86")],
)
def test_a_card_without_code_is_named(emulated, circuit, params_path, capability, advice):
    emulated.library.c.emulated_use_foreign_card(capability)
    try:
        with emulated.open(params_path) as srs:
            pattern = rf"no code for GPU 0 \(Emulated GPU 0, compute capability {advice}"
            refused(NO_DEVICE, pattern, emulated.prove, srs, Witness(circuit))
    finally:
        emulated.library.c.emulated_use_foreign_card(0)
