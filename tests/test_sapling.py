"""A proof that supraseal-c2 made over the parameters of Zcash's Sapling ceremony."""

import os
from pathlib import Path

import numpy as np
import pytest

from pysupraseal import Assignment, Prover, from_scalars

FOLDER = os.environ.get("PYSUPRASEAL_SAPLING_DIR")


@pytest.mark.skipif(not FOLDER, reason="PYSUPRASEAL_SAPLING_DIR is not set")
def test_the_recorded_bytes_come_out(device):
    with np.load(Path(FOLDER, "vector.npz")) as vector:
        (r,), (s,), recorded = from_scalars(vector["r"]), from_scalars(vector["s"]), vector["proof"]
    # The assignment is no Sapling witness, so its proof fails the pairing check.
    with Prover(Path(FOLDER, "sapling-output.params"), device=device, verify=False) as prover:
        proof = prover.prove(Assignment.load(Path(FOLDER, "vector.npz")), r=r, s=s)
    assert bytes(proof) == recorded.tobytes()
