"""Builds the Cython modules, and the native library through `make lib`."""

import os
import subprocess
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

LIBRARY = "libgroth16_cuda.so"
HEADER = "include/groth16_cuda.h"
FILECOIN = Path("build/pysupraseal-filecoin")  # there only after `make filecoin`, which needs Rust
MODULES = ["circuits", "fr", "handles", "sparse"]
WARNINGS = ["-Wall", "-Wextra", *(["-Werror"] if os.environ.get("WERROR") else [])]


def make_library(folder: Path) -> None:
    # pip's build isolation works through PYTHONPATH. It would hide pip and NVIDIA's wheels from
    # the interpreter that make uses to find a compiler.
    environment = dict(os.environ)
    if "pip-build-env" in environment.get("PYTHONPATH", ""):
        del environment["PYTHONPATH"]
    jobs = len(os.sched_getaffinity(0))
    command = ["make", f"-j{jobs}", "lib", f"BUILD={folder}", f"PYTHON={sys.executable}"]
    subprocess.run(command, env=environment, check=True)


class BuildWithLibrary(build_ext):
    def run(self) -> None:
        super().run()
        if self.inplace or self.editable_mode:
            # The package loads the checkout's own library, whose flags are the developer's choice.
            if not (Path("build", LIBRARY).exists() or os.environ.get("PYSUPRASEAL_LIBRARY")):
                make_library(Path("build"))
            return
        folder = Path(self.build_temp, "library")
        make_library(folder)
        for source in (folder / LIBRARY, Path(HEADER), *filter(Path.exists, [FILECOIN])):
            self.copy_file(source, Path(self.build_lib, "pysupraseal", source.name))


def extension(name: str) -> Extension:
    return Extension(
        f"pysupraseal._native.{name}",
        [f"pysupraseal/_native/{name}.pyx"],
        include_dirs=["include"],
        depends=[HEADER],
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        py_limited_api=True,
        extra_compile_args=["-O3", "-g0", *WARNINGS],
    )


setup(
    ext_modules=cythonize(list(map(extension, MODULES)), language_level=3),
    cmdclass={"build_ext": BuildWithLibrary},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
