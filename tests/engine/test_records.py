"""Statistics, the trace and cuzk's lines."""

import io
import itertools
import json
import re

import pytest

from pysupraseal import Engine, Timings, WriteError
from pysupraseal._engine.stats import Meter
from pysupraseal._tools.timeline.files import read_runs
from support.engine import filling, proves
from support.process import command

NAME = "wdpost-1,[2 3]\nTIMELINE,\x1b$é"


@pytest.fixture
def recorded(tiny, tmp_path, device):
    (path, witnesses), trace, log = tiny, tmp_path / "trace.json", tmp_path / "log.txt"
    partitions = [*map(filling, witnesses[:3]), witnesses[3].assignment]
    with log.open("w") as stream, Engine(devices=device, trace=trace, log=stream) as engine:
        engine.preload(path)
        job = engine.submit(path, partitions, name=NAME)
    return job, engine.stats(), trace, log


def test_the_trace_has_each_stage_in_order_and_no_overlap_in_a_row(recorded):
    job, stats, trace, _ = recorded
    spans = [event for event in json.loads(trace.read_text()) if event["ph"] == "X"]
    assert {span["args"]["job"] for span in spans} == {NAME}
    for index, timings in enumerate(job.timings):
        own = {span["name"]: span for span in spans if span["args"]["partition"] == index}
        kernels = own.pop("kernels")
        assert list(own) == ["queued", *["produce"] * (index < 3), "ready", "start", "finish"]
        for earlier, later in itertools.pairwise(own.values()):
            assert earlier["ts"] + earlier["dur"] == later["ts"]
        measured = timings.ntt + timings.h_msm + timings.witness_msm
        assert kernels["dur"] == pytest.approx(measured * 1e6, abs=2)
        start = own["start"]
        assert start["ts"] < kernels["ts"] + kernels["dur"] <= start["ts"] + start["dur"]
        assert kernels["args"]["device"] in [each.device for each in stats.devices]
    rows = sorted((span["tid"], span["ts"], span["ts"] + span["dur"]) for span in spans)
    assert all(a[0] != b[0] or a[2] <= b[1] for a, b in itertools.pairwise(rows))


def test_the_log_has_cuzks_lines_and_a_name_cannot_forge_one(recorded):
    lines = recorded[3].read_text().splitlines()
    name = re.escape("wdpost-1_[2 3]_TIMELINE__$_")
    forms = {
        rf"TIMELINE,\d+,SYNTH_START,{name},partition=\d": 3,
        rf"TIMELINE,\d+,SYNTH_END,{name},partition=\d,synth_ms=\d+": 3,
        rf"TIMELINE,\d+,GPU_QUEUE,{name},partition=\d": 4,
        rf"TIMELINE,\d+,GPU_(PICKUP|START),{name},worker=\d+,partition=\d": 8,
        rf"TIMELINE,\d+,GPU_END,{name},worker=\d+,partition=\d,gpu_ms=\d+": 4,
        r"CUZK_TIMING:( [a-z_]+=\d+)+": 16,
    }
    assert {form: sum(bool(re.fullmatch(form, line)) for line in lines) for form in forms} == forms
    assert len(lines) == sum(forms.values())


def test_the_timeline_command_reads_both(recorded):
    _, stats, trace, log = recorded
    (run,) = read_runs(trace, 2)
    kernels = sum(span.end_s - span.start_s for span in run.spans if span.stage == "kernels")
    assert kernels == pytest.approx(sum(each.kernel_seconds for each in stats.devices), abs=1e-4)
    (run,) = read_runs(log, 2)
    assert (run.unpaired_events, run.unreadable_lines) == (0, 0)
    assert [command("timeline", path).code for path in (trace, log)] == [0, 0]


def test_busy_share_counts_kernels_and_not_waiting():
    meter = Meter()
    assert meter.read("cuda:0", False, None).busy_share == 0
    stages = {"evaluate": 0.125, "ntt": 0.125, "h_msm": 0.5, "witness_msm": 0.25}
    for ended in (11, 12, 15):
        timings = Timings(wait=5, upload=0.5, finish=9, kernels_ended=ended, device=0, **stages)
        meter.add(timings, uploaded_bytes=100)
    stats = meter.read("cuda:0", False, None)
    assert (stats.kernel_seconds, stats.idle_seconds, stats.longest_gap_seconds) == (3, 2, 2)
    assert (stats.busy_share, stats.wait_seconds, stats.upload_bytes_per_second) == (0.6, 15, 200)


def test_a_trace_that_cannot_be_opened_is_refused(tmp_path):
    with pytest.raises(WriteError, match="No such file"):
        Engine(devices="cpu", trace=tmp_path / "missing" / "trace.json")


@pytest.mark.parametrize("broken", ["full disk", "closed stream", "binary stream"])
def test_an_output_that_fails_warns_once_and_harms_no_proof(tiny, broken):
    (path, (witness, *_)), closed = tiny, io.StringIO()
    closed.close()
    options = {
        "full disk": {"trace": "/dev/full"},
        "closed stream": {"log": closed},
        "binary stream": {"log": io.BytesIO()},
    }[broken]
    with (
        pytest.warns(RuntimeWarning, match="stops here") as caught,
        Engine(devices="cpu", **options) as engine,
    ):
        job = engine.submit(path, [witness.assignment])
    assert len(caught) == 1
    assert proves(job, path, witness)
