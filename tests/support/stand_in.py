"""A tiny circuit in place of PoRep's, whose partitions each take a core over a minute.

It has the same public inputs, and takes their values from the real witness. So its proofs are real
ones for the real statement, and Filecoin's verifier accepts them under its key.
"""

import warnings

from pysupraseal import Circuit, NoCeremonyWarning, Witness, from_scalars, setup
from pysupraseal._circuit.witness import packed_of
from pysupraseal.filecoin import Kind, Request, _samples


def write_stand_in(files, input_count):
    """Its recording, its parameters and an inner-product SRS."""
    row = {input_count: 1}, {0: 1}, {1: 1}
    circuit = Circuit.from_rows([row], input_count=input_count, aux_count=1)
    circuit.save(files.params_path.with_suffix(".circuit"))
    with warnings.catch_warnings(action="ignore", category=NoCeremonyWarning):
        setup(circuit, files.params_path, device="cpu")
    _samples.make_srs(files.folder)


def cut_witnesses_to_fit(monkeypatch):
    real_witness = Request.witness

    def witness(request, partition, *, cancelled=None):
        whole = real_witness(request, partition, cancelled=cancelled)
        if request.parameters.kind is not Kind.POREP:
            return whole
        inputs = from_scalars(packed_of(whole).inputs)
        return Witness([*inputs, inputs[1]])

    monkeypatch.setattr(Request, "witness", witness)
