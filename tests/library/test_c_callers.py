"""The library as a C program sees it."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from pysupraseal import library_path
from support.c_abi import NO_DEVICE
from support.process import python_without_gpu
from support.programs import output_of

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module", params=["shared", "static"])
def program(request, tmp_path_factory):
    library, path = library_path(), tmp_path_factory.mktemp("c") / "open_and_exit"
    archives = library.with_suffix(".a"), library.with_name("libcudart_static.a")
    links = (
        [library] if request.param == "shared" else [*archives, "-lstdc++", "-lm", "-ldl", "-lrt"]
    )
    flags = "-std=c11", "-pedantic", "-Wall", "-Wextra", "-Werror", "-pthread", f"-I{ROOT}/include"
    output_of("cc", *flags, ROOT / "tests/native/open_and_exit.c", *links, "-o", path)

    def run(params, **settings):
        environment = os.environ | settings
        return subprocess.run([path, params], env=environment, capture_output=True, text=True)

    return run


def test_it_needs_no_cuda_library_to_load():
    needed = re.findall(r"NEEDED.*\[(.*)\]", output_of("readelf", "--dynamic", library_path()))
    assert needed
    assert not [name for name in needed if "cuda" in name]


def test_exit_during_a_load_is_quiet(program, params_path, device):
    done = program(params_path, PYSUPRASEAL_BACKEND=device)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_no_gpu_is_an_error_and_not_the_cpu(program, params_path):
    done = program(params_path, CUDA_VISIBLE_DEVICES="")
    assert done.returncode == NO_DEVICE
    assert re.match("no GPU.*PYSUPRASEAL_BACKEND=cpu", done.stdout)


PROVE = """
import os, sys
os.environ.update(pair.split("=") for pair in sys.argv[2:])
from pysupraseal import Prover, devices
from pysupraseal._synthetic import Circuit, Shape, Witness
assignment = Witness(Circuit(Shape(constraints=200, inputs=5, aux=190))).assignment
prover = Prover(sys.argv[1], device="cpu")
prover.prove(assignment)
"""
FORK = """
if os.fork() == 0:
    try:
        prover.prove(assignment)
    except ValueError as error:
        print(error)
    sys.exit()
os.wait()
prover.prove(assignment)
"""


def test_it_prints_only_when_asked(params_path):
    quiet = python_without_gpu("-c", PROVE, params_path)
    assert (quiet.code, quiet.out, quiet.err) == (0, "", "")
    asked = python_without_gpu("-c", PROVE, params_path, "PYSUPRASEAL_PROFILE=1")
    assert re.search(r"^PYSUPRASEAL_PROFILE:.* ntt_pass=\d+us/6 ", asked.err, re.M)


@pytest.mark.parametrize("threads", [1, 7])
def test_the_pool_has_the_size_asked_for(params_path, threads):
    script = PROVE + "print(devices()[-1].processors)"
    outcome = python_without_gpu("-c", script, params_path, f"CUZK_GPU_THREADS={threads}")
    assert int(outcome.out) == threads


def test_a_forked_child_gets_an_error(params_path):
    outcome = python_without_gpu("-c", PROVE + FORK, params_path)
    assert outcome.code == 0, outcome.err
    assert "cannot be used in the child of a fork" in outcome.out
