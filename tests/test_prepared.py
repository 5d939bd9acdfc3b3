"""Prepared keys as a program meets them: made, found, and set aside."""

import os
import shutil
import threading

import pytest

from pysupraseal import (
    Circuit,
    CircuitError,
    ClosedError,
    Engine,
    OutOfMemoryError,
    Params,
    ParamsError,
    Prover,
    Witness,
    WriteError,
    prepare_key,
    setup,
)
from pysupraseal._circuit import prepared
from support.row_systems import bit_system

pytestmark = pytest.mark.filterwarnings("ignore::pysupraseal.NoCeremonyWarning")

SYSTEM = bit_system(120)
CIRCUIT = Circuit.from_rows(SYSTEM.rows[:-3], input_count=3, aux_count=120)
WITNESS = Witness(SYSTEM.inputs + SYSTEM.aux)
H_OFFSET = 864 + 4 + 3 * 96 + 4


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The parameters, their prepared key, and a proof that was made without it."""
    params = setup(CIRCUIT, tmp_path_factory.mktemp("made") / "bits.params", device="cpu")
    with Prover(params, circuit=CIRCUIT, device="cpu") as prover:
        proof = prover.prove(WITNESS, r=5, s=6)
    return params.path, prepare_key(params, CIRCUIT, device="cpu").read_bytes(), proof


@pytest.fixture
def path(made, tmp_path):
    return tmp_path / shutil.copy(made[0], tmp_path)


def spoil_h(path):
    """From then on, only the prepared key gives a proof."""
    with path.open("r+b") as file:
        file.seek(H_OFFSET + 20)
        file.write(b"spoilt")


def test_a_prover_finds_the_key_and_makes_the_same_proof(made, path, device):
    seen = []
    key = prepare_key(path, CIRCUIT, device=device, progress=lambda *both: seen.append(both))
    assert key == path.with_suffix(".prepared")
    assert key.stat().st_size == prepared.Preparation.of(Params(path), CIRCUIT).file_bytes
    assert seen[-1][0] == seen[-1][1]
    spoil_h(path)
    with Prover(path, circuit=CIRCUIT, device=device) as prover:
        prover.wait_until_loaded()
        assert prover.prove(WITNESS, r=5, s=6) == made[2]


@pytest.mark.parametrize("preloaded", [False, True])
def test_an_engine_finds_the_key_whenever_it_appears(made, path, device, preloaded):
    spoil_h(path)
    with Engine(devices=device) as engine:
        with pytest.raises(ParamsError, match="section h"):
            engine.preload(path) if preloaded else engine.submit(
                path, [WITNESS], circuit=CIRCUIT
            ).result()
        path.with_suffix(".prepared").write_bytes(made[1])
        assert len(engine.submit(path, [WITNESS] * 3, circuit=CIRCUIT).result()) == 3 * 192


def test_an_open_prover_takes_up_a_new_key(made, path, caplog):
    with Prover(path, circuit=CIRCUIT, device="cpu") as prover:
        prover.wait_until_loaded()
        for contents, warnings in (made[1][:-1], 1), (made[1], 1):
            path.with_suffix(".prepared").write_bytes(contents)
            assert [prover.prove(WITNESS, r=5, s=6) for _ in range(2)] == [made[2]] * 2
            assert len(caplog.records) == warnings
        with os.scandir("/proc/self/fd") as descriptors:
            assert str(path.with_suffix(".prepared")) in map(os.path.realpath, descriptors)
    with pytest.raises(ClosedError):
        prover.prove(WITNESS)


@pytest.mark.parametrize("at", [3, 17, 25, 1000, -200, -1])
def test_a_bad_key_is_reported_once_and_set_aside(made, path, device, caplog, at):
    raw = bytearray(made[1])
    raw[at] ^= 1
    path.with_suffix(".prepared").write_bytes(raw)
    with Prover(path, circuit=CIRCUIT, device=device) as prover:
        proofs = []
        threads = [
            threading.Thread(target=lambda: proofs.append(prover.prove(WITNESS, r=5, s=6)))
            for _ in range(3)
        ]
        for method in "start", "join":
            for thread in threads:
                getattr(thread, method)()
    assert proofs == [made[2]] * 3
    (record,) = caplog.records
    assert "bits.prepared" in record.message
    assert "set aside" in record.message


def test_a_folder_in_the_keys_place_is_set_aside(made, path, caplog):
    path.with_suffix(".prepared").mkdir()
    with Engine(devices="cpu") as engine:
        assert len(engine.submit(path, [WITNESS], circuit=CIRCUIT).result()) == 192
    assert "is not a regular file" in caplog.text


def test_an_interruption_leaves_the_old_key_and_nothing_else(path):
    (key := path.with_suffix(".prepared")).write_bytes(b"old")
    path.with_name(".bits.prepared.draft").write_bytes(b"of a process that was killed")

    def interrupt(done, total):
        with pytest.raises(WriteError, match="is being prepared already"):
            prepare_key(path, CIRCUIT, device="cpu")
        if done > total // 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        prepare_key(path, CIRCUIT, device="cpu", progress=interrupt)
    assert sorted(path.parent.iterdir()) == [path, key]
    assert key.read_bytes() == b"old"


def test_refusals_come_before_any_work(path, monkeypatch):
    other = Circuit.from_rows(bit_system(20).rows[:-3], input_count=3, aux_count=20)
    with pytest.raises(CircuitError):
        prepare_key(path, other, device="cpu")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fstatvfs", lambda _: os.statvfs_result((512, 512, 9, 1, *[0] * 6)))
        with pytest.raises(WriteError, match=r"it takes 28\.\d+ KiB, and 512 bytes"):
            prepare_key(path, CIRCUIT, device="cpu")
    monkeypatch.setattr(prepared, "available_memory", lambda: 1000)
    with pytest.raises(OutOfMemoryError, match="of host memory"):
        prepare_key(path, CIRCUIT, device="cpu")
    assert list(path.parent.iterdir()) == [path]
