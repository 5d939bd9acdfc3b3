"""Plans at Filecoin's sizes, which allocate nothing, and proofs under every plan at small sizes."""

import itertools
import re

import pytest

from pysupraseal._synthetic import SHAPES, Shape, Witness
from support.c_abi import MEMORY, RefusedError, expected
from support.probe import QUERIES, TARGETS, JobSizes, around_thresholds, section_sizes

MIB, GIB = 1 << 20, 1 << 30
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


# Of 32 GiB sectors: inputs, rows, aux, aux in A and in B, terms, the circuit's file in GiB, and the
# share of values that are neither 0 nor 1.
KINDS = {
    "porep": (328, 130_278_869, 130_169_893, 129_753_292, 33_112_281, 722e6, 5.54, 0.013),
    "snap": (5, 81_049_504, 80_978_488, 80_743_581, 20_983_607, 444e6, 3.42, 0.012),
    "window-post": (25_840, 125_305_057, 126_902_376, 96_179_805, 91_925_766, 1147e6, 7.86, 0.99),
    "winning-post": (133, 370_723, 375_210, 284_196, 272_184, 3.4e6, 0.0233, 0.99),
}
WITHOUT_REPEATS_GIB = {"porep": 0.354, "window-post": 0.03}


def full_size(kind, *, local=True, prepared=False, repeats=False):
    """Unless the circuit is local, each block may read any variable."""
    inputs, rows, aux, in_a, in_b, terms, gib, wide = KINDS[kind]
    sizes = inputs, (1 << (rows - 1).bit_length()) - 1, aux, inputs + in_a, in_b + 1, in_b + 1
    gib = WITHOUT_REPEATS_GIB.get(kind, gib) if repeats else gib
    blocks, words = 1 + max(rows >> 20, int(terms) // (6 << 20)), -(-aux // 64)
    window, matrices = min(words, words // blocks + 2000) if local else words, int(gib * 1024) * MIB
    matrix_sizes = matrices, min(matrices, 62 * MIB), matrices // 2, (12 + 32 * prepared) * MIB
    windows = window, blocks * window
    return sizes, JobSizes(1, rows, *matrix_sizes, *windows, int(aux * wide), prepared, True)


def never_falls(values):
    return all(earlier <= later for earlier, later in itertools.pairwise(values))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "job", ["assignments", "local circuit", "any circuit", "prepared", "repeats"]
)
@pytest.mark.parametrize("scarce", ["available", "limit"])
def test_more_memory_never_gives_a_worse_plan(kind, job, scarce):
    sizes, of_witnesses = full_size(
        kind, local=job != "any circuit", prepared=job == "prepared", repeats=job == "repeats"
    )

    def plan(memory):
        return GPU.plan(sizes, None if job == "assignments" else of_witnesses, **{scarce: memory})

    def costs(memory):
        return (each := plan(memory)).evaluates_on_host, each.host_bytes, each.upload_bytes

    least = GPU.plan(sizes).least_budget + (256 * MIB if scarce == "available" else 0)
    low, high = max(8 * GIB, least), 140 * GIB
    memories = sorted({*range(low, high, 64 * MIB), *around_thresholds(costs, low, high)})
    plans = list(map(plan, memories))
    assert never_falls([not each.evaluates_on_host for each in plans])
    assert never_falls([-each.host_bytes for each in plans])
    assert never_falls([-each.upload_bytes for each in plans if not each.evaluates_on_host])
    assert never_falls([each.overlapped for each in plans])
    for memory, each in zip(memories, plans, strict=True):
        assert each.total_bytes <= each.budget <= memory
        assert each.slices <= 100
    assert plans[-1].overlapped
    assert plans[-1].host_bytes == 0


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("gib", [8.5, 9.5, 15, 17.6, 22, 25.6, 31, 37, 79])
@pytest.mark.parametrize("scarce", ["available", "limit"])
@pytest.mark.parametrize("prepared", [False, True])
def test_filecoins_circuits_are_evaluated_on_the_device(kind, gib, scarce, prepared):
    """Only a WindowPoSt's witness is too large to be there whole."""
    sizes, job = full_size(kind, local=kind == "window-post", prepared=prepared)
    gib += prepared / 32  # for one block of b
    plan = GPU.plan(sizes, job, **{scarce: int(gib * GIB)})
    assert not plan.evaluates_on_host
    job.others = 0  # as at the load, which must not copy to the host what will be resident
    assert plan.resident <= GPU.plan(sizes, job, **{scarce: int(gib * GIB)}).resident


@pytest.mark.parametrize("kind", ["porep", "snap"])
def test_the_commonest_card_keeps_the_matrices_and_hides_the_upload_of_h(kind):
    plan = GPU.plan(*full_size(kind, prepared=True), available=22 * GIB)
    assert plan.overlapped
    assert plan.sends_h_early
    assert plan.witnesses_at_once == 16


@pytest.mark.parametrize("scarce", ["available", "limit"])
@pytest.mark.parametrize("prepared", [False, True])
def test_a_poreps_matrices_stay_on_small_cards_and_h_on_the_commonest(scarce, prepared):
    sizes, job = full_size("porep", prepared=prepared, repeats=True)
    small, common = (GPU.plan(sizes, job, **{scarce: int(gib * GIB)}) for gib in (9.5, 22.5))
    assert small.overlapped
    assert common.resident == {"h", "b_g1"}  # of which it needs none


@pytest.mark.parametrize("kind", ["porep", "snap"])
@pytest.mark.parametrize("prepared", [False, True])
def test_witnesses_whose_bases_stream_are_summed_in_the_whole_workspace(kind, prepared):
    sizes, job = full_size(kind, prepared=prepared)
    plan = GPU.plan(sizes, job, limit=int(9.5 * GIB))
    assert plan.slice_words_apart > 3 * plan.slice_words
    assert GPU.plan(sizes, job).slice_words_apart == 0


def test_bases_never_push_a_circuit_of_one_block_onto_the_host():
    sizes, job = full_size("winning-post")
    limits = range(GPU.plan(sizes).least_budget, GIB, MIB)
    assert never_falls([not GPU.plan(sizes, job, limit=each).evaluates_on_host for each in limits])


def test_evaluation_on_the_host_is_counted():
    sizes, job = full_size("window-post", local=False)
    plan = GPU.plan(sizes, job, available=int(9.5 * GIB))
    bases = 96 * sum(sizes[1:])  # B is twice as large in G2, and not needed in G1
    assert plan.evaluates_on_host
    assert 15.7 * GIB < plan.host_bytes - bases < 15.9 * GIB


def limits_around_thresholds(target, sizes):
    """The least limit, and those on both sides of each change in what is resident or overlapped."""

    def kind(limit):
        plan = target.plan(sizes, limit=limit)
        return plan.overlapped, plan.resident

    roomy = target.plan(sizes)
    return [roomy.least_budget, *around_thresholds(kind, roomy.least_budget, roomy.total_bytes)]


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
