"""A bad file is found before any proof, and is the one that gets the blame."""

import os
import shutil

import pytest

from pysupraseal import Prover, VerifyingKey
from pysupraseal._core.verifier import KEY_BYTES
from pysupraseal._daemon import config
from pysupraseal._daemon import folder as daemons
from pysupraseal.filecoin import _fault, _parameters
from support import own_files
from support.own_files import copy_files, pretend_published, recording, swap_points, write_config
from support.process import command

WINDOW = "2KiB", "--kind", "window-post"
IC = KEY_BYTES + 4


@pytest.fixture
def files(folder_for, tmp_path):
    return copy_files(folder_for("window-post"), tmp_path / "own files")


@pytest.fixture
def prove(folder_for, files):
    request = folder_for("window-post") / "window-post.json"
    return lambda: command(
        "filecoin", "prove", request, "--params", files.folder, "--device", "cpu"
    )


def another_pair(files, other):
    shutil.copy(other, files.params_path)
    VerifyingKey(other).save(files.vk_path)


DAMAGES = {
    "short download": (lambda f, _: os.truncate(f.params_path, 179), "params_path", "damaged"),
    "last byte": (
        lambda f, _: os.truncate(f.params_path, f.params_path.stat().st_size - 1),
        "params_path",
        "damaged",
    ),
    "error page": (lambda f, _: f.vk_path.write_text("<html>504</html>"), "vk_path", "damaged"),
    "empty key": (lambda f, _: f.vk_path.write_text(""), "vk_path", "damaged"),
    "other key": (lambda f, _: swap_points(f.vk_path, IC), "vk_path", "is not Filecoin's key"),
    "other parameters": (
        lambda f, _: swap_points(f.params_path, IC),
        "params_path",
        "does not hold Filecoin's key",
    ),
    "other circuit": (another_pair, "params_path", "is for another circuit"),
}


@pytest.mark.parametrize("name", DAMAGES)
def test_every_command_names_the_bad_file(name, files, prove, params_path, tmp_path, monkeypatch):
    damage, culprit, cause = DAMAGES[name]
    pretend_published(monkeypatch, files)
    monkeypatch.delattr(Prover, "start")
    damage(files, params_path)
    toml = write_config(tmp_path, files.folder)
    problem = command("filecoin", "params", *WINDOW, "-c", toml, "--json").json(1)["window-post"]
    for said in (problem["problem"], prove().refusal()):
        assert str(getattr(files, culprit)) in said
        assert cause in said
        assert f"FIL_PROOFS_PARAMETER_CACHE='{files.folder}'" in said


def test_a_pair_that_is_not_published_must_still_agree(files, prove):
    swap_points(files.vk_path, IC)
    assert "neither is Filecoin's" in prove().refusal()


def test_another_circuits_recording_is_not_the_published_files_fault(
    files, prove, folder_for, monkeypatch
):
    pretend_published(monkeypatch, files)
    other = _parameters.Parameters("winning-post", "2KiB", folder_for("winning-post"))
    shutil.copy(recording(other), recording(files))
    assert f"{recording(files)} is of another circuit" in prove().refusal()


@pytest.mark.parametrize(
    ("is_published", "is_small", "verdict"),
    [
        (True, True, "is damaged: its digest is not the published one"),
        (True, False, "`pysupraseal check --sector-size 2KiB --digests`"),
        (False, True, "That was on the CPU, so"),
    ],
)
def test_bases_in_wrong_places_are_the_files_fault(
    is_published, is_small, verdict, files, prove, monkeypatch
):
    if is_published:
        pretend_published(monkeypatch, files)
    if not is_small:
        monkeypatch.setattr(_fault, "QUICKLY_HASHED_BYTES", 0)
    own_files.swap_bases(files)
    said = prove().refusal()
    assert verdict in said
    assert str(files.params_path) in said


@pytest.fixture
def defaults(tmp_path, monkeypatch):
    """Filecoin's usual folder, cuzk's, and cuzk's file. None exists yet."""
    usual, cuzks, file = (tmp_path / name for name in ("usual", "cuzks", "cuzk.toml"))
    monkeypatch.delenv("FIL_PROOFS_PARAMETER_CACHE", raising=False)
    monkeypatch.setattr(_parameters, "_DEFAULT_FOLDER", str(usual))
    monkeypatch.setattr(daemons, "CUZK_FOLDER", cuzks)
    monkeypatch.setattr(config, "DEFAULT_FILE", file)
    return usual, cuzks, file


def test_no_command_silently_prepares_a_folder_that_the_daemon_does_not_read(defaults, monkeypatch):
    usual, cuzks, file = defaults

    def asked(*options):
        """The folder, the setting that the advice names, and whether there is a warning."""
        outcome = command("filecoin", "params", *WINDOW, "--json", *options)
        facts = outcome.json(1)["window-post"]
        setting = facts["problem"].rpartition("or set ")[2].split()[0]
        return os.path.dirname(facts["params"]), setting, "would read" in outcome.err  # noqa: PTH120

    assert asked() == (str(usual), "FIL_PROOFS_PARAMETER_CACHE", False)
    cuzks.mkdir()
    assert asked() == (str(cuzks), "srs.param_cache", False)
    usual.mkdir()
    assert asked() == (str(usual), "FIL_PROOFS_PARAMETER_CACHE", True)
    monkeypatch.setenv("FIL_PROOFS_PARAMETER_CACHE", str(usual))
    assert asked() == (str(usual), "FIL_PROOFS_PARAMETER_CACHE", False)
    file.write_text(f'srs.param_cache = "{cuzks}"')
    assert asked() == (str(usual), "FIL_PROOFS_PARAMETER_CACHE", True)
    assert asked("-c", file) == (str(cuzks), "srs.param_cache", False)
    assert asked("-c", file, "--params", usual) == (str(usual), "--params", False)
    file.write_text("[not TOML")
    assert asked() == (str(usual), "FIL_PROOFS_PARAMETER_CACHE", False)
