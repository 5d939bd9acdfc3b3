"""A device holds a circuit's repeated rows once, which may change no value and no proof."""

import random
from dataclasses import replace

import pytest

from support.circuit_abi import UNSATISFIED, LentCircuit, LentWitness, prove_from_vectors
from support.probe import TARGETS, around_thresholds
from support.refusals import refused
from support.row_systems import repeating_system

CPU = TARGETS["cpu"]
SYSTEM = repeating_system(20)
BLOCK_ROWS = 31, 0, 26


def evaluated_bytes(target, system, **layout):
    """Checks the vectors, and gives what the device holds of the matrices."""
    witness = LentWitness(system)
    with LentCircuit(system, **layout).on(target) as circuit:
        for c_apart in (False, True):
            assert circuit.evaluate(witness, c_apart=c_apart)[:3] == system.vectors()
        return circuit.job_sizes(witness).matrix_bytes


@pytest.mark.parametrize("block_rows", [(47,), (20,), (130,), BLOCK_ROWS, (3, 1)], ids=str)
@pytest.mark.parametrize("shared", [0, 2])
def test_the_device_holds_no_more_for_more_turns(target, block_rows, shared):
    few, many = (
        evaluated_bytes(target, repeating_system(turns, shared=shared), block_rows=block_rows)
        for turns in (16, 48)
    )
    assert many < 1.6 * few  # blocks end elsewhere, and the inputs' rows are stored


def test_repeats_with_wide_ids(target):
    padding = 1 << 16
    held = evaluated_bytes(target, repeating_system(10), block_rows=(47,), padding=padding)
    assert held < 5 * 32 * padding


def with_rows(first, rows):
    return replace(SYSTEM, rows=[*SYSTEM.rows[:first], *rows, *SYSTEM.rows[first + len(rows) :]])


def long_row_from(start):
    """The last term of its A is not zero."""
    values, rows = SYSTEM.inputs + SYSTEM.aux, enumerate(SYSTEM.rows[start:], start)
    return next(row for row, (a, _, _) in rows if len(a) > 3 and values[a[-1][0]])


@pytest.mark.parametrize("start", [100, 340, 780])
def test_a_turn_that_differs_is_stored(target, start):
    a, b, c = SYSTEM.rows[row := long_row_from(start)]
    systems = SYSTEM, with_rows(row, [(b, a, c)])
    even, uneven = (evaluated_bytes(target, each, block_rows=BLOCK_ROWS) for each in systems)
    assert uneven > even


CHANGES = {
    "coefficient": lambda terms: [*terms[:-1], (terms[-1][0], 77)],
    "column": lambda terms: [*terms[:-1], (terms[-1][0] + 1, terms[-1][1])],
    "another term": lambda terms: [*terms, (0, 1)],
}


def assert_unsatisfied_at(row, system):
    assert system.first_failure() == row
    with LentCircuit(system, BLOCK_ROWS).on(CPU) as circuit:
        refused(UNSATISFIED, f"constraint {row}$", circuit.evaluate, LentWitness(system))


@pytest.mark.parametrize("start", [100, 340, 780])
@pytest.mark.parametrize("side", range(3))
@pytest.mark.parametrize("change", CHANGES)
def test_no_difference_in_a_term_is_overlooked(start, side, change):
    sides = list(SYSTEM.rows[row := long_row_from(start)])
    sides[side] = CHANGES[change](sides[side])
    assert_unsatisfied_at(row, with_rows(row, [tuple(sides)]))


@pytest.mark.parametrize("start", [100, 340, 780])
def test_a_term_that_belongs_to_the_next_row_is_not_overlooked(start):
    row = long_row_from(start)
    (a, *rest), (next_a, *next_rest) = SYSTEM.rows[row : row + 2]
    assert_unsatisfied_at(row, with_rows(row, [(a[:-1], *rest), ([a[-1], *next_a], *next_rest)]))


def test_the_first_failing_row_is_named_whatever_the_order_of_the_runs(target):
    with LentCircuit(SYSTEM, BLOCK_ROWS).on(target) as circuit:
        for index in (0, 60, 500, 900):
            spoiled = SYSTEM.with_aux(index, 12345)
            reason = f"constraint {spoiled.first_failure()}$"
            refused(UNSATISFIED, reason, circuit.evaluate, LentWitness(spoiled))


@pytest.mark.parametrize("array", ["row_ends", "columns", "ids", "coefficients"])
def test_arrays_that_are_written_over_are_read_within_their_bounds(target, array):
    lent = LentCircuit(SYSTEM, BLOCK_ROWS)
    with lent.on(target) as circuit:
        lent.write_over(array)
        refused(UNSATISFIED, "does not satisfy", circuit.evaluate, LentWitness(SYSTEM))


@pytest.mark.parametrize("seed", range(40))
def test_any_period_in_any_blocks(seed):
    draw = random.Random(seed).randrange
    system = repeating_system(draw(1, 30), turn_rows=draw(1, 40), seed=seed, shared=draw(3))
    evaluated_bytes(CPU, system, block_rows=[draw(1, 60), *(draw(60) for _ in range(draw(3)))])


@pytest.mark.parametrize("prepared", [False, True])
def test_proofs_under_every_layout(target, tmp_path, prepared):
    systems = [repeating_system(42, seed=seed, shared=0) for seed in range(2)]
    witnesses, path, key = list(map(LentWitness, systems)), tmp_path / "params", tmp_path / "key"
    sizes = 44, 2047, len(systems[0].aux), *(sum(systems[0].dense(side)) for side in (0, 1, 1))
    with LentCircuit(systems[0]).on(CPU) as whole:
        path.write_bytes(whole.setup())
        key.write_bytes(whole.prepare(path) if prepared else b"")
    with CPU.open(path) as srs:
        right = [prove_from_vectors(CPU, srs, system) for system in systems]

    with LentCircuit(systems[0], (190,)).on(target) as circuit:
        job = circuit.job_sizes(witnesses[0], prepared=prepared)
        least = target.plan(sizes).least_budget

        def layout(limit):
            plan = target.plan(sizes, job, limit=limit)
            return plan.evaluates_on_host, plan.whole_witness, plan.keeps_c, plan.overlapped

        limits = {layout(each): each for each in around_thresholds(layout, least, 1 << 30)}
        assert job.matrix_bytes < 3.5 * job.block_bytes
        assert {(False, False, False, False), (False, True, True, True)} <= limits.keys()
        options = {"prepared_path": bytes(key)} if prepared else {}
        for limit in limits.values():
            with target.open(path, limit=limit, circuit=circuit.handle, **options) as srs:
                assert circuit.prove(srs, *witnesses) == right
