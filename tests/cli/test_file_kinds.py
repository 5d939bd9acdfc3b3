"""Keys and proofs in their other forms, and files that are given by mistake."""

import json
import pickle

import pytest

from pysupraseal import Assignment, Circuit, Error, Params, ParamsError, VerifyingKey, Witness
from pysupraseal._cli.statements import read_inputs, read_proofs
from support.process import command

NAMES = {
    "demo.npz": ".npz",
    "demo.params": ".params",
    "verification_key.json": "verification_key.json",
    "proof.json": "proof.json",
    "r1cs": ".r1cs",
    "wtns": ".wtns",
    "zkey": ".zkey",
}
READERS = [
    (Params, "demo.params"),
    (VerifyingKey, "demo.params"),
    (Assignment.load, "demo.npz"),
    (Circuit.load, "r1cs"),
    (Witness.load, "wtns"),
    (read_proofs, "proof.json"),
    (lambda path: read_inputs(path, 1, 1), None),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("kinds")
    assert command("demo", "--keep", made, "--device", "cpu").code == 0
    files = made / "demo.vk", made / "demo.proof", "--inputs", made / "demo.json"
    assert command("export", *files, "--snarkjs", made).code == 0
    for magic in ("r1cs", "wtns", "zkey"):
        (made / magic).write_bytes(magic.encode() + b"\1\0\0\0\xff" + bytes(4000))
    return made


@pytest.mark.parametrize(("read", "its_own"), READERS)
def test_a_file_of_another_kind_is_called_by_its_name(read, its_own, folder):
    for name in NAMES.keys() - {its_own}:
        with pytest.raises(Error) as caught:
            read(folder / name)
        assert NAMES[name] in str(caught.value).partition("This file is ")[2]


def test_verify_reads_what_export_writes(folder, tmp_path):
    key, proof = folder / "verification_key.json", folder / "proof.json"

    def check(key, proof):
        return command("verify", key, proof, "--inputs", folder / "public.json")

    def changed(path, **fields):
        (tmp_path / path.name).write_text(json.dumps(json.loads(path.read_text()) | fields))
        return tmp_path / path.name

    for pair in ((key, proof), (key, folder / "demo.proof"), (folder / "demo.vk", proof)):
        assert check(*pair).code == 0
    assert check(key, changed(proof, pi_c=json.loads(proof.read_text())["pi_a"])).code == 1
    for point in (["1", "2", "1"], ["0", "0", "1"], ["0", "2", "1"], ["9" * 150, "1", "1"], None):
        assert "pi_c" in check(key, changed(proof, pi_c=point)).refusal()
    assert "bn128" in check(changed(key, curve="bn128"), proof).refusal()
    assert "IC" in check(changed(key, IC=[]), proof).refusal()


def test_a_key_is_made_from_bytes_and_pickled(folder):
    raw = (folder / "demo.vk").read_bytes()
    key = pickle.loads(pickle.dumps(VerifyingKey.from_bytes(memoryview(raw))))
    assert vars(key) == vars(VerifyingKey(folder / "demo.vk"))
    for wrong, cause in ((raw[:-1], "too few"), (raw + b"x", "should end"), (b"", "ends within")):
        with pytest.raises(ParamsError, match=cause):
            VerifyingKey.from_bytes(wrong)
