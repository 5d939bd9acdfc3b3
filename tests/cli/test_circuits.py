import json
from pathlib import Path

import pytest

from pysupraseal import MODULUS
from support.process import command
from support.systems import random_system, wtns

SYSTEM = random_system(2)
PROVE = ["prove", "x.params", "-o", "proof", "--circuit"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("x.r1cs").write_bytes(SYSTEM.r1cs())
    Path("x.wtns").write_bytes(wtns(SYSTEM.values))
    made = command("setup", "x.r1cs", "-o", "x.params", "--device", "cpu", "--json")
    assert made.json()["vk"] == "x.vk"
    assert made.err.startswith("warning: this setup is no ceremony")


def test_a_converted_circuit_proves_partitions(device):
    facts = command("convert", "x.r1cs", "-o", "x.circuit", "--json").json()
    assert (facts["constraint_count"], facts["witness_length"]) == (44, 94)
    assert "unused" in command("convert", "x.circuit", "-o", "copy").out
    options = ["--witness", "x.wtns"] * 2 + ["--inputs-output", "inputs", "--device", device]
    assert "384 bytes, verified" in command(*PROVE, "copy", *options).out
    assert command("verify", "x.vk", "proof", "--inputs", "inputs").code == 0
    assert "2 partitions" in command("export", "x.vk", "proof", "--snarkjs", "out").refusal()


def test_export_writes_what_snarkjs_reads():
    assert command(*PROVE, "x.r1cs", "--witness", "x.wtns", "--device", "cpu").code == 0
    Path("inputs").write_text(" ".join(map(hex, SYSTEM.values[1:4])))
    facts = command(
        "export", "x.params", "proof", "--snarkjs", "a/b", "--inputs", "inputs", "--json"
    )
    key, proof, inputs = (json.loads(Path(name).read_text()) for name in facts.json()["files"])
    assert (key["curve"], key["nPublic"], len(key["IC"])) == ("bls12381", 3, 4)
    assert (proof["pi_a"][2], proof["pi_b"][2]) == ("1", ["1", "0"])
    assert inputs == list(map(str, SYSTEM.values[1:4]))
    assert "folder inputs" in command("export", "x.vk", "proof", "--snarkjs", "inputs").refusal()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("setup x.r1cs -o x.r1cs", "would be overwritten"),
        ("setup x.wtns -o y.params", "x.wtns: it is a witness"),
        ("prove x.params -o p", "give either"),
        ("prove x.params -o p 0.npz --circuit x.r1cs --witness x.wtns", "give either"),
        ("prove x.params -o p --witness x.wtns", "go together"),
        ("prove x.params -o x.r1cs --circuit x.r1cs --witness x.wtns", "would be overwritten"),
        (
            "prove x.params -o p --circuit x.r1cs --witness short",
            "short: the witness has 93 values",
        ),
        ("prove x.params -o p --circuit x.r1cs --witness wrong", "constraint "),
        ("prove x.params -o p --circuit other --witness x.wtns", "is for another circuit"),
    ],
)
def test_mistakes_give_one_line_and_no_file(arguments, cause):
    Path("short").write_bytes(wtns(SYSTEM.values[:-1]))
    Path("wrong").write_bytes(wtns([1, *((x + 1) % MODULUS for x in SYSTEM.values[1:])]))
    Path("other").write_bytes(random_system(3).r1cs())
    before = set(Path().iterdir())
    assert cause in command(*arguments.split(), "--device", "cpu").refusal()
    assert set(Path().iterdir()) == before
