"""A sector that Filecoin's crates have sealed, from its request to the network's verifier.

Only the last test proves PoRep's own circuit. test_witnesses.py compares all 13 witnesses with it.
"""

import os
import signal
import threading
from concurrent.futures import CancelledError

import pytest

from pysupraseal import Engine, InternalError, ParamsError, VerificationError, _prover
from pysupraseal.filecoin import Kind, Request, RequestError, _samples, _workers
from pysupraseal.filecoin._inner_product import srs_path, throwaway_srs
from pysupraseal.filecoin._messages import as_request
from support.engine import PATIENCE
from support.filecoin import message, request_for, seeded_program, worker_ids
from support.process import command
from support.published import is_accepted
from support.waiting import eventually

NAME = "porep-non-interactive"


@pytest.fixture
def sector(stand_in):
    return request_for(NAME, stand_in)


@pytest.fixture
def engine():
    with Engine(devices="cpu", producers=2) as engine:
        yield engine


@pytest.fixture
def before_witness(sector, monkeypatch):
    """Takes a function that is called with each partition's number, and lists those numbers."""
    real_witness, made = Request.witness, []

    def install(action):
        def witness(request, partition, *, cancelled):
            made.append(partition)
            action(partition)
            return real_witness(request, partition, cancelled=cancelled)

        monkeypatch.setattr(Request, "witness", witness)
        return made

    return install


def test_filecoin_accepts_the_aggregate_for_its_sector_alone(sector, stand_in, engine):
    job = sector.submit(engine, name="mine")
    proof = job.result()
    assert (len(proof), job.progress, job.name, job.running()) == (14_164, (13, 13), "mine", False)
    assert all(job.timings)
    assert job.produce_seconds > 0
    other = _samples.seal(_samples.SAMPLES[NAME])
    assert [is_accepted(each, proof, stand_in) for each in (message(NAME), other)] == [True, False]
    assert sector.verify(proof)
    assert not as_request(other, stand_in).verify(proof)

    count_at = 5 * 288 + 48
    assert proof[count_at] == 16
    for wrong in (
        b"",
        proof[:-1],
        proof + b"\0",
        bytes(len(proof)),
        bytes(288) + proof[288:],
        proof[288:576] + proof[:288] + proof[576:],
        proof[:count_at] + b"\x0f" + proof[count_at + 1 :],
        proof[:count_at] + b"\xff" * 4 + proof[count_at + 4 :],
        proof[:-96] + proof[-48:] * 2,
    ):
        assert not sector.verify(wrong)


def test_c2_aggregates_on_one_thread(stand_in, tmp_path, monkeypatch):
    monkeypatch.setenv("RAYON_NUM_THREADS", "1")
    _workers.idle.shrink_to(0)
    (path := tmp_path / "c1.json").write_bytes(message(NAME)["vanilla_proof"])
    facts = command("c2", path, "--params", stand_in, "--device", "cpu", "--json").json()
    _workers.idle.shrink_to(0)
    assert facts["partitions"] == 13
    assert is_accepted(message(NAME), bytes.fromhex(facts["proof"]), stand_in)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.unlink(), r"v1\.srs is missing.*fetch-params"),
        (lambda path: path.write_bytes(b""), "is cut short"),
        (lambda path: path.write_bytes(path.read_bytes()[:-1]), "is cut short"),
        (lambda path: path.write_bytes(throwaway_srs(8)), "16 powers, and 13 partitions need 32"),
    ],
)
def test_a_bad_srs_is_named_before_any_proving(damage, cause, sector, engine, before_witness):
    made = before_witness(lambda _: None)
    damage(srs_path(sector.parameters.folder))
    with pytest.raises(ParamsError, match=cause):
        sector.submit(engine)
    assert made == []


def test_a_damaged_point_ends_the_job_before_its_partitions(sector, engine, before_witness):
    with srs_path(sector.parameters.folder).open("r+b") as file:
        file.seek(4 + 3 * 48)
        file.write(b"\xff" * 48)
    released = threading.Event()
    made = before_witness(lambda _: released.wait(PATIENCE))
    try:
        with pytest.raises(ParamsError, match=r"cannot aggregate with .*\.srs: .* is damaged"):
            sector.submit(engine).result()
    finally:
        released.set()
    eventually(lambda: engine.stats().cancelled_jobs == 1)
    assert len(made) <= 2


def test_an_aggregate_that_does_not_verify_is_not_returned(sector, engine):
    path = srs_path(sector.parameters.folder)
    half = 2 * (4 + 256 * 48)
    path.write_bytes(path.read_bytes()[:half] + throwaway_srs()[half:])  # other secrets in G2
    with pytest.raises(VerificationError, match=r"rejects the proof: .*\.srs"):
        sector.submit(engine).result()


def test_a_partition_whose_process_dies_is_made_again_alone(sector, engine, before_witness):
    def die_once(partition):
        if partition == 7 and made.count(7) == 1:
            raise InternalError("ended by signal 9")

    made = before_witness(die_once)
    assert sector.verify(sector.submit(engine).result())
    assert sorted(made) == sorted([*range(13), 7])


def test_a_partition_whose_proof_is_wrong_is_proved_again_alone(
    sector, engine, before_witness, monkeypatch
):
    made, real_finish = before_witness(lambda _: None), _prover.PendingProof.finish
    faults = iter([None] * 5 + [VerificationError("the proof does not verify")])

    def finish(pending):
        proof = real_finish(pending)
        if fault := next(faults, None):
            raise fault
        return proof

    monkeypatch.setattr(_prover.PendingProof, "finish", finish)
    assert sector.verify(sector.submit(engine).result())
    assert (len(made), set(made), engine.stats().retries) == (14, set(range(13)), 1)


def test_the_partitions_outlive_the_aggregating_process(sector, before_witness):
    def kill_every_worker(partition):
        if partition == 12 and made.count(12) == 1:
            eventually(lambda: _workers.idle.lent)
            for worker in worker_ids():
                os.kill(worker, signal.SIGKILL)

    made = before_witness(kill_every_worker)
    with Engine(devices="cpu", producers=1) as engine:
        assert sector.verify(sector.submit(engine).result())
    assert [each for each in made if each != 12] == list(range(12))


def test_a_bad_partition_fails_the_job_with_its_cause(sector, engine, before_witness):
    def refuse(partition):
        if partition == 3:
            raise RequestError("a bad path")

    made = before_witness(refuse)
    with pytest.raises(RequestError, match="a bad path"):
        sector.submit(engine).result()
    assert made.count(3) == 1


@pytest.mark.parametrize("by_closing", [False, True])
def test_cancelling_ends_the_partitions_and_the_process(by_closing, sector, engine, before_witness):
    released = threading.Event()
    made = before_witness(lambda _: released.wait(PATIENCE))
    job = sector.submit(engine)
    job.add_done_callback(lambda _: released.set())
    eventually(lambda: made and _workers.idle.lent)
    assert job.running()
    engine.close(cancel=True) if by_closing else job.cancel()
    with pytest.raises(CancelledError):
        job.result()
    eventually(lambda: not _workers.idle.lent)
    assert engine.stats().cancelled_jobs == 1


def test_challenges_that_were_not_drawn_from_comm_r_are_refused(tmp_path):
    sparse = _samples.Sample(Kind.POREP, 15, is_sealed=False)
    with pytest.raises(InternalError, match="cannot answer challenges that are drawn from comm_r"):
        _samples.seal(sparse)
    with seeded_program():
        seeded = _samples.seal(sparse)
        assert as_request(seeded, tmp_path).partition_count == 13
    with pytest.raises(RequestError, match="partition 0 do not verify: challenge"):
        as_request(seeded, tmp_path)


@pytest.mark.large
def test_filecoin_accepts_the_aggregate_of_the_real_circuit(folder_for, best_device):
    folder = folder_for("porep")
    with Engine(devices=best_device) as engine:
        proof = request_for(NAME, folder).submit(engine).result()
    assert is_accepted(message(NAME), proof, folder)
