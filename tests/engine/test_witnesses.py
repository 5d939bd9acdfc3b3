"""Jobs of witnesses, with their circuit."""

import gc

import pytest

from pysupraseal import (
    ArgumentError,
    Circuit,
    CircuitError,
    UnsatisfiedError,
    Witness,
    setup,
    verify,
)
from support.engine import PATIENCE

pytestmark = pytest.mark.filterwarnings("ignore::pysupraseal.NoCeremonyWarning")

SQUARE = Circuit.from_rows([({2: 1}, {2: 1}, {1: 1})], input_count=2, aux_count=1)


def root(value):
    return Witness([1, value * value, value])


@pytest.fixture(scope="module")
def params():
    return setup(SQUARE, device="cpu")


def test_witnesses_and_callables_in_order(make_engine, device):
    params, sizes = setup(SQUARE, device="cpu"), []
    partitions = [root(3), lambda buffers: sizes.append(len(buffers.a)) or root(4), root(5)]
    engine, key = make_engine(device), params.verifying_key
    job = engine.submit(params, partitions, circuit=SQUARE)
    del params  # whose file is a temporary one
    gc.collect()
    assert verify(key, job.result(PATIENCE), [[9], [16], [25]])
    assert all(timings.evaluate > 0 for timings in job.timings)
    assert (sizes, engine.stats().in_flight_bytes) == ([0], 0)


def test_a_callable_is_charged_the_most_until_a_witness_has_been_seen(make_engine):
    bits = [({index: 1}, {index: 1}, {index: 1}) for index in range(1, 1025)]
    circuit, engine, charged = (
        Circuit.from_rows(bits, input_count=1, aux_count=1024),
        make_engine(),
        [],
    )
    params = setup(circuit, device="cpu")

    def produce(_):
        charged.append(engine.stats().in_flight_bytes)
        return Witness([1] * 1025)

    for _ in range(2):
        engine.submit(params, [produce], circuit=circuit).result(PATIENCE)
    assert charged[0] > 32 * 1025
    assert (charged[1], engine.stats().in_flight_bytes) == (32 + 2 * 1024 // 8, 0)


def test_an_unsatisfied_witness_fails_at_once_and_alone(make_engine, params):
    engine = make_engine()
    bad = engine.submit(params, [Witness([1, 10, 3])], circuit=SQUARE)
    good = engine.submit(params, [root(3)], circuit=SQUARE)
    with pytest.raises(UnsatisfiedError, match="constraint 0") as caught:
        bad.result(PATIENCE)
    assert (caught.value.constraint, caught.value.values) == (0, (3, 3, 10))
    assert verify(params.verifying_key, good.result(PATIENCE), [9])
    assert engine.stats().retries == 0


def test_partitions_of_the_wrong_kind(make_engine, params, tiny):
    engine, assignment = make_engine(), tiny[1][0].assignment
    with pytest.raises(ArgumentError, match=r"is Witness; .*with circuit="):
        engine.submit(params, [root(3)])
    with pytest.raises(ArgumentError, match="partition 0 is Assignment"):
        engine.submit(params, [assignment], circuit=SQUARE)
    with pytest.raises(ArgumentError, match="must be a Circuit"):
        engine.submit(params, [root(3)], circuit="square.r1cs")
    with pytest.raises(CircuitError, match="for another circuit"):
        engine.submit(tiny[0], [root(3)], circuit=SQUARE)
    with pytest.raises(ArgumentError, match="returned Assignment, not a Witness"):
        engine.submit(params, [lambda _: assignment], circuit=SQUARE).result(PATIENCE)
