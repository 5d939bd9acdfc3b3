"""Rows evaluated on a device, against Python's integers."""

import pytest

from support.circuit_abi import UNSATISFIED, LentCircuit, LentWitness
from support.refusals import refused
from support.row_systems import random_system, short_rows, with_input_rows


def check(target, system, witness=None, **layout):
    with LentCircuit(system, **layout).on(target) as circuit:
        for c_apart in (False, True):
            vectors = circuit.evaluate(witness or LentWitness(system), c_apart=c_apart)
            assert vectors[:3] == system.vectors()


@pytest.mark.parametrize("wide", [0, 0.2, 1], ids=["booleans", "mixed", "wide"])
def test_rows_of_every_length_at_every_alignment(target, wide):
    # A pair of rows has 1 term more than a multiple of 16, so sixteen pairs begin at every offset.
    counts = [
        count
        for length in (0, 1, 15, 16, 17, 31, 32, 33, 47, 48)
        for count in (length, (1 - length) % 16) * 16
    ]
    check(target, random_system([(count,) * 3 for count in counts], wide=wide))


def test_rows_of_thousands_among_short_ones(target):
    lengths = [*short_rows(1100), (3001, 1, 2), (1, 2048, 1), *short_rows(30), (2, 2, 5000)]
    check(target, random_system(lengths, inputs=70, aux=1000), block_rows=(1101,))


def test_many_tiny_blocks_and_empty_ones(target):
    lengths = [*short_rows(40), *[(0, 0, 0)] * 9, (40, 0, 0), (0, 40, 0), (0, 0, 40)]
    check(target, random_system(lengths), block_rows=(0, 1, 2, 0, 0, 3))


def test_a_block_that_takes_several_parts_to_upload(target):
    check(target, random_system(short_rows(50)), padding=150_000)


@pytest.mark.parametrize("coefficients", [2**16, 2**16 + 1], ids=["u16", "u32"])
def test_ids_at_the_edge_of_their_width(target, coefficients):
    system = random_system([*short_rows(30), (70, 70, 70)])
    used = len({factor for row in system.rows for side in row for _, factor in side})
    check(target, system, padding=coefficients - used)


def test_zeros_and_ones_may_be_listed_as_others(target):
    system = random_system(short_rows(60))
    check(target, system, LentWitness(system, listed=lambda _: True))


def test_a_circuit_of_the_constant_alone(target):
    check(target, with_input_rows([1], [], []))


@pytest.mark.parametrize(("inputs", "aux"), [(1, 64), (64, 65), (65, 191)])
def test_any_range_of_words_expands(target, inputs, aux):
    system = random_system([], inputs=inputs, aux=aux, wide=0.3)
    padded = system.inputs + [0] * (-inputs % 64) + system.aux + [0] * (-aux % 64)
    count = len(padded) // 64
    with LentCircuit(system).on(target) as circuit:
        for words in (range(count), range(1), range(1, count), range(count - 1, count)):
            values = circuit.evaluate(LentWitness(system), words=words)[3]
            assert values == padded[64 * words.start : 64 * words.stop]


@pytest.mark.parametrize("c_apart", [False, True], ids=["c stored", "c apart"])
def test_the_first_failing_row_is_named(target, c_apart):
    system = random_system(short_rows(3000), aux=600)
    with LentCircuit(system, block_rows=(100, 2500)).on(target) as circuit:
        for index in (0, 77, 500):
            spoiled = system.with_aux(index, 12345)
            pattern = f"constraint {spoiled.first_failure()}$"
            refused(UNSATISFIED, pattern, circuit.evaluate, LentWitness(spoiled), c_apart=c_apart)
        assert circuit.evaluate(LentWitness(system))[:3] == system.vectors()
