"""Proofs from witnesses under every plan, and g16_plan_job against what they really take."""

import ctypes
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from ctypes import c_bool, c_int, c_uint64, c_void_p

import pytest

from support.c_abi import ARGUMENT, ASSIGNMENT, CANCELLED, CANCELLER, MEMORY, NO_DEVICE, Status
from support.circuit_abi import CIRCUIT, UNSATISFIED, LentCircuit, LentWitness, prove_from_vectors
from support.probe import TARGETS, around_thresholds
from support.refusals import NOT_A_SCALAR, refused
from support.row_systems import local_system
from support.waiting import eventually

CPU = TARGETS["cpu"]
SYSTEMS = [local_system(1000, seed) for seed in range(2)]
SIZES = 3, 1023, 1000, *(sum(SYSTEMS[0].dense(matrix)) for matrix in (0, 1, 1))
BLOCK_ROWS = 200, 0, 130


class PlanOptions(ctypes.Structure):
    _fields_ = (
        *((name, c_int) for name in ("backend", "gpu")),
        *((name, c_uint64) for name in ("free_bytes", "memory_limit")),
        ("circuit", c_void_p),
        ("other_count", c_uint64),
        *((name, c_bool) for name in ("opened_for_circuit", "prepared")),
        ("reserved", c_uint64 * 8),
    )


class PublicPlan(ctypes.Structure):
    _fields_ = (
        *((f"{name}_bytes", c_uint64) for name in ("device", "host_key", "host_work", "upload")),
        ("shared_upload_bytes", c_uint64),
        *((name, c_bool) for name in ("evaluates_on_host", "shares_work")),
        ("reserved", c_uint64 * 8),
    )


def plan_job(target, sizes=SIZES, **options):
    target.library.declare("g16_plan_job", Status, c_void_p, c_void_p, c_void_p)
    chosen, plan = PlanOptions(**{"backend": target.backend} | options), PublicPlan()
    info = (c_uint64 * 15)(*sizes[:5])
    target.library.c.g16_plan_job(info, ctypes.byref(chosen), ctypes.byref(plan))
    return plan


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("params") / "local.params"
    with LentCircuit(SYSTEMS[0]).on(CPU) as circuit:
        path.write_bytes(circuit.setup())
    return path


@pytest.fixture(scope="module")
def right(path):
    with CPU.open(path) as srs:
        return [prove_from_vectors(CPU, srs, system) for system in SYSTEMS]


@pytest.fixture(scope="module")
def witnesses():
    return list(map(LentWitness, SYSTEMS))


def layout_of(plan):
    if plan.evaluates_on_host or not plan.whole_witness:
        return "on the host" if plan.evaluates_on_host else "windows"
    return "overlapped" if plan.overlapped else "three vectors" if plan.keeps_c else "whole"


LAYOUTS = ["on the host", "windows", "whole", "three vectors", "overlapped"]


@contextmanager
def planned(target, layout, lent=None):
    """Gives the circuit, and the least limit under which it has this layout."""
    with (lent or LentCircuit(SYSTEMS[0], BLOCK_ROWS)).on(target) as circuit:
        job, least = circuit.job_sizes(LentWitness(SYSTEMS[0])), target.plan(SIZES).least_budget

        def kind(limit):
            return layout_of(target.plan(SIZES, job, limit=limit))

        limits = least, *around_thresholds(kind, least, 1 << 30)
        yield circuit, next(limit for limit in limits if kind(limit) == layout)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_job_at_the_least_memory_of_each_layout(target, path, witnesses, right, layout):
    with planned(target, layout) as (circuit, limit), target.open(path, limit=limit) as srs:
        assert circuit.prove(srs, *witnesses, witnesses[0]) == [*right, right[0]]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_names_the_witness_at_fault(target, path, witnesses, right, layout):
    unsatisfied, unreduced = SYSTEMS[1].with_aux(900, 12345), LentWitness(SYSTEMS[1])
    unreduced.arrays["other_values"][-1] = NOT_A_SCALAR
    with planned(target, layout) as (circuit, limit), target.open(path, limit=limit) as srs:
        reason = f"witness 1: .* does not satisfy constraint {unsatisfied.first_failure()}$"
        refused(UNSATISFIED, reason, circuit.prove, srs, witnesses[0], LentWitness(unsatisfied))
        reason = r"\] witness 0: aux\[999\] is not below the modulus"
        refused(ASSIGNMENT, reason, circuit.prove, srs, unreduced, witnesses[0])
        assert circuit.prove(srs, witnesses[1]) == right[1:]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("array", ["row_ends", "columns", "ids", "coefficients"])
def test_arrays_that_are_written_over_fail_that_job_alone(
    target, path, witnesses, right, layout, array
):
    lent = LentCircuit(SYSTEMS[0], BLOCK_ROWS)
    with planned(target, layout, lent) as (circuit, limit), target.open(path, limit=limit) as srs:
        lent.write_over(array)
        refused(UNSATISFIED, "does not satisfy", circuit.prove, srs, witnesses[0])
        with LentCircuit(SYSTEMS[0], BLOCK_ROWS).on(target) as sound:
            assert sound.prove(srs, witnesses[0]) == right[:1]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_job_takes_what_its_plan_says(emulated, path, witnesses, right, layout):
    controls = emulated.library.c
    emulated.upload(witnesses[0].arrays["ones"])  # the card's ring is made once
    pinned_before = controls.emulated_used_bytes(-1)

    def uploads_of(count):
        before = controls.emulated_uploaded_bytes()
        assert circuit.prove(srs, *witnesses[:1] * count) == right[:1] * count
        return controls.emulated_uploaded_bytes() - before

    with planned(emulated, layout) as (circuit, limit), emulated.open(path, limit=limit) as srs:
        job = {"circuit": circuit.handle, "other_count": witnesses[0].struct.other_count}
        plan = plan_job(emulated, memory_limit=limit, **job)
        emulated.library.wait_for_load(srs)
        uploads_of(1)
        alone, together = uploads_of(1), uploads_of(2)
        pinned = controls.emulated_used_bytes(-1) - pinned_before
        assert plan.device_bytes <= controls.emulated_used_bytes(0) <= limit
    assert plan.host_key_bytes <= pinned < plan.host_key_bytes + 5 * 4096  # in whole pages
    assert plan.evaluates_on_host == (plan.host_work_bytes > 0) == (layout == "on the host")
    assert alone == pytest.approx(plan.upload_bytes, rel=0.1)
    assert 2 * alone - together == plan.shared_upload_bytes
    assert (plan.shared_upload_bytes > 0) == plan.shares_work == (layout != "on the host")
    eventually(lambda: controls.emulated_used_bytes(-1) == pinned_before)


@pytest.mark.parametrize("layout", ["whole", "three vectors"])
def test_matrices_that_stream_are_copied_within_the_hosts_limit(
    emulated, path, witnesses, right, layout
):
    controls = emulated.library.c
    emulated.upload(witnesses[0].arrays["ones"])  # the card's ring is made once
    before = controls.emulated_used_bytes(-1)
    with (
        planned(emulated, layout) as (circuit, limit),
        LentCircuit(SYSTEMS[0], BLOCK_ROWS).on(emulated) as another,
    ):
        host_limit = circuit.job_sizes(witnesses[0]).matrix_bytes // 2
        options = {"limit": limit, "host_limit": host_limit, "circuit": circuit.handle}
        with emulated.open(path, **options) as srs:
            for each in circuit, another, circuit:
                assert each.prove(srs, *witnesses) == right
                assert 0 <= controls.emulated_used_bytes(-1) - before - host_limit < 4096
    eventually(lambda: controls.emulated_used_bytes(-1) == before)


def test_a_witness_arrives_during_the_kernels_of_the_one_before(emulated, path, witnesses, right):
    controls, seen = emulated.library.c, []

    @ctypes.CFUNCTYPE(None)
    def on_launch():
        if len(seen) == last_kernel:
            arrived.append(wait_for_more_than(before + alone))
        seen.append(controls.emulated_uploaded_bytes())

    def wait_for_more_than(count):
        eventually(lambda: controls.emulated_uploaded_bytes() > count)
        return True

    with LentCircuit(SYSTEMS[0]).on(emulated) as circuit, emulated.open(path) as srs:
        circuit.prove(srs, witnesses[0])
        last_kernel, arrived, before = -1, [], controls.emulated_uploaded_bytes()
        controls.emulated_on_launch(on_launch)
        circuit.prove(srs, witnesses[0])
        last_kernel, alone = len(seen) - 1, controls.emulated_uploaded_bytes() - before
        before += alone
        seen.clear()
        assert circuit.prove(srs, *witnesses[:1] * 2) == right[:1] * 2
    assert arrived == [True]


@pytest.mark.parametrize("layout", ["windows", "overlapped"])
@pytest.mark.parametrize("kernel", [1, 20, 150])
def test_a_job_gives_way_or_is_cancelled_at_any_kernel(
    emulated, path, witnesses, right, layout, kernel
):
    reached = threading.Event()

    @ctypes.CFUNCTYPE(None)
    def on_launch():
        if next(launches) == kernel:
            reached.set()
            threading.Event().wait(0.05)  # for the other thread to reach the library

    def urgently():
        assert reached.wait(60)
        return circuit.prove(srs, witnesses[1], urgent=True)

    with planned(emulated, layout) as (circuit, limit), emulated.open(path, limit=limit) as srs:
        emulated.library.wait_for_load(srs)
        launches = itertools.count()
        emulated.library.c.emulated_on_launch(on_launch)
        with ThreadPoolExecutor(1) as pool:
            urgent = pool.submit(urgently)
            assert circuit.prove(srs, *witnesses) == right
            assert urgent.result() == right[1:]
        reached.clear()
        launches, asked = itertools.count(), CANCELLER(lambda _: reached.is_set())
        refused(CANCELLED, "cancelled", circuit.prove, srs, *witnesses * 9, cancelled=asked)
        assert circuit.prove(srs, witnesses[0]) == right[:1]


def test_jobs_of_every_kind_take_turns_with_one_key(target, path, witnesses, right):
    """Each needs another plan, and the witness that lists every value needs a larger one."""
    listed = LentWitness(SYSTEMS[0], listed=lambda value: True)
    with (
        target.open(path) as srs,
        LentCircuit(SYSTEMS[0]).on(target) as one,
        LentCircuit(SYSTEMS[0], BLOCK_ROWS).on(target) as other,
        ThreadPoolExecutor(4) as pool,
    ):
        jobs = [
            lambda: one.prove(srs, witnesses[0]),
            lambda: one.prove(srs, listed),
            lambda: [prove_from_vectors(target, srs, SYSTEMS[0])],
            lambda: other.prove(srs, witnesses[0]),
        ]
        assert [job() for job in jobs] == [right[:1]] * 4
        assert list(pool.map(lambda job: job(), jobs * 2)) == [right[:1]] * 8


def test_a_guess_at_free_memory_counts_every_base_that_may_stream(emulated):
    least, bases = emulated.plan(SIZES).least_budget, 96 * (sum(SIZES[1:]) + SIZES[-1])
    assert plan_job(emulated).host_key_bytes == 0
    size = (1 << 30) + (256 << 20) + least + bases // 2
    emulated.library.c.emulated_set_memory(size, size)
    assert 0 < plan_job(emulated, free_bytes=size - (1 << 30)).host_key_bytes < bases
    assert plan_job(emulated).host_key_bytes == bases


def test_what_cannot_be_planned():
    refused(MEMORY, "the VRAM limit is 1000$", plan_job, CPU, memory_limit=1000)
    refused(MEMORY, "1000 are free", plan_job, CPU, free_bytes=1000)
    refused(NO_DEVICE, "no GPU 1", plan_job, CPU, gpu=1)
    refused(ARGUMENT, "reserved", plan_job, CPU, reserved=(0, 1))
    refused(ARGUMENT, "the circuit is used up", plan_job, CPU, circuit=12)
    for sizes in [(0, 7, 4, 4, 4), (1, 6, 4, 4, 4), (1, 7, 4, 6, 4), (1, 2**64 - 1, 4, 4, 4)]:
        refused(ARGUMENT, "no parameters have", plan_job, CPU, sizes)
    refused(ARGUMENT, "is null", CPU.library.c.g16_plan_job, None, None, bytes(112))
    refused(ARGUMENT, "is null", CPU.library.c.g16_plan_job, bytes(120), None, None)
    with LentCircuit(SYSTEMS[0]).on(CPU) as circuit:
        job = {"circuit": circuit.handle, "other_count": 2**64 - 1}
        refused(CIRCUIT, "3 inputs", plan_job, CPU, (4, *SIZES[1:]), **job)
        plan = plan_job(CPU, **job)
    assert plan.host_work_bytes >= plan.device_bytes > 0
