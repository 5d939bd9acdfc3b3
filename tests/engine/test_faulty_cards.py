"""An engine over emulated GPUs that flip a bit, hang in a kernel, or are full."""

import ctypes
import itertools
import math
import threading
from functools import partial

import pytest

from pysupraseal import (
    MODULUS,
    Circuit,
    Engine,
    NoCeremonyWarning,
    OutOfMemoryError,
    Priority,
    UnsatisfiedError,
    VerifyingKey,
    Witness,
    _synthetic,
    setup,
    verify,
)
from pysupraseal._core.scalars import encode
from support.apart import emulated_controls, run_on_emulated_gpus
from support.engine import PATIENCE, ManualTimer, filling, proves
from support.samples import first_base
from support.waiting import eventually


def proof_despite_a_flip(engine, victim, submit):
    """One bit of the bytes `victim` flips on the card, before the first kernel that reads them."""
    controls, flips, retries = emulated_controls(), [], engine.stats().retries

    @ctypes.CFUNCTYPE(None)
    def flip():
        if not any(flips):
            flips.append(controls.emulated_flip(victim, len(victim)))

    controls.emulated_on_launch(flip)
    proof = submit().result(PATIENCE)
    controls.emulated_on_launch(None)
    assert any(flips)
    assert engine.stats().retries == retries + 1, engine.stats()
    return proof


def flip_under_assignments(folder):
    emulated_controls()
    for (name, shape), priority in zip(_synthetic.SHAPES.items(), itertools.cycle(Priority)):
        circuit = _synthetic.Circuit(shape.shrunk(shape.constraints.bit_length() - 6))
        circuit.write_params(path := folder / f"{name}.params")
        witness = _synthetic.Witness(circuit)
        with Engine(devices=0, idle_seconds=math.inf) as engine:
            engine.preload(path)
            submit = partial(engine.submit, path, [filling(witness)], priority=priority)
            for victim in (witness.inputs[1].tobytes(), first_base(path)):
                proof = proof_despite_a_flip(engine, victim, submit)
                assert verify(VerifyingKey(path), proof, witness.assignment.public_inputs)


def test_a_flipped_value_or_base_costs_each_kind_of_proof_one_retry(tmp_path):
    run_on_emulated_gpus(flip_under_assignments, tmp_path)


def flip_under_witnesses():
    emulated_controls()
    factor, root = 3**150, 5**100
    square = factor * root * root % MODULUS
    circuit = Circuit.from_rows([({2: factor}, {2: 1}, {1: 1})], input_count=2, aux_count=1)
    with pytest.warns(NoCeremonyWarning):
        params = setup(circuit, device="cpu")
    with Engine(devices=0, idle_seconds=math.inf) as engine:
        engine.preload(params)
        submit = partial(engine.submit, params, [Witness([1, square, root])], circuit=circuit)
        for victim in (encode(root), encode(factor), first_base(params.path)):
            proof = proof_despite_a_flip(engine, victim, submit)
            assert verify(params.verifying_key, proof, [square])
        with pytest.raises(UnsatisfiedError, match="constraint 0"):
            engine.submit(params, [Witness([1, square, 5])], circuit=circuit).result(PATIENCE)
        assert engine.stats().retries == 3


def test_a_flip_under_a_witness_is_retried_and_an_unsatisfied_witness_is_not():
    run_on_emulated_gpus(flip_under_witnesses)


def hang_in_a_kernel(path, witness):
    controls, timers, hung = emulated_controls(), [], []
    threading.Timer = lambda _, *call: ManualTimer(timers, *call)

    @ctypes.CFUNCTYPE(None)
    def hang_once():
        if not hung:
            hung.append(hang_once)
            threading.Event().wait()

    with Engine(devices="all", device_timeout=7, idle_seconds=math.inf) as engine:
        engine.preload(path)
        controls.emulated_on_launch(hang_once)
        job = engine.submit(path, [witness.assignment])
        eventually(lambda: hung)
        assert engine.stats().devices[0].jobs == (job.name,)
        timers[0].fire()
        assert proves(job, path, witness)
        assert [each.out_because for each in engine.stats().devices] == ["no answer in 7 s", None]


def test_a_job_leaves_a_card_that_hangs_and_the_process_can_end(tiny):
    run_on_emulated_gpus(hang_in_a_kernel, tiny[0], tiny[1][0])


def preload_onto_a_full_card(path):
    controls = emulated_controls()
    with Engine(devices=0) as engine:
        controls.emulated_set_memory(1000, 1000)
        with pytest.raises(OutOfMemoryError, match="1000 are free"):
            engine.preload(path, keep=True)
        controls.emulated_set_memory(8 << 30, 8 << 30)
        engine.preload(path, keep=True)
        assert controls.emulated_used_bytes(0) > 0


def test_a_preload_that_found_the_card_full_works_once_there_is_room(tiny):
    run_on_emulated_gpus(preload_onto_a_full_card, tiny[0])
