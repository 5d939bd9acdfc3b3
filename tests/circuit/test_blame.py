"""A wrong proof of a checked witness is not the witness's fault."""

import pytest

from pysupraseal import Circuit, Engine, Prover, VerificationError, Witness, setup
from support.engine import PATIENCE


@pytest.mark.filterwarnings("ignore::pysupraseal.NoCeremonyWarning")
def test_good_points_in_wrong_places_are_laid_to_the_file_or_the_device(tmp_path):
    circuit = Circuit.from_rows([({2: 1}, {2: 1}, {1: 1})] * 5, input_count=2, aux_count=1)
    params, witness = setup(circuit, device="cpu"), Witness([1, 9, 3])
    raw, at = bytearray(params.path.read_bytes()), len(bytes(params.verifying_key)) + 4
    raw[at : at + 192] = raw[at + 96 : at + 192] + raw[at : at + 96]
    (path := tmp_path / "swapped.params").write_bytes(raw)
    blame = r"the witness satisfies its circuit, so either .*swapped\.params is damaged.*digest"
    with Prover(path, circuit=circuit, device="cpu") as prover, Engine(devices="cpu") as engine:
        with pytest.raises(VerificationError, match=blame):
            prover.prove(witness)
        with pytest.raises(VerificationError, match=f"twice, and {blame}"):
            engine.submit(path, [witness], circuit=circuit).result(PATIENCE)
