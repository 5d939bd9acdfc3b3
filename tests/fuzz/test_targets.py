"""Runs each fuzz target, without the fuzzer, over its seeds and over the faults it has found."""

import tracemalloc
from pathlib import Path

import pytest
from fuzz import harness

FINDINGS = sorted(Path(__file__).with_name("findings").glob("*/*"))


@pytest.mark.parametrize("name", harness.TARGETS)
def test_a_target_accepts_its_seeds_and_not_a_stray_byte(name):
    target = harness.load(name)
    assert {target.accepts(seed) for seed in target.seeds()} == {True}
    assert not target.accepts(b"\xff")


@pytest.mark.parametrize("path", FINDINGS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_an_input_that_showed_a_fault_is_refused_in_little_memory(path):
    target = harness.load(path.parent.name)
    tracemalloc.start()
    try:
        assert not target.accepts(path.read_bytes())
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 16 << 20
