import shutil

import pytest

from pysupraseal import Engine
from pysupraseal._synthetic import Circuit, Shape, Witness
from support.engine import Gate
from support.samples import changed


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The path of a circuit that proves at once, and some witnesses for it."""
    circuit = Circuit(Shape(constraints=7, inputs=2, aux=6))
    path = tmp_path_factory.mktemp("engine") / "tiny.params"
    circuit.write_params(path)
    return path, [Witness(circuit, seed) for seed in range(12)]


@pytest.fixture
def copies(tiny, tmp_path):
    return [shutil.copy(tiny[0], tmp_path / f"{number}.params") for number in range(20)]


@pytest.fixture
def unsatisfied(tiny):
    assignment = tiny[1][0].assignment
    c = assignment.c.copy()
    c[0, 0] ^= 1
    return changed(assignment, c=c)


@pytest.fixture
def make_engine():
    engines = []

    def make(devices="cpu", **options):
        engines.append(Engine(devices=devices, **options))
        return engines[-1]

    yield make
    for engine in engines:
        engine.close(cancel=True)


@pytest.fixture
def gate(make_engine):
    """Opens before the engines close, so that a failed test leaves no thread waiting."""
    made = Gate()
    yield made
    made.open()
