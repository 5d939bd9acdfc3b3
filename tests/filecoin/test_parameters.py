import shutil
from concurrent.futures import CancelledError

import pytest
from py_arkworks_bls12381 import G1Point, G2Point

from pysupraseal import ArgumentError, Engine, ParamsError
from pysupraseal._core.params import file_digest
from pysupraseal.filecoin import Kind, Parameters, _parameters
from pysupraseal.filecoin._kind import SECTOR_SIZES
from support.filecoin import request_for
from support.process import command


def test_every_kind_and_size_has_published_files_of_its_own():
    names = {Parameters(kind, size).params_path.stem for kind in Kind for size in SECTOR_SIZES}
    assert len(names) == 20


@pytest.mark.parametrize(
    ("kind", "ending"),
    [
        ("porep", "8-8-0-sha256_hasher-82a357d2"),
        ("window-post", "8-8-0-0377ded6"),
        ("winning-post", "8-8-0-559e581f"),
        ("snap-deals", "8-8-0-3b7f44a9"),
    ],
)
def test_the_files_are_under_the_usual_variable(kind, ending, tmp_path, monkeypatch):
    monkeypatch.setenv("FIL_PROOFS_PARAMETER_CACHE", str(tmp_path))
    files = Parameters(kind, "32GiB")
    assert files == Parameters(Kind(kind), 32 << 30, tmp_path)
    name = files.params_path.stem
    assert ending in name
    assert files.params_path == tmp_path / f"{name}.params"
    assert files.vk_path == tmp_path / f"{name}.vk"
    with pytest.raises(ParamsError, match=f"{name}.params is missing.*params 32GiB"):
        files.require()


@pytest.mark.parametrize(("kind", "size"), [("seal", "2KiB"), ("porep", "4KiB"), (None, 2048)])
def test_an_unknown_kind_or_size_is_refused(kind, size):
    with pytest.raises(ArgumentError, match="give one of"):
        Parameters(kind, size)


def test_digests_are_compared_with_the_published_ones(folder, monkeypatch):
    files, told = Parameters("window-post", "2KiB", folder), []
    wrong = files.mismatched_files(progress=lambda *counts: told.append(counts))
    assert wrong == [files.params_path, files.vk_path]
    assert told[-1] == (files.params_path.stat().st_size,) * 2

    params, key = files._files()
    pretended = params._replace(digest=file_digest(files.params_path)), key
    monkeypatch.setitem(_parameters._published, (files.kind, 2048), pretended)
    assert files.mismatched_files() == [files.vk_path]


def test_verifying_follows_the_key_file(folder, best_device, tmp_path):
    copy, other = shutil.copytree(folder, tmp_path / "copy"), tmp_path / "other"
    request = request_for("window-post", copy)
    with Engine(devices=best_device) as engine:
        proof = request.submit(engine).result()
    assert request.verify(proof)

    key = request.parameters.vk_path
    command("filecoin", "samples", other, "--kind", "window-post", "--device", best_device)
    (other / key.name).replace(key)
    assert not request.verify(proof)
    key.write_bytes(b"short")
    with pytest.raises(ParamsError, match=f"cannot verify with {key}"):
        request.verify(proof)
    key.unlink()
    with pytest.raises(ParamsError, match=r"\.vk is missing"):
        request.verify(proof)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda key: key[:500], "cut short"),
        (lambda key: key[:-1], "cut short"),
        (lambda key: key[:864] + b"\xff" * 4 + key[868:], "cut short"),
        (lambda key: key[:864] + (3).to_bytes(4, "big") + key[868:], "for 3 inputs, .* has 23"),
        (lambda key: key[:-1] + bytes([key[-1] ^ 1]), "not on the curve"),
    ],
    ids=range(5),
)
def test_a_damaged_key_is_named(damage, cause, folder, tmp_path):
    request = request_for("window-post", tmp_path)
    key = Parameters("window-post", "2KiB", folder).vk_path.read_bytes()
    request.parameters.vk_path.write_bytes(damage(key))
    proof = b"".join(group().to_compressed_bytes() for group in (G1Point, G2Point, G1Point))
    with pytest.raises(ParamsError, match=f"cannot verify with .*{cause}"):
        request.verify(proof)
    request.parameters.vk_path.write_bytes(key)
    assert not request.verify(proof)


def test_a_cancelled_call_ends_even_if_the_circuit_is_mapped(folder):
    files = Parameters("window-post", "2KiB", folder)
    circuit = files.circuit()
    with pytest.raises(CancelledError):
        files.circuit(cancelled=lambda: True)
    assert files.circuit() is circuit
