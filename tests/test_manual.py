"""The manual's Python examples run, over the files that `demo --keep` writes."""

import re
from pathlib import Path

import pytest

from support.process import command

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert command("demo", "--device", "cpu", "--keep", folder).code == 0
    return folder


@pytest.mark.filterwarnings("ignore::pysupraseal.NoGpuWarning")
@pytest.mark.filterwarnings("ignore::pysupraseal.NoCeremonyWarning")
@pytest.mark.parametrize(
    "page", ["README.md", "docs/python.md", "docs/circuits.md", "docs/engine.md"]
)
def test_examples(page, demo_folder, monkeypatch):
    monkeypatch.chdir(demo_folder)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)
    names = {}
    exec(compile("\n".join(examples), page, "exec"), names)
    result = names["job"].result() if "job" in names else bytes(names["proof"])
    assert len(result) in (192, 384)
