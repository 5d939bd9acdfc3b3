"""Bases as a cache, watched through the emulated GPU's own count of its memory."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from pysupraseal._synthetic import Shape, Witness
from support.c_abi import MEMORY, PARAMS, RefusedError, expected
from support.probe import QUERIES, section_sizes
from support.waiting import eventually

SHAPE = Shape(constraints=100, inputs=4, aux=3000, wide=0.01)
RESERVE = 256 << 20


def used_bytes(emulated):
    return emulated.library.c.emulated_used_bytes(emulated.gpu)


def limit_for_one(target, circuit):
    """Holds all of one circuit's bases, and next to none of another's."""
    sizes = section_sizes(circuit)
    budget = target.plan(sizes).least_budget + circuit.params_bytes + 4096
    limit = budget * 16 // 15  # a sixteenth is held back for preemptors
    assert target.plan(sizes, limit=limit).resident == set(QUERIES)
    return limit


def uploads_of_a_proof(emulated, srs, witness):
    before = emulated.library.c.emulated_uploaded_bytes()
    assert emulated.prove(srs, witness) == expected(witness)
    return emulated.library.c.emulated_uploaded_bytes() - before


@pytest.mark.parametrize("room_for_both", [False, True])
def test_two_circuits_take_turns(emulated, write_circuit, room_for_both):
    (circuit, path), (_, other_path) = write_circuit(SHAPE), write_circuit(SHAPE, "other")
    witness, limit = Witness(circuit), 0 if room_for_both else limit_for_one(emulated, circuit)
    with emulated.open(path, limit=limit) as one, emulated.open(other_path, limit=limit) as other:
        for srs in (one, other):
            emulated.library.wait_for_load(srs)
        emulated.prove(other, witness)
        for srs in (one, other, one):
            reloaded = uploads_of_a_proof(emulated, srs, witness) > circuit.params_bytes / 2
            assert reloaded != room_for_both
            assert room_for_both or used_bytes(emulated) <= limit


def test_four_circuits_from_eight_threads_under_a_cap(target, write_circuit):
    shapes = [Shape(60 << size, 3, 400 << size, wide=0.01) for size in range(4)]
    circuits = [write_circuit(shape, str(shape.aux)) for shape in shapes]
    limit = target.plan(section_sizes(circuits[-1][0])).least_budget + 400_000

    def work(number):
        circuit, path = circuits[number % 4]
        witness = Witness(circuit, number)
        with target.open(path, limit=limit) as srs:
            return [target.prove(srs, witness) == expected(witness) for _ in range(2)]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [[True, True]] * 8


def test_idle_memory_is_given_back_and_returns(emulated, write_circuit):
    circuit, path = write_circuit(SHAPE)
    witness = Witness(circuit)
    with emulated.open(path, idle_seconds=0.02) as srs:
        for _ in range(2):
            assert emulated.prove(srs, witness) == expected(witness)
            eventually(lambda: used_bytes(emulated) == 0)


def test_a_circuit_that_asked_to_stay_outlasts_one_that_did_not(emulated, write_circuit):
    (circuit, path), (_, other_path) = write_circuit(SHAPE), write_circuit(SHAPE, "other")
    witness = Witness(circuit)
    with emulated.open(path) as kept:
        emulated.library.wait_for_load(kept)
        with emulated.open(other_path, idle_seconds=0.01) as brief:
            emulated.prove(brief, witness)
            eventually(lambda: used_bytes(emulated) < circuit.params_bytes)
        assert uploads_of_a_proof(emulated, kept, witness) < circuit.params_bytes / 2


def swap_two_points(path):
    """Keeps the file's size and time, and every point on its curve."""
    status, raw = path.stat(), bytearray(path.read_bytes())
    raw[-384:] = raw[-192:] + raw[-384:-192]
    path.write_bytes(raw)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize(
    "change", [swap_two_points, lambda path: os.truncate(path, 5000)], ids=["swapped", "truncated"]
)
def test_a_file_that_changed_after_eviction_is_an_error(target, write_circuit, change):
    (circuit, path), (_, other_path) = write_circuit(SHAPE), write_circuit(SHAPE, "other")
    witness, limit, original = Witness(circuit), limit_for_one(target, circuit), path.read_bytes()
    with target.open(path, limit=limit) as srs:
        target.library.wait_for_load(srs)
        change(path)
        assert target.prove(srs, witness) == expected(witness)
        with target.open(other_path, limit=limit) as other:
            target.prove(other, witness)
        with pytest.raises(RefusedError, match=r"circuit\.params.* has changed") as refusal:
            target.prove(srs, witness)
        assert refusal.value.code == PARAMS
        path.write_bytes(original)
        assert target.prove(srs, witness) == expected(witness)


@pytest.mark.parametrize("streamed", [False, True], ids=["resident", "streamed"])
def test_overwriting_a_loaded_file_changes_no_proof(target, write_circuit, streamed):
    circuit, path = write_circuit(SHAPE)
    witness, least = Witness(circuit), target.plan(section_sizes(circuit)).least_budget
    with target.open(path, limit=least if streamed else 0) as srs:
        target.library.wait_for_load(srs)
        path.write_bytes(bytes(circuit.params_bytes))
        assert target.prove(srs, witness) == expected(witness)


def test_a_deleted_file_still_serves(emulated, write_circuit):
    circuit, path = write_circuit(SHAPE)
    witness = Witness(circuit)
    with emulated.open(path, idle_seconds=0.01) as srs:
        path.unlink()
        emulated.library.wait_for_load(srs)
        eventually(lambda: used_bytes(emulated) == 0)
        assert emulated.prove(srs, witness) == expected(witness)


def test_a_failed_allocation_leads_to_a_smaller_plan(emulated, write_circuit):
    circuit, path = write_circuit(SHAPE)
    witness, least = Witness(circuit), emulated.plan(section_sizes(circuit)).least_budget
    emulated.library.c.emulated_set_memory(8 << 30, least - 1)
    with emulated.open(path) as srs:
        with pytest.raises(RefusedError, match=f"needs {least} bytes") as refusal:
            emulated.prove(srs, witness)
        assert refusal.value.code == MEMORY
        emulated.library.c.emulated_set_memory(8 << 30, least)
        assert emulated.prove(srs, witness) == expected(witness)


def test_the_plan_follows_what_is_free_now(emulated, write_circuit):
    circuit, path = write_circuit(SHAPE)
    witness, least = Witness(circuit), emulated.plan(section_sizes(circuit)).least_budget
    emulated.library.c.emulated_set_memory(1000, 1000)
    with emulated.open(path) as srs:
        with pytest.raises(RefusedError, match=f"needs {least + RESERVE} bytes.* 1000 are free"):
            emulated.prove(srs, witness)
        emulated.library.c.emulated_set_memory(least + RESERVE, 8 << 30)
        assert emulated.prove(srs, witness) == expected(witness)
        assert used_bytes(emulated) == least
