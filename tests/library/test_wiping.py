"""Secrets are looked for in all the memory of another process, during their use and after it."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from random import Random

import numpy as np

from pysupraseal import MODULUS, to_scalars
from support.c_abi import CPU
from support.process import environment

# The secrets go from the pipe into one buffer, so the program itself leaves no copy.
PROGRAM = """
import ctypes, os, sys
from pathlib import Path
import numpy as np
from pysupraseal._synthetic import Circuit, Shape, Witness
from support.c_abi import pack
from support.circuit_abi import LentCircuit
from support.probe import Target
from support.row_systems import random_system, short_rows

def pause():
    os.write(1, b".")
    os.read(0, 1)
    return True

target, secrets = Target(sys.argv[1], int(sys.argv[2])), np.zeros((5, 4), np.uint64)
os.readv(0, [secrets])
"""
PROVE = """
circuit, path = Circuit(Shape(constraints=20, inputs=2, aux=10)), Path(sys.argv[3])
circuit.write_params(path)
witnesses, pending = [Witness(circuit)] * 2, [ctypes.c_void_p(), ctypes.c_void_p()]
with target.open(path) as srs:
    for handle in pending:
        r, s = secrets.ctypes.data, secrets[2:].ctypes.data
        target.library.c.g16_start(pack(witnesses), 2, r, s, srs, None, ctypes.byref(handle))
    secrets[:] = 0
    pause()
    target.library.finish(pending[0], 2)
    target.library.c.destroy_pending_proof(pending[1])
    pause()
"""
SET_UP = """
def on_write():
    if secrets.any():
        secrets[:] = 0
        pause()
    return True

with LentCircuit(random_system(short_rows(200))).on(target) as circuit:
    circuit.setup(draws=secrets, on_write=on_write)
    pause()
"""


@contextmanager
def running(body, target, secrets, *arguments):
    """Yields a function that lets the program reach its next pause, and searches it there."""
    with subprocess.Popen(
        [sys.executable, "-c", PROGRAM + body, target.file, str(target.backend), *arguments],
        env=environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
    ) as child:
        messages = iter([to_scalars(secrets).tobytes(), b"."])

        def found_at_next_pause(values):
            child.stdin.write(next(messages))
            assert child.stdout.read(1) == b"."
            return found_in(child.pid, values)

        yield found_at_next_pause
    assert child.returncode == 0


def writable_memory(pid, piece=1 << 24):
    with Path(f"/proc/{pid}/mem").open("rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, access = line.split()[:2]
            start, end = (int(part, 16) for part in span.split("-"))
            if access.startswith("rw") and "/dev/nvidia" not in line:
                for at in range(start, end, piece):
                    memory.seek(at)
                    yield np.frombuffer(memory.read(min(piece, end - at)), np.uint64)


def found_in(pid, values):
    """Those of which any limb is there, plain or in Montgomery form."""
    owners = {
        form >> shift & 2**64 - 1: value
        for value in values
        for form in (value, (value << 256) % MODULUS)
        for shift in range(0, 256, 64)
    }
    limbs, found = np.array(list(owners), np.uint64), set()
    likely = np.zeros(1 << 16, np.bool_)
    likely[limbs.astype(np.uint16)] = True
    for words in writable_memory(pid):
        candidates = words[likely[words.astype(np.uint16)]]
        found |= {owners[limb] for limb in np.intersect1d(candidates, limbs).tolist()}
    return found


def draws():
    rng = Random(7)
    return [rng.randrange(MODULUS) for _ in range(5)]


def test_blinding_scalars_are_wiped(target, tmp_path):
    blinding = set(draws()[:4])
    with running(PROVE, target, draws(), tmp_path / "x.params") as found_at_next_pause:
        assert found_at_next_pause(blinding) == blinding
        assert not found_at_next_pause(blinding)


def test_a_setup_wipes_its_secrets_and_what_gives_them_away(target):
    tau, _, _, gamma, delta = secrets = draws()
    powers = [pow(tau, exponent, MODULUS) for exponent in range(2, 257)]
    derived = [pow(gamma, -1, MODULUS), pow(delta, -1, MODULUS), *powers]
    derived += [x * (powers[-1] - 1) * derived[1] % MODULUS for x in (1, tau, *powers)]
    with running(SET_UP, target, secrets) as found_at_next_pause:
        during = found_at_next_pause(secrets)
        assert during == set(secrets) or target.backend != CPU  # a GPU's memory is out of sight
        assert not found_at_next_pause(secrets + derived)
