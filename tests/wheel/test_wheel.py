"""What `make wheel` checks of each wheel, once it is installed in a new environment."""

import re
import sys
import tarfile
from importlib import metadata
from pathlib import Path

import pytest

import pysupraseal
from support.old_driver import complaint_about_driver
from support.programs import output_of

ROOT = Path(__file__).parents[2]
PACKAGE = Path(pysupraseal.__file__).parent
WHEEL = metadata.distribution("pysupraseal")
CUDA = int(WHEEL.version.partition("+cu")[2])
NATIVE = {75, 80, 90, 100, 120}
GLIBC_AND_GCC = r"(libc|libm|libdl|librt|libutil|libpthread|libgcc_s|ld-linux-x86-64)\.so\.\d"


def gpu_code(kind):
    """The compute capability of each cubin or each PTX."""
    listing = output_of("cuobjdump", f"--list-{kind}", pysupraseal.library_path())
    return sorted(map(int, re.findall(r"sm_(\d+)\.\w+$", listing, re.M)))


def run_bare(*arguments, folder):
    """With no compiler or other program on PATH, and with no GPU."""
    program = Path(sys.executable).with_name("pysupraseal")
    return output_of(program, *arguments, cwd=folder, env={"PATH": "", "CUDA_VISIBLE_DEVICES": ""})


def test_every_source_has_every_architecture_and_the_last_ones_ptx():
    sources = len(list(ROOT.glob("cuda/gpu/*.cu")))
    assert gpu_code("elf") == sorted([*NATIVE] * sources)
    assert gpu_code("ptx") == [max(NATIVE)] * sources


@pytest.mark.parametrize("card", [75, 80, 86, 89, 90, 100, 103, 120])
def test_a_card_needs_no_compiling_at_first_use(card):
    """A cubin runs on the later cards of its major version, so sm_80 serves 8.6 and 8.9."""
    assert any(code // 10 == card // 10 and code <= card for code in gpu_code("elf"))


def test_it_is_one_wheel_for_old_systems_and_every_python():
    tags = re.findall("Tag: (.*)", WHEEL.read_text("WHEEL"))
    assert tags == ["cp311-abi3-manylinux_2_28_x86_64"]


def test_its_binaries_need_only_the_system():
    for binary in (*PACKAGE.rglob("*.so"), PACKAGE / "pysupraseal-filecoin"):
        dynamic = output_of("readelf", "--dynamic", binary)
        assert not re.search("RPATH|RUNPATH", dynamic), binary
        for name in re.findall(r"NEEDED.*\[(.*)\]", dynamic):
            assert re.fullmatch(GLIBC_AND_GCC, name), binary


def test_it_has_the_header_and_the_licences():
    header = ROOT / "include/groth16_cuda.h"
    assert (PACKAGE / header.name).read_text() == header.read_text()
    named = set(re.findall(r"LICENSE[\w.]*", WHEEL.read_text("licenses/NOTICE")))
    assert named == set(WHEEL.metadata.get_all("License-File")) - {"NOTICE"}
    assert all(len(WHEEL.read_text(f"licenses/{name}")) > 1000 for name in named)


def test_its_name_its_runtime_and_its_bindings_are_of_one_cuda(tmp_path):
    assert f"this is the CUDA {CUDA} build" in complaint_about_driver(11080, tmp_path)
    (bindings,) = (each for each in WHEEL.requires if each.startswith("cuda-bindings"))
    assert f"=={CUDA}.*" in bindings


def test_it_tells_its_version_and_proves_on_a_bare_machine(tmp_path):
    assert run_bare("--version", folder=tmp_path) == f"pysupraseal {pysupraseal.__version__}\n"
    assert "valid, 192 bytes" in run_bare("demo", folder=tmp_path)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a checkout")
def test_the_sdist_has_every_source():
    with tarfile.open(ROOT / f"dist/pysupraseal-{pysupraseal.__version__}.tar.gz") as sdist:
        packed = {name.partition("/")[2] for name in sdist.getnames()}
    tracked = set(output_of("git", "-C", ROOT, "ls-files").splitlines())
    assert tracked - packed == {".ci/run", ".gitignore"}
