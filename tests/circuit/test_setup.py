import gc
import os
import signal
import tempfile
from types import SimpleNamespace

import pytest

from pysupraseal import ArgumentError, NoCeremonyWarning, Prover, VerifyingKey, WriteError, setup

pytestmark = pytest.mark.filterwarnings("ignore::pysupraseal.NoCeremonyWarning")


@pytest.fixture(autouse=True)
def temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def test_both_files_are_written_under_fresh_secrets(system, device, tmp_path):
    seen, circuit = [], system.circuit()
    with pytest.warns(NoCeremonyWarning, match="no ceremony") as caught:
        params = setup(
            circuit, tmp_path / "x.params", device=device, progress=lambda *n: seen.append(n)
        )
    assert caught[0].filename == __file__
    assert seen == sorted(seen)
    assert seen[-1] == (params.file_bytes, params.file_bytes)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["x.params", "x.vk"]
    key = (tmp_path / "x.vk").read_bytes()
    assert key == bytes(params.verifying_key)
    setup(circuit, tmp_path / "x.v2", device=device)
    assert bytes(VerifyingKey(tmp_path / "x.v2.vk"))[:96] != key[:96]


def test_unnamed_parameters_last_as_long_as_their_prover(system, device, tmp_path):
    circuit = system.circuit()
    prover = Prover(setup(circuit, device=device), circuit=circuit, device=device)
    gc.collect()
    assert prover.params.path.is_relative_to(tmp_path)
    assert prover.params.path.exists()
    assert len(bytes(prover.prove(system.witness()))) == 192
    del prover
    gc.collect()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["x.params", None])
def test_ctrl_c_leaves_the_files_as_they_were(system, device, tmp_path, name):
    def interrupt(done, total):
        if done > total // 2:
            signal.raise_signal(signal.SIGINT)

    old = {tmp_path / "x.params": b"old", tmp_path / "x.vk": b"key"}
    for path, raw in old.items():
        path.write_bytes(raw)
    with pytest.raises(KeyboardInterrupt):
        setup(system.circuit(), name and tmp_path / name, device=device, progress=interrupt)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == old


def test_a_full_disk_is_told_before_the_work(system, tmp_path, monkeypatch):
    room = SimpleNamespace(f_blocks=9, f_bfree=1, f_frsize=4096)
    monkeypatch.setattr(os, "fstatvfs", lambda _: room)
    with pytest.raises(WriteError, match=r"x\.params: it takes .* and 4\.0 KiB is free"):
        setup(system.circuit(), tmp_path / "x.params", device="cpu")
    assert not list(tmp_path.iterdir())


def test_bad_arguments_are_named(system, tmp_path):
    with pytest.raises(ArgumentError, match="circuit must be a Circuit"):
        setup("x.r1cs")
    with pytest.raises(ArgumentError, match="device is 'gpu'"):
        setup(system.circuit(), device="gpu")
    with pytest.raises(WriteError, match="No such file"):
        setup(system.circuit(), tmp_path / "missing" / "x.params", device="cpu")
