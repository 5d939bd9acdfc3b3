"""Builds the Cython modules, and through make the library and the Filecoin component."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

LIBRARY = "libgroth16_cuda.so"
FILECOIN = "pysupraseal-filecoin"
HEADER = Path("include/groth16_cuda.h")
BUILD = Path("build")
PREBUILT = Path("prebuilt")  # `make wheel` puts both binaries here
OLDEST_RUST = (1, 89)
MODULES = ["circuits", "fr", "handles", "mapping", "sparse"]
WARNINGS = ["-Wall", "-Wextra", *(["-Werror"] if os.environ.get("WERROR") else [])]


def make(target: str, folder: Path) -> None:
    # pip's build isolation works through PYTHONPATH. It would hide pip and NVIDIA's wheels from
    # the interpreter that make uses to find a compiler.
    environment = dict(os.environ)
    if "pip-build-env" in environment.get("PYTHONPATH", ""):
        del environment["PYTHONPATH"]
    jobs = len(os.sched_getaffinity(0))
    command = ["make", f"-j{jobs}", target, f"BUILD={folder}", f"PYTHON={sys.executable}"]
    subprocess.run(command, env=environment, check=True)


def has_rust() -> bool:
    version = subprocess.getoutput("${CARGO:-cargo} --version")
    found = re.search(r"^cargo (\d+)\.(\d+)", version, re.MULTILINE)
    return found is not None and tuple(map(int, found.groups())) >= OLDEST_RUST


def binaries(folder: Path) -> Iterator[Path]:
    if PREBUILT.is_dir():
        yield from PREBUILT.iterdir()
        return
    make("lib", folder)
    yield folder / LIBRARY
    if has_rust():
        make("filecoin", folder)
        yield folder / FILECOIN
    elif (BUILD / FILECOIN).exists():
        yield BUILD / FILECOIN


class BuildWithBinaries(build_ext):
    def run(self) -> None:
        super().run()
        if self.inplace or self.editable_mode:
            # The package loads the checkout's own library, whose flags are the developer's choice.
            if not ((BUILD / LIBRARY).exists() or os.environ.get("PYSUPRASEAL_LIBRARY")):
                make("lib", BUILD)
            return
        for source in (HEADER, *binaries(Path(self.build_temp, "library"))):
            self.copy_file(source, Path(self.build_lib, "pysupraseal", source.name))


def extension(name: str) -> Extension:
    return Extension(
        f"pysupraseal._native.{name}",
        [f"pysupraseal/_native/{name}.pyx"],
        include_dirs=["include"],
        depends=[str(HEADER), *map(str, Path("pysupraseal/_native").glob("*.pxd"))],
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        py_limited_api=True,
        extra_compile_args=["-O3", "-g0", *WARNINGS],
    )


setup(
    ext_modules=cythonize(list(map(extension, MODULES)), language_level=3),
    cmdclass={"build_ext": BuildWithBinaries},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
