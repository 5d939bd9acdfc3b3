import numpy as np
import pytest

from pysupraseal import MODULUS, Prover, setup, verify
from pysupraseal._synthetic import SHAPES
from support import porep
from support.systems import contents, evaluate, unpacked


@pytest.mark.parametrize(("halvings", "tile_rows"), [(17, 1 << 16), (14, 1 << 16), (12, 1500)])
def test_it_is_satisfied_and_has_poreps_counts(halvings, tile_rows, monkeypatch):
    monkeypatch.setattr(porep, "_TILE_ROWS", tile_rows)
    monkeypatch.setattr(porep, "MOST_ROWS", 8 * tile_rows)
    model, shape = porep.Porep(halvings), SHAPES["porep"].shrunk(halvings)
    circuit, witness = model.circuit(), model.witness(seed=1)
    held, values = contents(circuit), unpacked(circuit._fit(witness))
    for row in held["rows"]:
        a, b, c = (evaluate(side.items(), values) for side in row)
        assert a * b % MODULUS == c

    assert (circuit.constraint_count, circuit.input_count) == (shape.constraints, shape.inputs)
    assert circuit.aux_count == shape.aux == len(witness) - shape.inputs
    lengths = np.array([list(map(len, row)) for row in held["rows"]])
    lacking = (np.array(porep.TERMS) >> halvings) - lengths.sum(axis=0)
    assert lacking[0] == lacking[2] == 0
    assert 0 <= lacking[1] <= shape.inputs + 1  # B follows the rows, and the inputs' have none
    assert lengths.max() >= 100
    assert (lengths <= 3).mean() > 0.99
    densities = [sum(held[name]) for name in ("a_aux", "b_input", "b_aux")]
    assert np.allclose(densities, [porep.A_AUX >> halvings, 1, porep.B_AUX >> halvings], atol=1)
    assert len({value for value in values[shape.inputs :] if value > 1}) == round(0.013 * shape.aux)


@pytest.mark.filterwarnings("ignore::pysupraseal.NoCeremonyWarning")
def test_its_witnesses_are_proved(device):
    model = porep.Porep(17)
    circuit, witnesses = model.circuit(), [model.witness(seed) for seed in (1, 2)]
    first, second = map(circuit.public_inputs, witnesses)
    with Prover(setup(circuit, device=device), circuit=circuit, device=device) as prover:
        assert verify(prover.params.verifying_key, prover.prove_batch(witnesses), [first, second])
    assert first != second
