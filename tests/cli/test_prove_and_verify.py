import json
import shutil
from pathlib import Path

import pytest

from pysupraseal import VerifyingKey, to_scalars, verify
from support.process import command


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, params_path, witness):
    monkeypatch.chdir(tmp_path)
    shutil.copy(params_path, "x.params")
    witness.assignment.save("0.npz")
    witness.shifted().assignment.save("1.npz")


def test_partitions_are_proved_and_a_wrong_one_is_named(device, witness):
    outputs = ["-o", "proof", "--inputs-output", "inputs"]
    proved = command("prove", "x.params", "0.npz", "1.npz", *outputs, "--device", device, "--json")
    raw, inputs = Path("proof").read_bytes(), json.loads(Path("inputs").read_text())
    assert (proved.json()["proof"], proved.json()["device"]) == (raw.hex(), device)
    statements = [each.assignment.public_inputs for each in (witness, witness.shifted())]
    assert verify(VerifyingKey("x.params"), raw, statements)

    verified = command("verify", "x.params", "proof", "--inputs", "inputs")
    assert (verified.code, verified.out.split()[:2]) == (0, ["Proof", "valid"])
    inputs[1][0] = "5"
    Path("inputs").write_text(json.dumps(inputs))
    verified = command("verify", "x.params", "proof", "--inputs", "inputs", "--json")
    assert verified.json(code=1) == {"valid": False, "partitions": 2, "invalid_partitions": [1]}
    assert "give --inputs" in command("verify", "x.params", "proof").refusal()


def test_an_unsatisfied_assignment_writes_nothing_unless_asked(witness):
    witness.aux[0] = to_scalars([99])
    witness.assignment.save("0.npz")
    arguments = ["prove", "x.params", "0.npz", "-o", "proof", "--device", "cpu"]
    before = set(Path().iterdir())
    assert "does not satisfy" in command(*arguments, "--inputs-output", "inputs").refusal()
    assert set(Path().iterdir()) == before
    assert "192 bytes, not verified" in command(*arguments, "--no-verify").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("x.params 0.npz -o ./x.params", "would be overwritten"),
        ("x.params 0.npz -o p --inputs-output p", "would be overwritten"),
        ("x.params 0.npz -o no/p", "cannot write no/p"),
        ("x.params x.params -o p", "x.params is not an assignment"),
        ("0.npz x.params -o p", "0.npz"),
        ("x.params 0.npz -o p --vram-limit lots", "--vram-limit is 'lots'"),
    ],
)
def test_mistakes_give_one_line(arguments, cause):
    assert cause in command("prove", *arguments.split(), "--device", "cpu").refusal()


def test_file_names_stay_text():
    name, shown = "[bold red]:smile:\x1b[2J\udcff", r"[bold red]:smile:\x1b[2J\udcff"
    assert shown in command("verify", "x.params", name).refusal()
    assert shown in command("prove", "x.params", "0.npz", "-o", name, "--device", "cpu").out
