"""Setup, and proofs from a packed witness, for a PoRep's proportions and for wide values."""

import math
import statistics
import time
from dataclasses import asdict
from itertools import accumulate

import numpy as np
import pytest

from pysupraseal import MODULUS, Circuit, Params, Prover, Witness, setup, to_scalars, verify
from pysupraseal._circuit.assembly import Source
from pysupraseal._circuit.blocks import Block, Matrix
from support.porep import Porep

pytestmark = pytest.mark.filterwarnings("ignore::pysupraseal.NoCeremonyWarning")


@pytest.fixture(scope="module")
def porep(log_size):
    return Porep(27 - log_size)


@pytest.fixture(scope="module")
def circuit(porep):
    return porep.circuit()


@pytest.fixture(scope="module")
def params_path(log_size, tmp_path_factory):
    """test_setup leaves its file here, since the full size takes minutes and 44 GiB."""
    path = tmp_path_factory.mktemp("params") / "porep.params"
    yield path
    path.unlink(missing_ok=True)


def test_load_of_the_compact_file(benchmark, circuit, tmp_path):
    circuit.save(path := tmp_path / "porep.circuit")
    benchmark.extra_info["file_bytes"] = path.stat().st_size
    loaded = benchmark.pedantic(Circuit.load, args=(path,), rounds=3)
    path.unlink()
    assert loaded.term_count == circuit.term_count


def test_setup(benchmark, circuit, params_path, device):
    params = benchmark.pedantic(setup, args=(circuit, params_path), kwargs={"device": device})
    assert (params.input_count, params.aux_count) == (circuit.input_count, circuit.aux_count)


def test_proof_from_a_witness(benchmark, porep, circuit, params_path, device):
    if not params_path.exists():
        setup(circuit, params_path, device=device)
    params, witness, host_seconds = Params(params_path), porep.witness(), []
    options = {"device": device, "verify": False, "idle_seconds": math.inf}
    with Prover(params, circuit=circuit, **options) as prover:
        prover.wait_until_loaded()

        def prove():
            began = time.process_time()
            proof = prover.prove(witness)
            host_seconds.append(time.process_time() - began)
            return proof

        proof = benchmark.pedantic(prove, rounds=3, warmup_rounds=1)
    figures = {"host_processor_s": statistics.median(host_seconds[-3:]), **asdict(proof.timings)}
    benchmark.extra_info.update(figures)
    print(figures)
    assert verify(params.verifying_key, proof, circuit.public_inputs(witness))


@pytest.fixture(scope="module")
def squares(log_size, device):
    """A circuit in which every value is wide and squares the one before, or begins a new chain."""
    rows, aux = 1 << log_size - 7, 127 << log_size - 7
    ends, ids = np.arange(1, rows, dtype=np.uint32), np.zeros(rows - 1, np.uint16)
    blocks = (
        Block(tuple(Matrix(ends, ends + first + step, ids) for step in (0, 0, 1)), to_scalars([1]))
        for first in range(0, aux, rows)
    )
    circuit = Circuit._from_source(Source(1, aux, blocks))
    chain = to_scalars(list(accumulate(range(rows - 1), lambda x, _: x * x % MODULUS, initial=7)))
    everywhere = np.ones(aux, bool)
    values = {"inputs": to_scalars([1]), "other_values": np.tile(chain, (127, 1))}
    witness = Witness.from_packed(aux_count=aux, ones=~everywhere, others=everywhere, **values)
    return circuit, setup(circuit, device=device), witness


@pytest.mark.parametrize("vectors", [None, 5.5, 2.375])
def test_proofs_from_a_wide_witness(benchmark, squares, device, vectors):
    """At 2^27 the limits are 22 and 9.5 GiB."""
    circuit, params, witness = squares
    limit = vectors and int(vectors * 32 * params.domain_size) + (2 << 20)
    with Prover(params, circuit=circuit, device=device, vram_limit=limit) as prover:
        proofs = benchmark.pedantic(prover.prove_batch, args=([witness] * 2,), warmup_rounds=1)
    print(proofs[0].timings)
    assert all(proof.timings.evaluate > 0 for proof in proofs), "the host evaluated the circuit"
