import shutil

import pytest
from py_arkworks_bls12381 import G1Point, G2Point

from pysupraseal import Prover
from pysupraseal._cli import selftest
from pysupraseal._synthetic import Circuit, Shape
from support.own_files import write_config
from support.process import command, python_without_gpu
from support.samples import flipped


def test_good_files_pass(params_path, device, tmp_path, monkeypatch):
    shutil.copy(params_path, tmp_path)
    Circuit(Shape(constraints=1, inputs=1, aux=0)).write_params(tmp_path / "least.params")
    monkeypatch.setenv("FIL_PROOFS_PARAMETER_CACHE", str(tmp_path))
    facts = command("selftest", "--device", device, "--rounds", 2, "--json").json()
    names = [None, str(tmp_path / "least.params"), str(tmp_path / "small.params")]
    assert facts["passed"]
    assert [check["path"] for check in facts["checks"][:3]] == names
    assert facts["checks"][2]["seconds"]["slowest_proof"] > 0


def test_a_bad_file_fails_and_the_others_are_still_checked(params_path, device, tmp_path):
    path = tmp_path / "bad\x1b.params"
    path.write_bytes(flipped(params_path.read_bytes(), 5000))
    outcome = command("selftest", path, params_path, "--device", device)
    _, small, bad, good, *_, verdict = outcome.out.splitlines()
    assert (outcome.code, verdict) == (1, "FAILED")
    assert [line.split()[0] for line in (small, bad, good)] == ["ok", "FAILED", "ok"]
    assert "is not on the curve" in bad
    assert "\x1b" not in outcome.out


@pytest.mark.parametrize("call", [1, 2, 3])
@pytest.mark.parametrize(("name", "error"), [("a", G1Point()), ("b", G2Point()), ("c", G1Point())])
def test_a_wrong_point_of_any_proof_is_noticed(params_path, monkeypatch, call, name, error):
    prove, calls = Prover.prove, iter(range(4))

    def prove_wrongly(*arguments, **options):
        proof = prove(*arguments, **options)
        if next(calls) == call:
            setattr(proof, f"_{name}", getattr(proof, f"_{name}") + error)
        return proof

    monkeypatch.setattr(Prover, "prove", prove_wrongly)
    checks = command("selftest", params_path, "--device", "cpu", "--json").json(code=1)["checks"]
    assert checks[1]["error"].endswith(f"is wrong in {name.upper()}")


@pytest.mark.parametrize("options", [[], ["--device", "auto"]])
def test_a_machine_without_a_gpu_does_not_pass(params_path, options):
    outcome = python_without_gpu("-m", "pysupraseal", "selftest", params_path, *options)
    assert "no GPU" in outcome.refusal()


def test_having_nothing_to_check_is_an_error(tmp_path):
    assert "holds no .params" in command("selftest", tmp_path, "--device", "cpu").refusal()
    assert "does not exist" in command("selftest", tmp_path / "x", "--device", "cpu").refusal()


def test_too_little_memory_fails_before_loading(params_path, monkeypatch):
    monkeypatch.setattr(selftest, "available_memory", lambda: 1000)
    outcome = command("selftest", params_path, "--device", "cpu")
    assert outcome.code == 1
    assert "of host memory" in outcome.out


def test_the_daemons_file_gives_the_folder_the_devices_and_the_limit(params_path, tmp_path):
    config = write_config(tmp_path, params_path.parent)
    checks = command("selftest", "-c", config, "--json").json()["checks"]
    assert (checks[1]["path"], checks[1]["device"]) == (str(params_path), "cpu")
    config = write_config(tmp_path, params_path.parent, "gpus.vram_limit = 1000")
    assert "the VRAM limit is 1000" in command("selftest", "-c", config).out
    assert command("selftest", "-c", config, "--vram-limit", "1GiB").code == 0
