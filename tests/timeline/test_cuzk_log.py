import json

import pytest

from pysupraseal._engine.stages import Stage
from pysupraseal._tools.timeline.files import read_runs
from pysupraseal._tools.timeline.spans import Span
from timeline.samples import LOG, saved


def test_events_are_paired_into_spans(tmp_path):
    (run,) = read_runs(saved(tmp_path, LOG))
    assert (run.source, run.unpaired_events, run.unreadable_lines) == ("cuzk", 0, 0)
    assert len(run.spans) == 9
    assert [span for span in run.spans if span.job == "b"] == [
        Span(Stage.PRODUCE, "b", None, 5.5, 7.9),
        Span(Stage.READY, "b", None, 7.9, 8),
        Span(Stage.START, "b", None, 8, 9, "gpu 0"),
    ]


@pytest.mark.parametrize(
    "dress",
    [
        lambda line: b"Mar 03 10:00:01 host cuzk[812]: " + line,
        lambda line: b"[ 12.5] cuzk-1  | " + line,
        lambda line: b"\x1b[2m2026-03-03\x1b[0m " + line + b"\x1b[0m",
        lambda line: line + b" \r",
        lambda line: b"\xff\xc3 noise\n" + line,
        lambda line: b"\0" * 100 + line,
        lambda line: json.dumps({"log": line.decode() + "\n", "stream": "stderr"}).encode(),
        lambda line: json.dumps({"MESSAGE": line.decode()}).encode(),
    ],
    ids=["journald", "compose", "colour", "crlf", "not-utf-8", "zeros", "docker", "journal-json"],
)
def test_what_surrounds_an_event_makes_no_difference(tmp_path, dress):
    plain = read_runs(saved(tmp_path, LOG))
    assert read_runs(saved(tmp_path, b"\n".join(map(dress, LOG.encode().splitlines())))) == plain


@pytest.mark.parametrize(
    "job", ["SectorId { miner: 1, number: [2] }", "x,worker=7,y", ",", "", "TIMELINE,1,GPU_END,é"]
)
def test_job_ids_are_kept_as_they_are(tmp_path, job):
    (run,) = read_runs(saved(tmp_path, LOG.replace(",a,", f",{job},")))
    assert {span.key for span in run.spans} == {(job, 0), (job, 1), ("b", None)}
    assert run.unpaired_events == 0


def test_a_clock_that_goes_back_begins_a_run(tmp_path):
    (one,) = read_runs(saved(tmp_path, LOG))
    assert read_runs(saved(tmp_path, LOG * 3)) == [one] * 3


def test_lines_slightly_out_of_order_do_not(tmp_path):
    late = LOG + "TIMELINE,8990,SYNTH_END,c,synth_ms=5\n"
    assert len(read_runs(saved(tmp_path, late))) == 1


def test_processes_that_share_a_journal_are_kept_apart(tmp_path):
    (one,) = read_runs(saved(tmp_path, LOG))
    mixed = "".join(f"cuzk[{pid}]: {line}\n" for line in LOG.splitlines() for pid in (7, 8))
    assert read_runs(saved(tmp_path, mixed)) == [one, one]


def test_missing_partners_and_torn_lines_are_counted(tmp_path):
    text = (
        "TIMELINE,500,GPU_END,early,worker=3,gpu_ms=200\n"
        "TIMELINE,600,GPU_START,reused,worker=0\n"
        "TIMELINE,700,GPU_END,reuCUZK_TIMING: prep_msm_ms=1\n"
        "TIMELINE,9000,GPU_START,reused,worker=0\n"
        "TIMELINE,9500,GPU_END,reused,worker=0,gpu_ms=500\n"
    )
    (run,) = read_runs(saved(tmp_path, text))
    assert run.spans == [
        Span(Stage.START, "early", None, 0.3, 0.5, "gpu 1"),
        Span(Stage.START, "reused", None, 9, 9.5, "gpu 0"),
    ]
    assert (run.unpaired_events, run.unreadable_lines) == (2, 1)
