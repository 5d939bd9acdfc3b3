"""bellperson proves with our parameters, we prove with bellperson's, and the bytes agree."""

import json
from collections import defaultdict

import pytest

from pysupraseal import Circuit, Prover, Witness, prepare_key, setup

SEED = 7


def read_listing(text):
    """The circuit, witness, r and s that native-setup prints."""
    lines = defaultdict(list)
    for kind, *rest in map(json.loads, text.splitlines()):
        lines[kind].append(rest)
    inputs, aux = len(lines["input"]), len(lines["aux"])
    first = {"input": 0, "aux": inputs}
    rows = (
        [[(first[kind] + index, int(factor, 16)) for kind, index, factor in side] for side in row]
        for row in lines["row"][:-inputs]
    )
    return (
        Circuit.from_rows(rows, input_count=inputs, aux_count=aux),
        Witness(int(value, 16) for (value,) in lines["input"] + lines["aux"]),
        *(int(value, 16) for value in lines["blinding"][0]),
    )


@pytest.mark.filterwarnings("ignore::pysupraseal.NoCeremonyWarning")
@pytest.mark.parametrize("shape", ["chain:100", "sha256:3"])
def test_either_setup_serves_both_provers(run, device, shape):
    circuit, witness, r, s = read_listing(run("native-setup", "theirs.params", shape, SEED))
    setup(circuit, "ours.params", device=device)
    for path, *key in (["ours.params", "ours.vk"], ["theirs.params"]):
        _, theirs = run("native-prover", path, shape, SEED, 1, *key).split()
        with Prover(path, circuit=circuit, device=device) as prover:
            assert bytes(prover.prove(witness, r=r, s=s)).hex() == theirs


def test_a_key_prepared_from_bellpersons_parameters_gives_its_bytes(run, device, caplog):
    shape = "chain:100" if device == "cpu" else "sha256:3"
    circuit, witness, r, s = read_listing(run("native-setup", "theirs.params", shape, SEED))
    _, theirs = run("native-prover", "theirs.params", shape, SEED, 1).split()
    prepare_key("theirs.params", circuit, device=device)
    with Prover("theirs.params", circuit=circuit, device=device) as prover:
        assert bytes(prover.prove(witness, r=r, s=s)).hex() == theirs
    assert not caplog.records
