"""A driver or a card that this build cannot use gets advice."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from pysupraseal import NoDeviceError, NoGpuWarning, Prover, devices
from pysupraseal._synthetic import Circuit, Witness
from support.apart import emulated_controls, run_on_emulated_gpus
from support.c_abi import NO_DEVICE, expected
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
    def prove():
        with emulated.open(params_path) as srs:
            emulated.prove(srs, Witness(circuit))

    emulated.library.c.emulated_set_capability(0, capability)
    pattern = rf"no code for GPU 0 \(Emulated GPU 0, compute capability {advice}"
    refused(NO_DEVICE, pattern, prove)


def test_the_drop_in_skips_an_old_card(emulated, circuit, params_path, monkeypatch):
    monkeypatch.setenv("PYSUPRASEAL_BACKEND", "cuda")
    library, batch = emulated.library, [Witness(circuit, seed) for seed in range(3)]
    library.c.emulated_set_capability(0, 61)
    with library.create(params_path) as srs:
        library.wait_for_load(srs)
        assert library.prove(srs, *batch, gpu=-1) == expected(*batch)
        assert library.c.emulated_used_bytes(0) == 0
        library.c.emulated_set_capability(1, 70)
        refused(NO_DEVICE, "no code for GPU 0", library.prove, srs, *batch, gpu=-1)


def with_old_cards(params_path, shape):
    controls, witness = emulated_controls(), Witness(Circuit(shape))
    controls.emulated_set_capability(0, 61)
    with pytest.warns(NoGpuWarning, match=r"skipping a GPU: .*GPU 0.* 6\.1"):
        prover = Prover(params_path)
    with prover:
        proofs = prover.prove_batch([witness.assignment] * 2)
    assert [proof.timings.device for proof in proofs] == [1, 1]
    assert controls.emulated_contexts() == 0b10
    with pytest.raises(NoDeviceError, match=r"6\.1"):
        Prover(params_path, device="cuda:0")

    controls.emulated_set_capability(1, 70)
    with pytest.warns(NoGpuWarning, match=r"taking the CPU.* 6\.1"):
        assert Prover(params_path).device == "cpu"
    assert [device.compute_capability for device in devices()] == ["6.1", "7.0", None]


def test_the_package_skips_an_old_card_with_a_warning(params_path, circuit):
    run_on_emulated_gpus(with_old_cards, params_path, circuit.shape, PYSUPRASEAL_BACKEND=None)


@pytest.mark.parametrize(("cards", "archs"), [("9.0 6.1 12.0 7.5 9.0", "75 90 120"), ("6.1", "75")])
def test_the_build_skips_an_old_card_with_a_warning(cards, archs, tmp_path):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\nprintf '%s\\n' {cards}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    record = tmp_path / "objects/archs.txt"
    done = subprocess.run(
        ["make", "-C", Path(__file__).parents[2], f"BUILD={tmp_path}", record],
        env={"PATH": f"{tmp_path}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert record.read_text() == f"{archs}\n"
    assert done.stderr.count("skipping a GPU of compute capability 6.1") == 1
