"""Shows the real CUDA runtime a driver that only tells its version."""

import json
import sys

from support.process import environment_without_gpu
from support.programs import output_of


def complaint_about_driver(version, folder):
    source = folder / "driver.c"
    source.write_text(f"int cuDriverGetVersion(int *version) {{ return *version = {version}, 0; }}")
    output_of("cc", "-shared", "-fPIC", source, "-o", folder / "libcuda.so.1")
    info = sys.executable, "-P", "-m", "pysupraseal", "info", "--json"
    facts = output_of(*info, env=environment_without_gpu() | {"LD_LIBRARY_PATH": str(folder)})
    return json.loads(facts)["no_gpu_reason"]
