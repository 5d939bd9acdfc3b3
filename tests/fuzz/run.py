"""Fuzzes one target: python -m fuzz.run TARGET CPU_SECONDS FOLDER [libFuzzer's flags]."""

import os
import signal
import sys
import time
from pathlib import Path

import atheris
from fuzz import harness

LIMITS = ["-max_len=8192", "-timeout=20", "-malloc_limit_mb=256", "-rss_limit_mb=2048"]


def main(name, seconds, folder, *flags):
    with atheris.instrument_imports(include=["pysupraseal", "zipfile", "numpy.lib._format_impl"]):
        target = harness.load(name)
    corpus = Path(folder, name, "corpus")
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    start, accepted = time.process_time(), 0

    def attempt(data):
        nonlocal accepted
        accepted += target.accepts(data)
        if (spent := time.process_time() - start) > float(seconds):
            print(f"{name}: {accepted} inputs accepted in {spent:.0f} s of CPU time", flush=True)
            os.kill(os.getpid(), signal.SIGUSR1)  # libFuzzer's way to end with its figures

    options = [*LIMITS, "-print_final_stats=1", f"-artifact_prefix={corpus.parent}/", *flags]
    atheris.Setup([name, *options, str(corpus)], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
