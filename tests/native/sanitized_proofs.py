"""What compute-sanitizer watches: each kind of plan, the affine kernels, and a circuit's own."""

import tempfile
from pathlib import Path

from py_arkworks_bls12381 import G1Point, G2Point

from pysupraseal import to_scalars
from pysupraseal._synthetic import Circuit, Shape, Witness
from support.c_abi import expected
from support.circuit_abi import LentCircuit, LentWitness
from support.curves import check_msm
from support.probe import TARGETS, section_sizes
from support.row_systems import parameters, random_system, short_rows


def check_circuit_kernels(target):
    system, secrets = random_system([*short_rows(60), (100, 50, 70)]), [3**150, 5, 7**80, 11, 13]
    with LentCircuit(system, block_rows=(25,)).on(target) as circuit:
        for c_apart in (False, True):
            *vectors, aux = circuit.evaluate(
                LentWitness(system), c_apart=c_apart, words=range(1, 4)
            )
            assert (vectors, aux[: len(system.aux)]) == (system.vectors(), system.aux)
        made = circuit.setup(draws=to_scalars(secrets), points_per_piece=100)
        assert made == parameters(system, *secrets)


def main(target):
    circuit = Circuit(Shape(constraints=2000, inputs=5, aux=900, wide=0.02))
    witness = Witness(circuit)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "small.params")
        circuit.write_params(path)
        for limit in (0, target.plan(section_sizes(circuit)).least_budget):
            with target.open(path, limit=limit) as srs:
                assert target.prove(srs, witness) == expected(witness)
    for group in (G1Point, G2Point):
        check_msm(target, group, 200, "edges", affine=1)
    check_circuit_kernels(target)
    print("The proofs, sums, rows and parameters are exact.")


if __name__ == "__main__":
    main(TARGETS["cuda"])
