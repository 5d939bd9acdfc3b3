"""circom compiles, we set up and prove, and snarkjs verifies."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from support.process import command

MESSAGE = b"thirty-two bytes of secret text."


def bits(raw):
    return [byte >> place & 1 for byte in raw for place in reversed(range(8))]


def compile_circuit(run, name, *options):
    # circom runs as WebAssembly, and is sure to see only the folder that it starts in.
    library = Path(shutil.which("circom2")).parents[1] / "circomlib"
    shutil.copytree(library / "circuits", "circomlib/circuits")
    shutil.copy(Path(__file__).with_name(f"{name}.circom"), ".")
    run("circom2", f"{name}.circom", "--r1cs", "--wasm", "-l", ".", *options)


@pytest.mark.parametrize(
    ("name", "signals", "public", "unused"),
    [
        ("sha256", {"in": bits(MESSAGE)}, bits(hashlib.sha256(MESSAGE).digest()), 0),
        (
            "payment",
            {"price": 70, "fee": 5, "balance": 99, "memo": 8, "salt": 3},
            [1, 72, 70, 5],
            1,
        ),
    ],
    ids=["sha256", "payment"],
)
def test_snarkjs_accepts_our_proof(run, device, name, signals, public, unused):
    # Without simplification, circom keeps a wire that nothing uses.
    compile_circuit(run, name, "--prime", "bls12381", "--O0" if unused else "--O1")
    Path("input.json").write_text(json.dumps(signals))
    run("snarkjs", "wtns", "calculate", f"{name}_js/{name}.wasm", "input.json", "input.wtns")

    facts = command("setup", f"{name}.r1cs", "-o", "x.params", "--device", device, "--json").json()
    assert facts["witness_length"] - facts["input_count"] - facts["aux_count"] == unused
    sources = ["x.params", "--circuit", f"{name}.r1cs", "--witness", "input.wtns"]
    assert command("prove", *sources, "-o", "proof", "--device", device).code == 0
    Path("public.json").write_text(json.dumps(public))
    assert command("verify", "x.vk", "proof", "--inputs", "public.json").code == 0
    assert (
        command("export", "x.params", "proof", "--snarkjs", ".", "--inputs", "public.json").code
        == 0
    )

    verify = ["snarkjs", "groth16", "verify", "verification_key.json", "public.json", "proof.json"]
    assert "OK!" in run(*verify)
    Path("public.json").write_text(json.dumps(list(map(str, [public[0] ^ 1, *public[1:]]))))
    assert "Invalid proof" in run(*verify, code=1)


def test_circoms_default_field_is_refused_with_the_flag_that_mends_it(run):
    compile_circuit(run, "payment")
    refusal = command("convert", "payment.r1cs", "-o", "out").refusal()
    assert "BN254" in refusal
    assert "--prime bls12381" in refusal
