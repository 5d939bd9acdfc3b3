"""The choice between affine and XYZZ additions."""

import subprocess
import sys

import pytest

from support.process import environment

SMALL = {"tile_entries": 1 << 14, "scratch_bytes": 4 << 20}


def test_a_device_chooses_only_for_a_large_key_and_with_room(target):
    assert target.additions(1 << 10, **SMALL) in ("affine", "xyzz")
    assert target.additions(1 << 9, **SMALL) == "open"
    assert target.additions(1 << 10, **SMALL | {"scratch_bytes": 1 << 18}) == "open"


PROGRAM = """
import sys
from pathlib import Path
from pysupraseal import Prover
from pysupraseal._synthetic import Circuit, Shape, Witness

circuit = Circuit(Shape(constraints=3000, inputs=5, aux=2900))
circuit.write_params(path := Path(sys.argv[1], "key.params"))
with Prover(path, device=sys.argv[2]) as prover:
    proof = prover.prove((witness := Witness(circuit)).assignment, r=3, s=4)
print(proof.timings.additions, proof == witness.proof(3, 4))
"""


@pytest.mark.parametrize(
    ("setting", "output"),
    [
        ("xyzz", "xyzz True"),
        (" Affine", "affine True"),
        ("auto", "affine True"),
        ("fast", 'PYSUPRASEAL_ADDITIONS is "fast"; expected auto, affine or xyzz'),
    ],
)
def test_the_setting_forces_either(device, tmp_path, setting, output):
    command = [sys.executable, "-c", PROGRAM, tmp_path, device]
    settings = environment() | {"PYSUPRASEAL_ADDITIONS": setting}
    done = subprocess.run(command, env=settings, capture_output=True, text=True, check=False)
    assert (done.stdout + done.stderr).strip().endswith(output)
