import signal
import subprocess
import sys
import time

import pytest

from pysupraseal._synthetic import Witness
from support.process import command, environment_without_gpu

SMALL = ["bench", "--shrink", 19, "--runs", 1, "--partitions", 2]


def test_every_way_of_proving_is_timed_and_the_file_is_removed(device, tmp_path):
    facts = command(*SMALL, "--device", device, "--dir", tmp_path, "--json").json()
    pinned = device == "cuda"
    assert (facts["log_domain"], facts["exact_proofs"]) == (8, 6 + pinned)
    assert (facts["pinned_s"] is not None) == pinned
    assert (
        min(facts[f"{name}_s"] for name in ("open", "cold", "pageable", "batch", "pipelined")) > 0
    )
    assert set(facts["stages_s"]) == {"wait", "upload", "ntt", "h_msm", "witness_msm", "finish"}
    assert not list(tmp_path.iterdir())


def test_figures_are_printed_for_exact_proofs_only(tmp_path, monkeypatch):
    arguments, exact = [*SMALL, "--device", "cpu", "--dir", tmp_path], Witness.proof
    assert "all 6 are exact" in command(*arguments).out
    monkeypatch.setattr(Witness, "proof", lambda witness, r, s: exact(witness, r + 1, s))
    assert "wrong proof" in command(*arguments).refusal()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--shape", "big"], "one of porep, snap"),
        (["--shrink", 10**30], "halved 20 times at most"),
        (["--dir", __file__], "not a folder"),
    ],
)
def test_bad_options_are_refused(arguments, cause):
    assert cause in command("bench", *arguments).refusal()


def test_a_terminated_run_removes_its_file(tmp_path):
    options = ["--shrink=15", "--runs=1000", "--device=cpu", f"--dir={tmp_path}"]
    arguments = [sys.executable, "-m", "pysupraseal", "bench", *options]
    with subprocess.Popen(arguments, env=environment_without_gpu()) as process:
        while process.poll() is None and not list(tmp_path.glob("*/*.params")):
            time.sleep(0.02)
        process.terminate()
    assert process.returncode == 128 + signal.SIGTERM
    assert not list(tmp_path.iterdir())
