"""Plans at Filecoin's sizes, which allocate nothing, and proofs under every plan at small sizes."""

import re

import pytest

from pysupraseal._synthetic import SHAPES, Shape, Witness
from support.c_abi import MEMORY, RefusedError, expected
from support.probe import QUERIES, TARGETS, section_sizes

GIB = 1 << 30
GPU = TARGETS["emulated"]
SMALL = Shape(constraints=4000, inputs=70, aux=3900, wide=0.03)


def estimated_sizes(shape):
    in_a, in_b = int(shape.aux * shape.a_density), int(shape.aux * shape.b_density)
    return shape.inputs, shape.domain - 1, shape.aux, shape.inputs + in_a, in_b, in_b


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("free_gib", [8.3, 9.5, 11, 16, 22, 40, 64, 79, 139])
def test_every_filecoin_shape_fits_what_is_free(name, free_gib):
    sizes, free = estimated_sizes(SHAPES[name]), int(free_gib * GIB)
    plan = GPU.plan(sizes, available=free)
    widths = dict.fromkeys(QUERIES, 96) | {"b_g2": 192}
    counts = dict(zip(QUERIES, sizes[1:], strict=True))
    bases = sum(counts[query] * widths[query] for query in plan.resident)
    assert plan.least_budget <= plan.workspace_bytes == plan.total_bytes - bases
    assert plan.total_bytes <= plan.budget <= free - (256 << 20)
    assert plan.slices <= 100


def test_a_large_card_keeps_porep_resident_and_leaves_headroom():
    plan = GPU.plan(estimated_sizes(SHAPES["porep"]), available=79 * GIB)
    assert plan.overlapped
    assert plan.resident == set(QUERIES)
    assert plan.total_bytes <= 75 * GIB


def test_a_limit_caps_the_plan():
    plan = GPU.plan(estimated_sizes(SHAPES["porep"]), available=79 * GIB, limit=22 * GIB)
    assert plan.total_bytes <= 22 * GIB
    assert "h" in plan.resident


def test_too_little_memory_is_refused_with_both_numbers():
    with pytest.raises(RefusedError, match=rf"needs (\d+) bytes.* {8 * GIB} are free") as refusal:
        GPU.plan(estimated_sizes(SHAPES["porep"]), available=8 * GIB)
    assert refusal.value.code == MEMORY
    needed = int(re.search(r"needs (\d+)", str(refusal.value))[1])
    assert GPU.plan(estimated_sizes(SHAPES["porep"]), available=needed).total_bytes < needed


def limits_around_thresholds(target, sizes):
    """The least limit, and those on both sides of each change in what is resident or overlapped."""

    def kind(limit):
        plan = target.plan(sizes, limit=limit)
        return plan.overlapped, plan.resident

    def thresholds(low, high):
        if kind(low) == kind(high):
            return []
        middle = (low + high) // 2
        return [low, high] if middle == low else thresholds(low, middle) + thresholds(middle, high)

    roomy = target.plan(sizes)
    return [roomy.least_budget, *thresholds(roomy.least_budget, roomy.total_bytes)]


def test_proofs_on_both_sides_of_every_threshold(target, write_circuit):
    circuit, path = write_circuit(Shape(constraints=500, inputs=70, aux=1900, wide=0.03))
    witness, sizes = Witness(circuit), section_sizes(circuit)
    limits = limits_around_thresholds(target, sizes)
    plans = [target.plan(sizes, limit=limit) for limit in limits]
    assert {plan.overlapped for plan in plans} == {False, True}
    for query in QUERIES:
        assert {query in plan.resident for plan in plans} == {False, True}
    for limit in limits:
        with target.open(path, limit=limit) as srs:
            assert target.prove(srs, witness) == expected(witness), limit


@pytest.mark.parametrize(
    "shape",
    [
        SMALL,
        Shape(constraints=100, inputs=4, aux=9000, wide=0.01),
        Shape(constraints=8000, inputs=3, aux=10),
        Shape(constraints=300, inputs=3000, aux=200),
        Shape(constraints=1, inputs=1, aux=0),
    ],
    ids=["square", "more-aux", "more-rows", "more-inputs", "smallest"],
)
def test_a_batch_at_the_least_budget(target, write_circuit, shape):
    circuit, path = write_circuit(shape)
    least = target.plan(section_sizes(circuit)).least_budget
    batch = [Witness(circuit, seed) for seed in range(2)]
    with target.open(path, limit=least) as srs:
        assert target.prove(srs, *batch) == expected(*batch)
    with (
        target.open(path, limit=least - 1) as srs,
        pytest.raises(RefusedError, match=rf"needs {least} bytes.* is {least - 1}$"),
    ):
        target.prove(srs, batch[0])


def test_a_streamed_batch_whose_bitmaps_differ(target, write_circuit):
    circuit, path = write_circuit(SMALL)
    other, _ = write_circuit(SMALL, "other")
    other.a_aux.words[:-1] = sorted(other.a_aux.words[:-1], key=lambda word: int(word).bit_count())
    batch = [Witness(circuit), Witness(other), Witness(other, seed=1)]
    plan = target.plan(section_sizes(circuit))
    assert target.plan(section_sizes(circuit), limit=plan.least_budget).slices > 1
    with target.open(path, limit=plan.least_budget) as srs:
        assert target.prove(srs, *batch) == expected(*batch)


def test_a_batch_streams_the_witness_bases_once(emulated, write_circuit):
    circuit, path = write_circuit(Shape(constraints=10, inputs=4, aux=9000, wide=0))
    batch, uploaded = [Witness(circuit)] * 4, emulated.library.c.emulated_uploaded_bytes
    with emulated.open(path, limit=emulated.plan(section_sizes(circuit)).least_budget) as srs:
        emulated.library.wait_for_load(srs)
        before = uploaded()
        assert emulated.prove(srs, *batch) == expected(*batch)
    bases = uploaded() - before - 4 * batch[0].aux.nbytes
    assert 0.95 < bases / path.stat().st_size < 1.05
