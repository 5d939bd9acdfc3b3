"""What a Cluster adds to an Engine. Run with -s: it prints a table."""

import math
import statistics
import time

import numpy as np
import pytest

from pysupraseal import Circuit, Engine, Witness, setup, verify
from pysupraseal._synthetic import SHAPES
from support.cluster import Nodes, await_devices, psutil
from support.porep import Porep

# isort: split
from pysupraseal.cluster import Cluster

pytestmark = pytest.mark.filterwarnings("ignore::pysupraseal.NoCeremonyWarning")

INPUTS = SHAPES["porep"].inputs
POREP_WITNESS_BYTES = 83 << 20
SINGLES, JOBS, PARTITIONS = 20, 4, 10


def padded(witness, size):
    """The padding travels as a witness's arrays do, and the proof stays too short to hide that."""

    class Padded(Witness):
        pass

    made = Padded._of(witness._packed)
    made.padding = np.ones(size, np.uint8)
    return made


def ray_seconds():
    """The processor time of Ray's processes, the actors among them."""
    return sum(sum(each.cpu_times()[:2]) for each in psutil.Process().children(recursive=True))


def measure(executor, params, circuit, witness):
    """Milliseconds for a partition: alone, and in jobs by the clock and by processor time."""

    def prove(count):
        began = time.perf_counter()
        proof = executor.submit(params, [witness] * count, circuit=circuit).result()
        return time.perf_counter() - began, proof

    for _ in range(2):  # until the store's pages have been touched
        prove(PARTITIONS)
    alone = statistics.median(prove(1)[0] for _ in range(SINGLES))
    own, rays = time.process_time(), ray_seconds()
    seconds, proofs = zip(*(prove(PARTITIONS) for _ in range(JOBS)), strict=True)
    own, rays = time.process_time() - own, ray_seconds() - rays
    inputs = [circuit.public_inputs(witness)] * PARTITIONS
    assert all(verify(params.verifying_key, proof, inputs) for proof in proofs)
    in_jobs = statistics.median(seconds) / PARTITIONS
    return 1000 * np.array([alone, in_jobs, *np.divide([own, rays], JOBS * PARTITIONS)])


def test_overhead_of_a_partition(benchmark, device, tmp_path):
    if device != "cpu":
        pytest.skip("two nodes cannot share a GPU")
    row = {INPUTS: 1}, {INPUTS: 1}, {1: 1}
    circuit = Circuit.from_rows([row], input_count=INPUTS, aux_count=1)
    small = Witness([1, 9, *(pow(7, 90 + at, 1 << 250) for at in range(2, INPUTS)), 3])
    witnesses = {"10 KiB": small, "83 MiB": padded(small, POREP_WITNESS_BYTES)}
    places = {"the caller's": "first", "another": "second"}
    files = {
        name: setup(circuit, tmp_path / f"{name}.params", device=device) for name in places.values()
    }
    rows = {}

    def measure_all():
        with Engine(devices=device, idle_seconds=math.inf) as engine:
            rows["Engine"] = measure(engine, files["first"], circuit, small)
        with Nodes(tmp_path) as nodes:
            for name, params in files.items():
                nodes.add(name, object_store_memory=1 << 30)
                nodes.give(params.path, name)
            with Cluster(nodes.address, devices=device, idle_seconds=math.inf) as cluster:
                await_devices(cluster, "first/cpu", "second/cpu")
                for size, witness in witnesses.items():
                    for place, name in places.items():
                        figures = measure(cluster, files[name], circuit, witness)
                        rows[f"{size}, to {place} node"] = figures

    benchmark.pedantic(measure_all)
    engine = rows.pop("Engine")
    print(f"\nThe Engine takes {engine[0]:.1f} ms alone, and {engine[1]:.1f} ms in a job.")
    print(
        "| Witness | Added alone | Added in a job | Processor time in the caller "
        "| Processor time added in all |"
    )
    for name, (alone, in_jobs, own, rays) in rows.items():
        figures = alone - engine[0], in_jobs - engine[1], own, own + rays - engine[2]
        benchmark.extra_info[name] = figures
        print(f"| {name} |", *(f"{each:.1f} |" for each in figures))


def test_porep_witnesses(benchmark, device, log_size, tmp_path):
    """With BENCH_LOG_SIZE=27, the circuit, the witness and the parameters have their real sizes."""
    porep = Porep(halvings=27 - log_size)
    circuit, witness = porep.circuit(), porep.witness()
    params = setup(circuit, tmp_path / "porep.params", device=device)
    inputs = [circuit.public_inputs(witness)] * PARTITIONS

    def compare():
        for kind in (Engine, Cluster):
            with kind(devices="cpu" if device == "cpu" else "all", idle_seconds=math.inf) as prover:
                moments = [time.perf_counter()]
                prover.submit(params, [witness], circuit=circuit).result()
                moments.append(time.perf_counter())
                own = time.process_time()
                jobs = [
                    prover.submit(params, [witness] * PARTITIONS, circuit=circuit) for _ in "12"
                ]
                proofs = [job.result() for job in jobs]
                moments.append(time.perf_counter())
                own = (time.process_time() - own) / (2 * PARTITIONS)
            assert all(verify(params.verifying_key, proof, inputs) for proof in proofs)
            first, later = np.diff(moments) / [1, 2 * PARTITIONS]
            benchmark.extra_info[kind.__name__] = first, later, own
            print(
                f"\n{kind.__name__} at 2^{log_size}: the first partition in {first:.2f} s, then "
                f"{later:.3f} s each, with {own:.3f} s of the caller's processor"
            )

    benchmark.pedantic(compare)
    params.path.unlink()
