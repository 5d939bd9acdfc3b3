"""Reads the examples out of the manual."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def examples(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)


def needs_filecoin(example):
    return "pysupraseal.filecoin" in example
