"""The manual's examples run, its links lead somewhere, and it leaves out no option."""

import re
import shlex

import pytest
import typer

from pysupraseal import Assignment, Engine
from pysupraseal._cli import app
from pysupraseal._daemon.config import _READERS
from support.manual import ROOT, examples, needs_filecoin
from support.process import command

PATTERNS = "*.md", "docs/*.md", "*/README.md", "pysupraseal/*/README.md"
FOUND = {str(path.relative_to(ROOT)) for each in PATTERNS for path in ROOT.glob(each)}
PAGES = sorted(page for page in FOUND if not page.startswith((".", "shared/")))

pytestmark = [
    pytest.mark.filterwarnings("ignore::pysupraseal.NoGpuWarning"),
    pytest.mark.filterwarnings("ignore::pysupraseal.NoCeremonyWarning"),
]


def run_commands(page):
    lines = re.findall("^pysupraseal (.*)", "\n".join(examples(page, "sh")), re.M)
    assert lines
    for line in lines:
        outcome = command(*shlex.split(line, comments=True))
        assert outcome.code == 0, f"{line}: {outcome.err}"


def run_python(page):
    names = {}
    for example in examples(page, "python"):
        if not needs_filecoin(example):
            exec(compile(example, page, "exec"), names)
    result = names["job"].result() if "job" in names else bytes(names["proof"])
    assert len(result) in (192, 384)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_readme():
    run_commands("README.md")
    run_python("README.md")


@pytest.mark.parametrize("page", ["python", "engine", "cluster"])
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


def prose(path):
    return re.sub("```.*?```", "", path.read_text(), flags=re.S)


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall("^#+ (.*)", prose(target), re.M)
    return anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    links = re.findall(r"\]\((?!https://)(.*?)\)", prose(ROOT / page))
    assert [link for link in links if not leads_somewhere(ROOT / page, link)] == []


def words_of(group):
    for option in group.params:
        if option.param_type_name == "option":
            yield from option.secondary_opts or option.opts
    for name, inner in getattr(group, "commands", {}).items():
        yield name
        yield from words_of(inner)


def test_every_command_option_and_key_of_the_daemon_is_there():
    text = "".join((ROOT / f"docs/{page}.md").read_text() for page in ("cli", "daemon"))
    named = set(re.findall(r"[\w-]+(?:\.\w+)?", text))
    assert {*words_of(typer.main.get_command(app)), *_READERS} - named == set()
