"""`pysupraseal filecoin prepare`, and what `check` says of its keys."""

import pytest

from pysupraseal import Circuit, Engine, setup
from pysupraseal.filecoin import Parameters
from pysupraseal.filecoin._messages import as_request
from support.daemon import sample
from support.own_files import copy_files, recording, write_config
from support.process import command
from support.row_systems import bit_system
from support.samples import flipped


@pytest.fixture
def files(tmp_path):
    """A small circuit under PoRep's names, since the CPU would take hours over the real one."""
    files = Parameters("porep", "2KiB", tmp_path / "own files")
    files.folder.mkdir()
    circuit = Circuit.from_rows(bit_system(50).rows[:-3], input_count=3, aux_count=50)
    circuit.save(recording(files))
    with pytest.warns(match="no ceremony"):
        setup(circuit, files.params_path, device="cpu")
    return files


def test_a_key_is_made_once_and_again_when_it_is_damaged(files, tmp_path):
    key, config = files.params_path.with_suffix(".prepared"), write_config(tmp_path, files.folder)

    def prepare():
        outcome = command("filecoin", "prepare", "2KiB", "-c", config, "--device", "cpu", "--json")
        (made,) = outcome.json().values()
        assert made["path"] == str(key)
        assert (made["seconds"] is not None) == ("note: porep takes 15.7 KiB in" in outcome.err)
        return made["seconds"] is not None

    def checked():
        outcome = command("check", "-c", config, "--kind", "porep", "--json")
        rows = {row["subject"]: row for row in outcome.json(outcome.code)["checks"]}
        return "{verdict}: {text}".format(**rows["porep 2KiB prepared key"])

    assert checked().startswith("ok: none, which is fine. `pysupraseal filecoin prepare 2KiB")
    assert [prepare(), prepare()] == [True, False]
    assert checked() == "ok: 15.7 KiB, for these parameters and this circuit"
    good = key.read_bytes()
    for at in 500, 20:
        key.write_bytes(flipped(good, at))
        assert checked().startswith("warning: prepared key") == (at == 20)
        assert prepare()
        assert key.read_bytes() == good


def test_missing_parameters_are_named(files):
    asked = "filecoin", "prepare", "2KiB", "--params", files.folder, "--kind", "snap-deals"
    assert "is missing, and snap-deals of 2KiB sectors needs it" in command(*asked).refusal()


@pytest.mark.large
def test_filecoins_verifier_accepts_proofs_over_a_prepared_key(folder, tmp_path, device, caplog):
    files = copy_files(folder, tmp_path / "own files")
    options = "--params", files.folder, "--kind", files.kind, "--device", device
    assert command("filecoin", "prepare", "2KiB", *options).code == 0
    with files.params_path.open("r+b") as file:  # so that the original H cannot serve
        file.seek(files.vk_path.stat().st_size + 50)
        file.write(b"spoilt")
    request = as_request(sample(folder, "window-post-3-partitions"), files.folder)
    with Engine(devices=device) as engine:
        assert request.verify(request.submit(engine).result())
    assert not caplog.records
