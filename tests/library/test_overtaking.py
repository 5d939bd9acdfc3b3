"""Preemptors, urgent proofs and cancelling. The emulated GPU holds a proof at a chosen kernel."""

import ctypes
import itertools
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from pysupraseal._synthetic import Shape, Witness
from support.c_abi import CANCELLED, CANCELLER, expected
from support.probe import section_sizes
from support.refusals import refused

LARGE = Shape(constraints=250, inputs=3, aux=900, wide=0.02)
SMALL = Shape(constraints=7, inputs=2, aux=6)
PATIENCE = 60


@contextmanager
def beside(emulated, kernel, work, dawdle=0.05):
    """Starts `work` when the first thread to launch kernels comes to that one.

    That thread then dawdles at each kernel until the work is done. Yields a function that gives the
    work's result, and how many more kernels the thread launched after it was done.
    """
    first, launches, done, after, futures = [], itertools.count(), threading.Event(), [], []

    def run():
        try:
            return work()
        finally:
            done.set()

    @ctypes.CFUNCTYPE(None)
    def on_launch():
        first.append(threading.get_native_id())
        if first[-1] != first[0]:
            return
        if next(launches) == kernel:
            futures.append(pool.submit(run))
        if futures and done.wait(dawdle):
            after.append(1)

    with ThreadPoolExecutor(1) as pool:
        emulated.library.c.emulated_on_launch(on_launch)
        try:
            yield lambda: (futures[0].result(PATIENCE), len(after))
        finally:
            emulated.library.c.emulated_on_launch(None)


@pytest.fixture
def opened(emulated, write_circuit):
    """Gives loaded parameters and a witness for them. The last to be opened is the owner."""
    names = itertools.count()
    with ExitStack() as stack:

        def open_one(shape, streamed=False, **options):
            circuit, path = write_circuit(shape, str(next(names)))
            if streamed:
                options["limit"] = emulated.plan(section_sizes(circuit)).least_budget
            srs = stack.enter_context(emulated.open(path, **options))
            emulated.library.wait_for_load(srs)
            return srs, Witness(circuit)

        yield open_one


@pytest.fixture
def mutex(emulated):
    made = emulated.library.c.create_gpu_mutex()
    yield made
    emulated.library.c.destroy_gpu_mutex(made)


@pytest.mark.parametrize("streamed", [False, True], ids=["resident", "streamed"])
@pytest.mark.parametrize("kernel", [0, 4, 11, 25, 45])
def test_a_small_proof_overtakes_under_the_same_mutex(emulated, opened, mutex, streamed, kernel):
    (preemptor, small), (owner, large) = opened(SMALL), opened(LARGE, streamed)
    with beside(emulated, kernel, lambda: emulated.prove(preemptor, small, mutex=mutex)) as outcome:
        assert emulated.prove(owner, large, mutex=mutex) == expected(large)
        proofs, kernels_left = outcome()
    assert proofs == expected(small)
    assert kernels_left > 0


def test_a_small_proof_overtakes_a_load(emulated, opened, write_circuit):
    (preemptor, small), (_, path) = opened(SMALL), write_circuit(LARGE)
    with (
        beside(emulated, 0, lambda: emulated.prove(preemptor, small), dawdle=1) as outcome,
        emulated.open(path) as owner,
    ):
        emulated.library.wait_for_load(owner)
        proofs, kernels_left = outcome()
    assert proofs == expected(small)
    assert kernels_left > 0


@pytest.mark.parametrize("urgent", [False, True])
def test_a_proof_of_the_same_size_overtakes_only_if_urgent(emulated, opened, mutex, urgent):
    (other, second), (owner, first) = opened(LARGE), opened(LARGE)

    def prove_second():
        return emulated.prove(other, second, mutex=mutex, urgent=urgent)

    with beside(emulated, 5, prove_second, dawdle=0.05 if urgent else 0.005) as outcome:
        assert emulated.prove(owner, first, mutex=mutex) == expected(first)
        proofs, kernels_left = outcome()
    assert proofs == expected(second)
    assert (kernels_left > 0) == urgent


@pytest.mark.parametrize("streamed", [False, True], ids=["resident", "streamed"])
@pytest.mark.parametrize("kernel", [2, 40, 70])
def test_an_urgent_proof_that_cannot_be_a_preemptor_makes_the_other_start_again(
    emulated, opened, mutex, streamed, kernel
):
    owner, first = opened(LARGE, streamed)
    second = Witness(first.circuit, seed=1)
    with beside(
        emulated, kernel, lambda: emulated.prove(owner, second, mutex=mutex, urgent=True)
    ) as outcome:
        assert emulated.prove(owner, first, mutex=mutex) == expected(first)
        proofs, kernels_left = outcome()
    assert proofs == expected(second)
    assert kernels_left > 0


@pytest.mark.parametrize(("limit", "overtakes"), [(40 << 20, True), (3 << 20, False)])
def test_a_limit_covers_owner_and_preemptor_together(emulated, opened, limit, overtakes):
    (preemptor, small), (owner, large) = opened(SMALL, limit=limit), opened(LARGE, limit=limit)
    with beside(emulated, 5, lambda: emulated.prove(preemptor, small), dawdle=0.02) as outcome:
        assert emulated.prove(owner, large) == expected(large)
        proofs, kernels_left = outcome()
    assert proofs == expected(small)
    assert (kernels_left > 0) == overtakes
    assert emulated.library.c.emulated_used_bytes(0) <= limit


@pytest.mark.parametrize("streamed", [False, True], ids=["resident", "streamed"])
@pytest.mark.parametrize("kernel", [0, 11, 45])
def test_a_running_batch_is_cancelled_at_its_next_kernel(emulated, opened, mutex, streamed, kernel):
    (owner, witness), launches, asked = opened(LARGE, streamed), [], threading.Event()

    @ctypes.CFUNCTYPE(None)
    def on_launch():
        launches.append(1)
        if len(launches) > kernel:
            asked.wait(PATIENCE)
            threading.Event().wait(0.05)  # for the answer to reach the library

    @CANCELLER
    def cancelled(_):
        if len(launches) > kernel:
            asked.set()
        return asked.is_set()

    emulated.library.c.emulated_on_launch(on_launch)
    options = {"mutex": mutex, "cancelled": cancelled}
    refused(CANCELLED, "cancelled", emulated.prove, owner, *[witness] * 3, **options)
    emulated.library.c.emulated_on_launch(None)
    assert len(launches) <= kernel + 20
    assert emulated.prove(owner, witness, mutex=mutex) == expected(witness)


def test_a_proof_that_waits_its_turn_is_cancelled_there(emulated, opened):
    owner, witness = opened(LARGE)

    def give_up():
        refused(
            CANCELLED,
            "cancelled",
            emulated.prove,
            owner,
            witness,
            cancelled=CANCELLER(lambda _: True),
        )

    with beside(emulated, 3, give_up) as outcome:
        assert emulated.prove(owner, witness) == expected(witness)
        assert outcome()[1] > 0


def test_sizes_urgency_and_cancelling_mixed_over_eight_threads(target, write_circuit):
    shapes = [SMALL, Shape(30, 3, 80), LARGE, LARGE]
    circuits = [write_circuit(shape, str(number)) for number, shape in enumerate(shapes)]
    limits = [0, 0, 0, target.plan(section_sizes(circuits[-1][0])).least_budget]
    mutex = target.library.c.create_gpu_mutex()

    def work(seed):
        rng = random.Random(seed)
        for _ in range(4):
            which = rng.randrange(len(shapes))
            batch = [Witness(circuits[which][0], seed)] * rng.choice([1, 1, 3])
            options = {"mutex": rng.choice([None, mutex]), "urgent": rng.random() < 0.3}
            if rng.random() < 0.2:
                options["cancelled"] = CANCELLER(lambda _: True)
                refused(CANCELLED, "cancelled", target.prove, files[which], *batch * 500, **options)
            else:
                assert target.prove(files[which], *batch, **options) == expected(*batch)

    with ExitStack() as stack, ThreadPoolExecutor(8) as pool:
        files = [
            stack.enter_context(target.open(path, limit=limit))
            for (_, path), limit in zip(circuits, limits, strict=True)
        ]
        list(pool.map(work, range(8)))
    target.library.c.destroy_gpu_mutex(mutex)
