"""The manual's examples run."""

import re
import shlex
from pathlib import Path

import pytest

from pysupraseal import Assignment, Engine
from support.process import command

ROOT = Path(__file__).parents[1]

pytestmark = [
    pytest.mark.filterwarnings("ignore::pysupraseal.NoGpuWarning"),
    pytest.mark.filterwarnings("ignore::pysupraseal.NoCeremonyWarning"),
]


def examples(page, language):
    return "\n".join(re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S))


def run_commands(page):
    lines = re.findall("^pysupraseal (.*)", examples(page, "sh"), re.M)
    assert lines
    for line in lines:
        outcome = command(*shlex.split(line, comments=True))
        assert outcome.code == 0, f"{line}: {outcome.err}"


def run_python(page):
    names = {}
    exec(compile(examples(page, "python"), page, "exec"), names)
    result = names["job"].result() if "job" in names else bytes(names["proof"])
    assert len(result) in (192, 384)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_readme():
    run_commands("README.md")
    run_python("README.md")


@pytest.mark.parametrize("page", ["python", "circuits", "engine", "cluster"])
def test_python_examples(page):
    if page == "cluster":
        pytest.importorskip("ray")
    assert command("demo", "--keep", ".").code == 0
    run_python(f"docs/{page}.md")


def test_the_command_lines_examples():
    assert command("demo", "--keep", ".").code == 0
    with Engine(devices="cpu", trace="trace.json") as engine:
        engine.submit("demo.params", [Assignment.load("demo.npz")]).result()
    run_commands("docs/cli.md")
