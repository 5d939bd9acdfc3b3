import re
import warnings

import pytest

from pysupraseal import ArgumentError, NoDeviceError, Prover, devices
from support.process import python_without_gpu

WITHOUT_A_GPU = """
import json, sys, warnings
import pysupraseal
from pysupraseal._synthetic import Circuit, Shape, Witness

with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    provers = [pysupraseal.Prover(sys.argv[1]) for _ in range(2)]
    pool = pysupraseal.PinnedPool("1MiB")
try:
    pysupraseal.Prover(sys.argv[1], device="cuda")
except pysupraseal.NoDeviceError as error:
    refusal = str(error)
# Left open on purpose: the interpreter has to end cleanly all the same.
pending = provers[0].start(Witness(Circuit(Shape(200, 5, 190)), allocate=pool.scalars).assignment)
print(json.dumps({
    "listed": [device.id for device in pysupraseal.devices()],
    "chosen": [prover.device for prover in provers],
    "warnings": [[w.category.__name__, w.filename] for w in caught],
    "pinned": pool.pinned,
    "explained": bool(refusal),
}))
"""


def test_without_a_gpu_auto_warns_once_and_cuda_is_refused(params_path):
    outcome = python_without_gpu("-c", WITHOUT_A_GPU, params_path)
    assert outcome.json() == {
        "listed": ["cpu"],
        "chosen": ["cpu", "cpu"],
        "warnings": [["NoGpuWarning", "<string>"]],
        "pinned": False,
        "explained": True,
    }
    assert outcome.err == ""


def test_auto_follows_the_environment_silently(params_path, monkeypatch):
    monkeypatch.setenv("PYSUPRASEAL_BACKEND", "cpu")
    with warnings.catch_warnings(action="error"), Prover(params_path) as prover:
        assert prover.device == "cpu"
    monkeypatch.setenv("PYSUPRASEAL_BACKEND", "tpu")
    with pytest.raises(ArgumentError, match="PYSUPRASEAL_BACKEND"):
        Prover(params_path)


def test_auto_takes_a_gpu_where_there_is_one(params_path):
    with warnings.catch_warnings(action="ignore"), Prover(params_path) as prover:
        assert prover.device == ("cuda" if len(devices()) > 1 else "cpu")


def test_every_listed_device_is_described_and_proves(params_path, witness):
    *gpus, cpu = devices()
    assert (cpu.id, cpu.uuid, cpu.compute_capability) == ("cpu", None, None)
    for index, gpu in enumerate(gpus):
        assert gpu.id == f"cuda:{index}"
        assert re.fullmatch(r"GPU-[0-9a-f-]{36}", gpu.uuid)
        assert float(gpu.compute_capability) >= 5
    for found in (*gpus, cpu):
        assert all((found.name, found.memory_bytes, found.processors))
        with Prover(params_path, device=found.id) as prover:
            assert prover.device == found.id
            assert prover.prove(witness.assignment, r=1, s=2) == witness.proof(1, 2)


def test_a_gpu_past_the_last_is_refused(params_path):
    with pytest.raises(NoDeviceError):
        Prover(params_path, device=f"cuda:{len(devices()) - 1}")
