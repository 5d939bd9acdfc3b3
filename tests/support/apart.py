"""Runs a function of a test module in a new interpreter, for what a process can do only once."""

import os
import pickle
import subprocess
import sys
import warnings
from pathlib import Path

from pysupraseal import library_path
from pysupraseal._system import pinned
from support.probe import TARGETS
from support.process import environment_without_gpu

_CALL = """
import pickle, runpy, sys
runpy.run_path(sys.argv[1])[sys.argv[2]](*pickle.load(sys.stdin.buffer))
"""


def run_apart(function, *arguments, **variables):
    """It must end well and print no error. A variable of None is unset. Returns what it printed."""
    folders = environment_without_gpu()["PYTHONPATH"], str(Path(__file__).parents[1])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(folders)} | variables
    done = subprocess.run(
        [sys.executable, "-c", _CALL, function.__code__.co_filename, function.__name__],
        input=pickle.dumps(arguments),
        env={name: value for name, value in environment.items() if value is not None},
        capture_output=True,
        timeout=600,
    )
    assert (done.returncode, done.stderr) == (0, b""), done.stderr.decode()
    return done.stdout.decode()


def run_on_emulated_gpus(function, *arguments, **variables):
    """The package itself then has the two emulated GPUs. The function calls `emulated_controls`."""
    library = str(library_path().with_name(TARGETS["emulated"].file))
    chosen = {"PYSUPRASEAL_LIBRARY": library, "CUDA_VISIBLE_DEVICES": None}
    return run_apart(function, *arguments, **chosen | variables)


def emulated_controls():
    """Also keeps the package from asking cuda-python, which sees no such GPU, to pin memory."""
    pinned.why_unavailable = lambda: "the GPU is emulated"
    warnings.filterwarnings("ignore", "cuda-python cannot pin")
    return TARGETS["emulated"].library.c
