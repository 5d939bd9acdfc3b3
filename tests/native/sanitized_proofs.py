"""What compute-sanitizer watches: a small proof under each kind of plan, and the affine kernels."""

import tempfile
from pathlib import Path

from py_arkworks_bls12381 import G1Point, G2Point

from pysupraseal._synthetic import Circuit, Shape, Witness
from support.c_abi import expected
from support.curves import check_msm
from support.probe import TARGETS, section_sizes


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
    print("The proofs and sums are exact.")


if __name__ == "__main__":
    main(TARGETS["cuda"])
