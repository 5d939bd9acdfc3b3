"""Setup, and proofs from a packed witness, for a satisfied circuit in PoRep's proportions."""

import math
import statistics
import time
from dataclasses import asdict

import pytest

from pysupraseal import Circuit, Params, Prover, setup, verify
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
