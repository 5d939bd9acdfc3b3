"""What a profiler sees."""

import subprocess
import sys
from pathlib import Path

import pytest

from pysupraseal import library_path
from support.process import python_without_gpu

ROOT = Path(__file__).parents[2]


def test_each_stage_is_an_nvtx_range(monkeypatch, tmp_path):
    finder = [sys.executable, ROOT / "cuda/toolkit.py", library_path().with_name("toolkit")]
    headers = Path(subprocess.check_output(finder, text=True).strip(), "include")
    if not (headers / "nvtx3").exists():
        pytest.skip("the toolkit has no NVTX headers")
    source, listener = ROOT / "tests/native/nvtx_listener.c", tmp_path / "listener.so"
    subprocess.check_call(["cc", "-shared", "-fPIC", "-isystem", headers, source, "-o", listener])
    monkeypatch.setenv("NVTX_INJECTION64_PATH", str(listener))
    lines = python_without_gpu("-m", "pysupraseal", "demo", "--device", "cpu").out.splitlines()
    stages = {"load bases", "upload", "evaluate", "h", "sum over h", "sum over the witness"}
    assert {*stages, "finish"} <= set(lines)
