"""Every source gives the circuit that plain integers give."""

import tracemalloc
from collections import deque

import numpy as np
import pytest

from pysupraseal import MODULUS, ArgumentError, Circuit, CircuitError, to_scalars
from pysupraseal._circuit import blocks
from support.systems import System, contents, csr, random_system, sectioned


def from_csr(system, convert=list):
    sides = map(csr, zip(*system.rows, strict=True))
    return Circuit.from_csr(*((p, x, convert(k)) for p, x, k in sides), **system.counts)


@pytest.mark.parametrize("seed", range(3))
def test_all_sources_agree(seed, limits, file_of, tmp_path):
    system, compact = random_system(seed), tmp_path / "compact"
    expected, kept = system.expected()
    circuits = [system.circuit(), from_csr(system)]
    circuits.append(from_csr(system, lambda factors: to_scalars(k % MODULUS for k in factors)))
    for raw in (system.r1cs(), system.pce()):
        circuits += Circuit.load(file_of(raw)), Circuit.convert(file_of(raw), compact)
    circuits.append(Circuit.convert(compact, compact))
    for circuit in circuits:
        assert contents(circuit) == expected
        assert (len(circuit._blocks) > 2) == bool(limits)
        assert (circuit.constraint_count, circuit.input_count) == (44, 4)
        assert circuit.aux_count == len(kept) - 4 < circuit.witness_length - 4 == 90
        assert circuit.term_count == sum(len(side) for row in expected["rows"] for side in row)


def test_a_variable_whose_terms_cancel_is_dropped():
    rows = [([(1, 5), (2, 1), (1, -5)], {3: 1, 2: 0}, [(3, 2), (3, 2)])]
    assert contents(Circuit.from_rows(rows, input_count=1, aux_count=3)) == {
        "rows": [[{1: 1}, {2: 1}, {2: 4}], [{0: 1}, {}, {}]],
        "kept": [False, True, True],
        "a_aux": [True, False],
        "b_input": [False],
        "b_aux": [False, True],
    }


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.uint64])
def test_machine_integers_keep_their_sign(dtype):
    extremes = np.iinfo(dtype).min, np.iinfo(dtype).max, 1
    system = System([(list(enumerate(extremes)), [], [])], 1, [1, 0, 0])
    circuit = from_csr(system, lambda factors: np.array(factors, dtype))
    assert contents(circuit) == system.expected()[0]


@pytest.mark.parametrize(("distinct", "id_bytes"), [(65_536, 2), (65_537, 4)])
def test_coefficient_ids_widen_with_the_table(distinct, id_bytes, tmp_path):
    system = System([([(x, x + 1) for x in range(distinct)], [], [])], 1, [1] * distinct)
    system.circuit().save(tmp_path / "x")
    circuit = Circuit.load(tmp_path / "x")
    assert circuit._blocks[0].matrices[0].coefficient_ids.itemsize == id_bytes
    assert contents(circuit) == system.expected()[0]


def test_sections_come_in_any_order_among_unknown_ones(system, file_of):
    header, body, _ = system.r1cs_sections()
    sections = [(99, b"abc"), body, (5, bytes(4)), (99, b""), header]
    assert contents(Circuit.load(file_of(sectioned(b"r1cs", 1, sections)))) == system.expected()[0]


@pytest.mark.parametrize("form", ["r1cs", "pce"])
def test_converting_holds_a_few_blocks_at_most(form, file_of, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "MOST_ROWS", 256)
    monkeypatch.setattr(blocks, "MOST_TERMS", 256)
    system, seen = random_system(1, aux=200), deque(maxlen=1)
    system.rows *= 500
    source = file_of(getattr(system, form)())
    tracemalloc.start()
    try:
        Circuit.convert(source, tmp_path / "x", progress=lambda *counts: seen.append(counts))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < source.stat().st_size / 2
    assert seen.pop() == (source.stat().st_size,) * 2


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (5, "rows must be a sequence"),
        ([({}, {})], r"constraint 0 must be a tuple \(a, b, c\)"),
        ([({}, 1, {})], "B of constraint 0 must be a dict"),
        ([({}, {}, [1])], "C of constraint 0 has a term that is not"),
        ([({-1: 1}, {}, {})], "A of constraint 0 has a term that is not"),
        ([({"x": 1}, {}, {})], "A of constraint 0 has a term that is not"),
        (
            [({}, {}, {}), ({}, {3: 1}, {})],
            "B of constraint 1 uses variable 3, and the last one is 2",
        ),
        ([({1: 0.5}, {}, {})], "a coefficient is a float"),
        ([({1: MODULUS}, {}, {})], "not between -MODULUS and MODULUS"),
    ],
)
def test_bad_rows_are_named(rows, cause):
    with pytest.raises(CircuitError, match=cause):
        Circuit.from_rows(rows, input_count=1, aux_count=2)


@pytest.mark.parametrize(
    ("b", "cause"),
    [
        (None, "B must be a tuple of row starts"),
        (([], [], []), "B has no row starts"),
        (([0, 0], [], []), "A, B and C have 2, 1 and 2 rows"),
        (([1, 1, 1], [0], [1]), "row starts of B run from 1 to 1, not from 0 to its 1"),
        (([0, 2, 1], [0], [1]), "B of constraint 0 runs from term 0 to 2"),
        (([0, 1, 1], [0], []), "1 columns and 0 coefficients"),
        (([0, 1, 1], [-1], [1]), "columns of B must be a flat array of integers"),
        (([0, 1, 1], [1 << 32], [1]), "columns of B must be a flat array of integers"),
        (([0, [1], 1], [0], [1]), "row starts of B must be a flat array of integers"),
        (([0, 0, 1], [3], [1]), "B of constraint 1 uses variable 3"),
        (([0, 1, 1], [0], np.ones(1)), "coefficient 0 of B is a float64"),
        (([0, 1, 1], [0], 1), "coefficients of B must be a sequence"),
        (([0, 1, 1], [0], np.full((1, 4), 2**64 - 1, np.uint64)), "not below the modulus"),
    ],
)
def test_bad_arrays_are_named(b, cause):
    empty = [0, 0, 0], [], []
    with pytest.raises(CircuitError, match=cause):
        Circuit.from_csr(empty, b, empty, input_count=1, aux_count=2)


@pytest.mark.parametrize(
    ("inputs", "aux", "error", "cause"),
    [
        (0, 1, CircuitError, "not even the constant one"),
        (2, 2**32 - 1, CircuitError, "a column has 32 bits"),
        (1, -1, ArgumentError, "aux_count must be an integer"),
        ("1", 1, ArgumentError, "input_count must be an integer"),
    ],
)
def test_bad_counts_are_named(inputs, aux, error, cause):
    with pytest.raises(error, match=cause):
        Circuit.from_rows([], input_count=inputs, aux_count=aux)
