"""`make install`, and C and Rust programs over the installed copy."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from pysupraseal import Proof, VerifyingKey, __version__, library_path, verify
from support.programs import output_of

ROOT = Path(__file__).parents[2]


def make(target, **variables):
    """Takes the library as it was built, whatever its flags were."""
    settings = [f"{name}={value}" for name, value in variables.items()]
    build = f"BUILD={library_path().parent}"
    output_of("make", "-C", ROOT, "--old-file=lib", target, build, *settings)


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


@pytest.fixture
def prefix(tmp_path, monkeypatch):
    make("install", PREFIX=tmp_path / "prefix", DESTDIR="")
    monkeypatch.setenv("PKG_CONFIG_PATH", str(tmp_path / "prefix/lib/pkgconfig"))
    return tmp_path / "prefix"


def test_a_staged_install_and_its_removal(tmp_path):
    places = {"DESTDIR": tmp_path, "PREFIX": "/opt/g16", "LIBDIR": "/opt/g16/lib64"}
    make("install", **places)
    assert files_under(tmp_path / "opt/g16") == {
        "include/groth16_cuda.h",
        "lib64/libgroth16_cuda.so",
        "lib64/libgroth16_cuda.so.1",
        "lib64/libgroth16_cuda.a",
        "lib64/groth16_cuda/libgroth16_cuda.a",
        "lib64/groth16_cuda/libcudart_static.a",
        "lib64/pkgconfig/groth16_cuda.pc",
    }
    description = tmp_path / "opt/g16/lib64/pkgconfig/groth16_cuda.pc"
    assert output_of("pkg-config", "--modversion", description).strip() == __version__
    flags = output_of("pkg-config", "--cflags", "--libs", description).split()
    assert flags == ["-I/opt/g16/include", "-L/opt/g16/lib64", "-lgroth16_cuda"]
    make("uninstall", **places)
    assert not files_under(tmp_path)


@pytest.mark.parametrize("linking", ["shared", "static"])
def test_the_c_example_proves(prefix, tmp_path, monkeypatch, device, linking):
    program, params, proof = (tmp_path / name for name in ("prove", "a.params", "a.proof"))
    query = ["--static"] if linking == "static" else []
    flags = output_of("pkg-config", "--cflags", "--libs", *query, "groth16_cuda")
    if linking == "static":
        flags = flags.replace("-lgroth16_cuda", "-l:libgroth16_cuda.a")
    strict = "-std=c11", "-pedantic", "-Wall", "-Wextra", "-Werror"
    output_of("cc", *strict, ROOT / "examples/prove.c", *flags.split(), "-o", program)
    needed = output_of("readelf", "--dynamic", program)
    assert ("[libgroth16_cuda.so.1]" in needed) == (linking == "shared")

    monkeypatch.setenv("LD_LIBRARY_PATH", str(prefix / "lib"), prepend=os.pathsep)
    monkeypatch.setenv("PYSUPRASEAL_BACKEND", device)
    output_of(program, params, proof)
    key, made = VerifyingKey(params), Proof._from_abi(proof.read_bytes())
    assert verify(key, made, [15])
    assert not verify(key, made, [16])


MANIFEST = f"""
[package]
name = "caller"
edition = "2021"

[dependencies]
supraseal-c2 = {{ path = "{ROOT}/rust/supraseal-c2" }}
"""
MAIN = """
fn main() {
    supraseal_c2::SRS::try_new(std::env::args().nth(1).unwrap().into(), false).unwrap();
}
"""


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs Rust")
def test_the_rust_crate_finds_the_installed_library(prefix, tmp_path, params_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/main.rs").write_text(MAIN)
    (tmp_path / "Cargo.toml").write_text(MANIFEST)
    done = subprocess.run(
        ["cargo", "run", "--offline", "--verbose", "--target-dir=target", params_path],
        cwd=tmp_path,
        env=os.environ | {"PYSUPRASEAL_BACKEND": "cpu", "PYSUPRASEAL_LIB_DIR": ""},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert f"native={prefix}/lib/groth16_cuda" in done.stderr
