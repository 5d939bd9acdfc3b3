import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import colors, image

from pysupraseal._tools.timeline import chart
from pysupraseal._tools.timeline.usage import Cause
from support.process import command, python_without_gpu
from timeline.samples import LOG, events, saved, trace, two_proofs


@pytest.fixture
def trace_path(tmp_path):
    return saved(tmp_path, trace(two_proofs()))


def chart_texts(path, *options):
    drawing = path.with_suffix(".svg")
    outcome = command("timeline", path, "--chart", drawing, *options)
    assert (outcome.code, outcome.err) == (0, "")
    return [node.text for node in ElementTree.parse(drawing).findall(".//{*}text")]


def test_a_trace_is_measured_by_its_kernels(trace_path):
    facts = command("timeline", trace_path, "--json").json()
    assert (facts["measure"], facts["jobs"], facts["partitions"]) == ("kernels", 1, 2)
    (device,) = facts["devices"]
    assert (device["busy_s"], device["utilisation"], device["share_of_run"]) == (4, 0.5, 0.4)
    (gap,) = facts["gaps"]
    assert (gap["start_s"], gap["seconds"], gap["cause"]) == (3, 4, "producing")
    text = command("timeline", trace_path).out
    assert "50.0% busy" in text
    assert '4.00 s on cuda:0 at 3.000 s: partition 1 of job "a" was being produced' in text
    assert "wall time" not in text


def test_a_log_is_measured_by_the_union_of_its_workers(tmp_path):
    path = saved(tmp_path, LOG)
    facts = command("timeline", path, "--json").json()
    assert (facts["measure"], facts["devices"][0]["utilisation"]) == ("wall", 5 / 8)
    assert "overstates GPU use" in command("timeline", path).out
    apart = command("timeline", path, "--workers-per-gpu", 1, "--json").json()
    assert [device["busy_s"] for device in apart["devices"]] == [3, 3]


def test_the_largest_gaps_come_first(tmp_path):
    spans = [e for at in (0, 2, 9, 13) for e in events(partition=at, kernels=(at, at + 1))]
    facts = command("timeline", saved(tmp_path, trace(spans)), "--gaps", 2, "--json").json()
    assert [gap["seconds"] for gap in facts["gaps"]] == [6, 3]


def test_the_last_run_with_gpu_work_is_shown_unless_another_is_picked(tmp_path):
    path = saved(tmp_path, LOG * 2 + "TIMELINE,9,SYNTH_END,c,synth_ms=5\n")
    assert "2 of 3" in command("timeline", path).out
    last = command("timeline", path, "--run", 3)
    assert "no work on a device" in last.out
    assert last.err.startswith("warning: events without their partner")
    assert "the last run" in command("timeline", path, "--run", 4).refusal()


def test_job_ids_stay_text(tmp_path):
    path = saved(tmp_path, trace(two_proofs("[/b]$\\x{$<&\x1b\n日")))
    assert 'job "[/b]$\\x{$<&\\x1b\\n日"' in command("timeline", path).out
    assert "[/b]$\\x{$<&\\x1b\\n\\u65e5 #1" in chart_texts(path)


def test_an_ascii_terminal_gets_escapes(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    path = saved(tmp_path, trace(two_proofs("é")))
    assert 'job "\\xe9"' in python_without_gpu("-m", "pysupraseal", "timeline", path).out


def test_a_png_shows_kernels_and_gaps_to_scale(trace_path, tmp_path):
    assert command("timeline", trace_path, "--chart", tmp_path / "out.PNG").code == 0
    pixels = image.imread(tmp_path / "out.PNG")[..., :3]
    busy, idle = (
        np.isclose(pixels, colors.to_rgb(colour), atol=0.01).all(axis=2).sum(axis=1)
        for colour in (chart._BUSY, chart._CAUSE_COLOURS[Cause.PRODUCING])
    )
    strip = busy.argmax()
    assert busy[strip] > 400
    assert idle[strip] == pytest.approx(busy[strip], rel=0.02)


def test_many_partitions_are_named_by_job_until_a_part_is_chosen(tmp_path):
    spans = [
        event
        for n in range(2000)
        for event in events(f"job-{n // 10}", n % 10, kernels=(n, n + 0.5))
    ]
    path = saved(tmp_path, trace(spans))
    assert 20 <= sum(text.startswith("job-") for text in chart_texts(path)) <= 30
    assert path.with_suffix(".svg").stat().st_size < 300_000
    names = [text for text in chart_texts(path, "--from", 99, "--to", 100.7) if "job-" in text]
    assert names == ["job-9 #9", "job-10 #0"]


@pytest.mark.parametrize("stage", ["queued", "start", "kernels"])
def test_a_run_of_no_length_can_be_drawn(tmp_path, stage):
    assert "a #0" in chart_texts(saved(tmp_path, trace(events(**{stage: (1, 1)}))))


@pytest.mark.parametrize(
    "contents",
    [b"", b"[\n]\n", b"INFO up\n", bytes(range(256)), b"TIMELINE,1,GPU_START,a,worker=0"],
)
def test_a_file_without_events_is_refused(tmp_path, contents):
    assert "no events" in command("timeline", saved(tmp_path, contents)).refusal()


def test_what_is_no_file_is_refused(tmp_path):
    assert "No such file" in command("timeline", tmp_path / "missing").refusal()
    assert "Is a directory" in command("timeline", tmp_path).refusal()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--chart", "out.pdf"], ".png or .svg"),
        (["--chart", "missing/out.png"], "cannot write"),
        (["--chart", "out.png", "--from", "11"], "lasts from 0.000 to 10.000 s"),
        (["--chart", "out.png", "--to", "nan"], "nothing to draw"),
        (["--from", "1"], "give --chart"),
    ],
)
def test_a_refused_chart_leaves_no_file(trace_path, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    assert message in command("timeline", trace_path, *options).refusal()
    assert list(tmp_path.iterdir()) == [trace_path]


def test_the_chart_does_not_replace_its_source(trace_path, tmp_path):
    path = trace_path.rename(tmp_path / "trace.svg")
    assert "the file to read" in command("timeline", path, "--chart", path).refusal()


def test_only_the_chart_needs_matplotlib(trace_path, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.delitem(sys.modules, chart.__name__)
    assert command("timeline", trace_path).code == 0
    refusal = command("timeline", trace_path, "--chart", tmp_path / "out.png").refusal()
    assert 'pip install ".[plot]"' in refusal
