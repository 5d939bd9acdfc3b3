"""Tests that need the Rust component. `make test-filecoin` builds it."""

import shutil
from functools import cache

import pytest

from pysupraseal import devices
from pysupraseal.filecoin import Parameters, _workers
from support.process import command
from support.stand_in import cut_witnesses_to_fit, write_stand_in


@pytest.fixture(scope="session")
def best_device():
    return "cuda:0" if any(found.id != "cpu" for found in devices()) else "cpu"


@pytest.fixture(scope="session")
def folder_for(tmp_path_factory, best_device):
    """Gives a folder with the parameters and samples of a kind. Tests must not change it."""
    folder = tmp_path_factory.mktemp("filecoin")

    @cache
    def prepare(kind):
        arguments = "--kind", kind, "--device", best_device, "--json"
        assert command("filecoin", "samples", folder, *arguments).json()["made"]
        return folder

    yield lambda kind: prepare(str(kind))
    shutil.rmtree(folder)


@pytest.fixture
def folder(folder_for):
    return folder_for("window-post")


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """A folder in which a PoRep of 2 KiB is proved in a moment."""
    (folder := tmp_path / "stand-in").mkdir()
    write_stand_in(Parameters("porep", "2KiB", folder), input_count=40)
    cut_witnesses_to_fit(monkeypatch)
    return folder


@pytest.fixture
def no_idle_workers():
    _workers.idle.shrink_to(0)


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
