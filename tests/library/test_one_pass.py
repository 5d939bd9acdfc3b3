"""A job's witnesses share one pass over the bases, from the device, the host or the file."""

import ctypes
import os
from itertools import compress

import pytest

from support.c_abi import ASSIGNMENT, PARAMS
from support.circuit_abi import LentCircuit, LentWitness, prove_from_vectors
from support.probe import TARGETS
from support.refusals import NOT_A_SCALAR, refused
from support.row_systems import bit_system
from support.waiting import eventually

CPU = TARGETS["cpu"]
SYSTEMS = [bit_system(2000, seed) for seed in range(7)]
WITNESSES = list(map(LentWitness, SYSTEMS))
SIZES = 3, 2047, 2000, *(sum(SYSTEMS[0].dense(matrix)) for matrix in (0, 1, 1))
BASES_BYTES = 96 * (sum(SIZES[1:]) + SIZES[-1])


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("params") / "bits.params"
    with LentCircuit(SYSTEMS[0]).on(CPU) as circuit:
        path.write_bytes(circuit.setup())
    return path


@pytest.fixture(scope="module")
def right(path):
    with CPU.open(path) as srs:
        return [prove_from_vectors(CPU, srs, system) for system in SYSTEMS]


def streaming_limit(circuit, overlapped=True):
    """Under it no base is resident. The matrices are if it is `overlapped`."""
    job, limit = circuit.job_sizes(WITNESSES[0]), circuit.target.plan(SIZES).least_budget
    plan = circuit.target.plan(SIZES, job, limit=limit)
    while plan.overlapped != overlapped or plan.witnesses_at_once == 1:
        assert limit < BASES_BYTES << 4
        plan = circuit.target.plan(SIZES, job, limit=(limit := limit + 4096))
    assert not plan.resident
    assert plan.slices > 1
    assert plan.witnesses_at_once < len(WITNESSES)
    return limit


@pytest.mark.parametrize("count", [2, 5, 6, 7])
def test_witnesses_that_are_summed_at_once(target, path, right, count):
    with LentCircuit(SYSTEMS[0]).on(target) as circuit, target.open(path) as srs:
        assert target.plan(SIZES, circuit.job_sizes(WITNESSES[0])).witnesses_at_once == 5
        assert circuit.prove(srs, *WITNESSES[:count]) == right[:count]


@pytest.mark.parametrize("count", [3, 4, 7])
@pytest.mark.parametrize("matrices", ["resident", "streaming"])
def test_many_witnesses_are_summed_before_the_first_h(target, path, right, count, matrices):
    with LentCircuit(SYSTEMS[0], block_rows=[300]).on(target) as circuit:
        limit = streaming_limit(circuit, overlapped=matrices == "resident")
        plan = target.plan(SIZES, circuit.job_sizes(WITNESSES[0]), limit=limit)
        assert plan.slice_words_apart > plan.slice_words
        with target.open(path, limit=limit) as srs:
            assert circuit.prove(srs, *WITNESSES[:count]) == right[:count]


def test_witnesses_that_differ_in_what_they_list(target, path, right):
    """One lists some of its bits as other values, all in one place, so slices there are shorter."""
    listed = [index < 300 or value > 1 for index, value in enumerate(SYSTEMS[1].aux)]
    values, uneven = list(compress(SYSTEMS[1].aux, listed)), LentWitness(SYSTEMS[1])
    uneven.struct.others = uneven.lend_bits("others", listed)
    uneven.arrays["ones"] &= ~uneven.arrays["others"]
    uneven.struct.other_values = uneven.lend_scalars("other_values", values)
    uneven.struct.other_count = len(values)
    with LentCircuit(SYSTEMS[0]).on(target) as circuit:
        for limit in 0, streaming_limit(circuit) + 20_000:
            with target.open(path, limit=limit) as srs:
                batch = WITNESSES[0], uneven, uneven, WITNESSES[0]
                assert circuit.prove(srs, *batch) == [right[0], right[1], right[1], right[0]]


@pytest.mark.parametrize("place", [0, 1, 4])
@pytest.mark.parametrize("streams", [False, True])
def test_the_witness_at_fault_is_named(target, path, right, place, streams):
    unreduced = LentWitness(SYSTEMS[1])
    unreduced.arrays["other_values"][0] = NOT_A_SCALAR
    batch = *WITNESSES[:place], unreduced, *WITNESSES[place:4]
    with (
        LentCircuit(SYSTEMS[0]).on(target) as circuit,
        target.open(path, limit=streaming_limit(circuit) if streams else 0) as srs,
    ):
        refused(ASSIGNMENT, rf"witness {place}: aux\[31\]", circuit.prove, srs, *batch)
        assert circuit.prove(srs, *WITNESSES[:4]) == right[:4]


@pytest.mark.parametrize("host_limit", [1, 100_001, 300_000, 0])
def test_bases_that_get_no_copy_stream_from_the_file(target, path, right, host_limit):
    with LentCircuit(SYSTEMS[0]).on(target) as circuit:
        options = {"limit": streaming_limit(circuit), "host_limit": host_limit}
        with target.open(path, circuit=circuit.handle, **options) as srs:
            assert circuit.prove(srs, *WITNESSES) == right
            assert prove_from_vectors(target, srs, SYSTEMS[1]) == right[1]


@pytest.mark.parametrize("host_limit", [1, 300_000])
def test_the_host_keeps_to_its_limit_and_only_h_crosses_for_each_proof(emulated, path, host_limit):
    controls = emulated.library.c
    emulated.upload(WITNESSES[0].arrays["ones"])  # the card's ring is made once
    before = controls.emulated_used_bytes(-1)

    def uploads_of(count):
        sent = controls.emulated_uploaded_bytes()
        circuit.prove(srs, *WITNESSES[:count])
        return controls.emulated_uploaded_bytes() - sent

    with (
        LentCircuit(SYSTEMS[0]).on(emulated) as circuit,
        emulated.open(path, limit=streaming_limit(circuit), host_limit=host_limit) as srs,
    ):
        uploads_of(1)
        alone, together = uploads_of(1), uploads_of(7)
        assert controls.emulated_used_bytes(-1) - before <= host_limit + 2 * 4096
    assert BASES_BYTES < alone < 1.02 * BASES_BYTES
    assert together - alone == pytest.approx(6 * 96 * SIZES[1], rel=0.05)
    eventually(lambda: controls.emulated_used_bytes(-1) == before)


@pytest.mark.parametrize("section", ["h", "l", "b_g2"])
@pytest.mark.parametrize("change", ["swap", "flip", "cut"])
def test_a_file_that_changes_while_it_streams(target, path, right, tmp_path, section, change):
    (copy := tmp_path / "copy.params").write_bytes(raw := path.read_bytes())
    h, width = 864 + 4 + 3 * 96 + 4, 192 if section == "b_g2" else 96
    at = {"h": h + 2000 * 96, "l": h + 2047 * 96 + 4, "b_g2": len(raw) - 2 * 192}[section]
    first, second = raw[at : at + width], raw[at + width : at + 2 * width]
    with LentCircuit(SYSTEMS[0]).on(target) as circuit:
        options = {"limit": streaming_limit(circuit), "host_limit": 50_000}
        with (
            target.open(copy, circuit=circuit.handle, **options) as srs,
            copy.open("r+b", 0) as file,
        ):
            assert circuit.prove(srs, WITNESSES[0]) == right[:1]
            os.pwrite(file.fileno(), second + first if change == "swap" else b"\x17\x17", at)
            file.truncate(at if change == "cut" else len(raw))
            refused(PARAMS, "has changed since", circuit.prove, srs, *WITNESSES[:2])
            os.pwrite(file.fileno(), raw, 0)
            assert circuit.prove(srs, WITNESSES[1]) == right[1:2]


def test_summing_together_launches_far_fewer_kernels(emulated, path):
    launches = []
    count_launch = ctypes.CFUNCTYPE(None)(lambda: launches.append(1))
    with LentCircuit(SYSTEMS[0]).on(emulated) as circuit, emulated.open(path) as srs:
        circuit.prove(srs, WITNESSES[0])
        emulated.library.c.emulated_on_launch(count_launch)
        circuit.prove(srs, WITNESSES[0])
        alone = len(launches)
        circuit.prove(srs, *WITNESSES[:5])
        emulated.library.c.emulated_on_launch(None)
    assert len(launches) - alone < 4 * alone
