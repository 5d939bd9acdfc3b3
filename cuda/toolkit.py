"""Print the folder of a CUDA toolkit for make: the system's, or else NVIDIA's wheels.

Usage: toolkit.py FOLDER. The wheels are fetched into FOLDER if no toolkit is found.
"""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

WHEELS = "cuda-toolkit[nvcc,cudart,cccl,crt,nvvm,nvtx]==13.0.*"
IN_WHEELS = Path("nvidia/cu13/bin/nvcc")


def candidates(fetched: Path) -> Iterator[Path]:
    if on_path := shutil.which("nvcc"):
        yield Path(on_path).resolve()
    yield Path("/usr/local/cuda/bin/nvcc")
    for folder in (fetched, *map(Path, sys.path)):
        yield folder / IN_WHEELS


def is_usable(nvcc: Path) -> bool:
    if not nvcc.is_file():
        return False
    version = subprocess.run([nvcc, "--version"], capture_output=True, text=True, check=False)
    return re.search(r"release 1[23]\.", version.stdout) is not None


def main(fetched: Path) -> None:
    nvcc = next(filter(is_usable, candidates(fetched)), None)
    if nvcc is None:
        print(f"No nvcc 12 or 13 was found; fetching {WHEELS}", file=sys.stderr)
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--target"]
        if subprocess.run([*pip, fetched, WHEELS], stdout=sys.stderr, check=False).returncode:
            sys.exit("Could not fetch nvcc. Install CUDA 12 or 13, or set CUDA_HOME.")
        nvcc = fetched / IN_WHEELS
    print(nvcc.absolute().parent.parent)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
