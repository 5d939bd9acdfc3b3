import gc
import math
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from py_arkworks_bls12381 import G1Point

from pysupraseal import (
    MODULUS,
    ArgumentError,
    Assignment,
    AssignmentError,
    ClosedError,
    GpuMutex,
    OutOfMemoryError,
    Params,
    ParamsError,
    Prover,
    VerificationError,
    to_scalars,
    verify,
)
from pysupraseal._synthetic import SHAPES, Circuit, Shape, Witness
from support.samples import changed, flipped, outside_subgroup


@pytest.mark.parametrize(("r", "s"), [(0, 0), (MODULUS - 1, 2**200)], ids=["zero", "wide"])
def test_the_proof_is_exact(prover, witness, r, s):
    assert prover.prove(witness.assignment, r=r, s=s) == witness.proof(r, s)


def test_proofs_are_blinded_anew_each_time(prover, witness):
    first, second = prover.prove_batch([witness.assignment] * 2)
    third = prover.prove(witness.assignment)
    raw = [bytes(proof) for proof in (first, second, third)]
    assert len({each[:48] for each in raw}) == len({each[48:144] for each in raw}) == 3
    assert verify(prover.params.verifying_key, third, witness.assignment.public_inputs)


def test_a_batch_keeps_its_order(prover, circuit):
    witnesses, r, s = [Witness(circuit, seed) for seed in range(3)], [1, 2, 3], [4, 5, 6]
    proofs = prover.prove_batch((w.assignment for w in witnesses), r=r, s=s)
    assert proofs == list(map(Witness.proof, witnesses, r, s))


def test_a_proof_tells_its_stages(prover, witness):
    timings = prover.prove(witness.assignment).timings
    assert min(timings.ntt, timings.h_msm, timings.witness_msm, timings.finish) > 0
    assert min(timings.wait, timings.upload, timings.device) >= 0


def test_a_mapped_assignment_is_proved(prover, witness, tmp_path):
    witness.assignment.save(tmp_path / "x.npz")
    assignment = Assignment.load(tmp_path / "x.npz", mmap=True)
    assert prover.prove(assignment, r=1, s=2) == witness.proof(1, 2)


def test_a_circuit_without_aux_values_is_proved(device, tmp_path):
    circuit = Circuit(Shape(3, 2, 0))
    circuit.write_params(tmp_path / "x.params")
    witness = Witness(circuit)
    with Prover(tmp_path / "x.params", device=device) as prover:
        assert prover.prove(witness.assignment, r=1, s=2) == witness.proof(1, 2)


@pytest.mark.parametrize("name", SHAPES)
def test_each_of_filecoins_shapes_is_proved_and_verifies(device, tmp_path, name):
    circuit = Circuit(SHAPES[name].shrunk(SHAPES[name].constraints.bit_length() - 9))
    circuit.write_params(tmp_path / "x.params")
    assignment = Witness(circuit).assignment
    with Prover(tmp_path / "x.params", device=device, verify=False) as prover:
        proof = prover.prove(assignment)
    assert verify(prover.params.verifying_key, proof, assignment.public_inputs)


def test_a_pending_proof_keeps_aux_and_lets_a_b_and_c_go(prover, circuit):
    witness = Witness(circuit)
    expected, alive = witness.proof(1, 2), [weakref.ref(vector) for vector in witness.storage]
    pending = prover.start(witness.assignment, r=1, s=2)
    witness.a[:] = witness.b[:] = witness.c[:] = 0
    del witness
    assert [vector() is not None for vector in alive] == [False, False, False, True]
    assert pending.finish() == expected
    assert alive[3]() is None


def test_a_pending_proof_is_consumed_once(prover, witness):
    finished, closed = prover.start(witness.assignment), prover.start(witness.assignment)
    with finished, closed:
        finished.finish()
    for pending in (finished, closed):
        with pytest.raises(ClosedError, match="already finished or closed"):
            pending.finish()


def test_one_of_many_threads_finishes_a_pending_proof(prover, witness):
    pending = prover.start(witness.assignment, r=1, s=2)
    with ThreadPoolExecutor(4) as pool:
        futures = [pool.submit(pending.finish) for _ in range(4)]
    assert [future.result() for future in futures if not future.exception()] == [
        witness.proof(1, 2)
    ]
    assert sum(isinstance(future.exception(), ClosedError) for future in futures) == 3


def test_a_dropped_pending_proof_is_released_even_in_a_cycle(prover, circuit, witness):
    dropped = Witness(circuit)
    aux, cycle = weakref.ref(dropped.storage[3]), [prover.start(dropped.assignment)]
    cycle.append(cycle)
    del dropped, cycle
    gc.collect()
    assert aux() is None
    assert prover.prove(witness.assignment, r=1, s=2) == witness.proof(1, 2)


def test_a_closed_prover_refuses_work_and_its_pending_proofs_finish(params_path, device, witness):
    with Prover(params_path, device=device) as prover:
        pending = prover.start_batch([witness.assignment], r=[1], s=[2])
    prover.close()
    for use in (lambda: prover.prove(witness.assignment), prover.wait_until_loaded):
        with pytest.raises(ClosedError, match="prover is closed"):
            use()
    assert pending.finish() == [witness.proof(1, 2)]


def test_closing_under_running_threads_gives_right_proofs_or_refusals(params_path, device, witness):
    prover, mutex = Prover(params_path, device=device), GpuMutex()
    with ThreadPoolExecutor(4) as pool:
        futures = [
            pool.submit(prover.prove, witness.assignment, r=r, s=2, mutex=mutex) for r in range(12)
        ]
        assert futures[0].result() == witness.proof(0, 2)
        mutex.close()
        prover.close()
    for r, future in enumerate(futures):
        assert isinstance(future.exception(), ClosedError) or future.result() == witness.proof(r, 2)


def test_a_closed_mutex_is_refused(prover, witness):
    with GpuMutex() as mutex:
        assert prover.prove(witness.assignment, r=1, s=2, mutex=mutex) == witness.proof(1, 2)
    with pytest.raises(ClosedError, match="mutex is closed"):
        prover.prove(witness.assignment, mutex=mutex)


def test_an_unsatisfied_assignment_fails_the_provers_check(prover, params_path, device, witness):
    aux = witness.aux.copy()
    aux[7] = to_scalars([12345])
    bad = changed(witness.assignment, aux=aux)
    with pytest.raises(VerificationError, match="proof 1 does not verify"):
        prover.prove_batch([witness.assignment, bad])
    with Prover(params_path, device=device, verify=False) as unchecked:
        assert not verify(prover.params.verifying_key, unchecked.prove(bad), bad.public_inputs)


def test_an_assignment_that_does_not_fit_is_refused(prover, witness):
    with pytest.raises(AssignmentError, match=r"189.*190|190.*189"):
        prover.prove(changed(witness.assignment, aux=witness.aux[:-1]))
    for name in ("a", "inputs", "aux"):
        vector = getattr(witness, name).copy()
        vector[3] = 2**64 - 1
        with pytest.raises(AssignmentError, match="modulus"):
            prover.prove(changed(witness.assignment, **{name: vector}))
    assert prover.prove(witness.assignment, r=1, s=2) == witness.proof(1, 2)


def test_bad_arguments_of_a_call_are_refused(prover, witness):
    assignment = witness.assignment
    for call, cause in [
        (lambda: prover.prove(assignment, r=MODULUS), "r.* is not below the modulus"),
        (lambda: prover.prove(assignment, s=-1), "s.* is negative"),
        (lambda: prover.prove(assignment, mutex=object()), "must be a GpuMutex"),
        (lambda: prover.prove([assignment]), "an Assignment or a Witness, not list"),
        (lambda: prover.prove_batch(assignment), "expected a list"),
        (lambda: prover.prove_batch([]), "no assignments"),
        (lambda: prover.prove_batch([assignment], r=[1, 2]), "2 values for 1 assignments"),
        (lambda: prover.prove_batch([assignment], r=1), "sequence of integers"),
    ]:
        with pytest.raises(ArgumentError, match=cause):
            call()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("device", "gpu"),
        ("device", "cuda:-1"),
        ("device", 0),
        ("vram_limit", "lots"),
        ("idle_seconds", -1),
        ("idle_seconds", math.nan),
        ("idle_seconds", "5"),
    ],
)
def test_bad_options_are_refused_by_name(params_path, name, value):
    with pytest.raises(ArgumentError, match=f"^{name} is"):
        Prover(params_path, **{name: value})


@pytest.mark.parametrize("idle_seconds", [0, math.inf])
def test_memory_options_leave_the_proof_exact(params_path, device, witness, idle_seconds):
    options = {"device": device, "vram_limit": "1GiB", "idle_seconds": idle_seconds}
    with Prover(Params(params_path), **options) as prover:
        for r in range(2):
            assert prover.prove(witness.assignment, r=r, s=2) == witness.proof(r, 2)


def test_too_low_a_limit_is_refused(params_path, device, witness):
    with (
        pytest.raises(OutOfMemoryError),
        Prover(params_path, device=device, vram_limit=100) as prover,
    ):
        prover.prove(witness.assignment)


def test_loading_reports_progress_to_its_end(prover):
    told = []
    prover.wait_until_loaded(progress=lambda *bytes_done: told.append(bytes_done))
    assert told[-1][0] == told[-1][1] > 0


def test_a_check_of_the_file_can_be_interrupted(params_path, device, witness):
    def interrupt(*_):
        raise KeyboardInterrupt

    with Prover(params_path, device=device) as prover:
        for check in (prover.wait_until_loaded, prover.params.digest):
            with pytest.raises(KeyboardInterrupt):
                check(progress=interrupt)
        assert prover.prove(witness.assignment, r=1, s=2) == witness.proof(1, 2)


def test_a_point_off_the_curve_fails_the_wait_and_the_proof(params_path, device, witness, tmp_path):
    (tmp_path / "bad.params").write_bytes(flipped(params_path.read_bytes(), -50))
    with Prover(tmp_path / "bad.params", device=device) as prover:
        for use in (prover.wait_until_loaded, lambda: prover.prove(witness.assignment)):
            with pytest.raises(ParamsError, match=r"bad\.params"):
                use()


def test_no_proof_leaves_the_subgroup_even_unverified(params_path, device, witness, tmp_path):
    raw, first_of_h = bytearray(params_path.read_bytes()), 868 + 96 * 5 + 4
    raw[first_of_h : first_of_h + 96] = outside_subgroup(G1Point).to_xy_bytes_be()
    (tmp_path / "bad.params").write_bytes(raw)
    with (
        Prover(tmp_path / "bad.params", device=device, verify=False) as prover,
        pytest.raises(ParamsError, match="subgroup"),
    ):
        prover.prove(witness.assignment, r=1, s=2)
