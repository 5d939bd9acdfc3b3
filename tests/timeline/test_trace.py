import json

import pytest

from pysupraseal import ArgumentError
from pysupraseal._engine.stages import Stage
from pysupraseal._tools.timeline.files import read_runs
from pysupraseal._tools.timeline.spans import Span
from timeline.samples import HEADER, events, saved, trace, two_proofs


def test_spans_come_in_order_of_their_start(tmp_path):
    lane = {"ph": "M", "name": "thread_name", "pid": 1, "tid": 2, "args": {"name": "worker"}}
    text = trace([lane, *events("[a],", 3, kernels=(2, 2.5), queued=(0, 1))])
    (run,) = read_runs(saved(tmp_path, text))
    assert run.source == "trace"
    assert run.spans == [
        Span(Stage.QUEUED, "[a],", 3, 0, 1),
        Span(Stage.KERNELS, "[a],", 3, 2, 2.5, "cuda:0"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("separator", [",\n", "\n,", ",\r\n", ",\n\n"])
def test_encodings_and_separators_make_no_difference(tmp_path, encoding, separator):
    text = trace(two_proofs())
    plain = read_runs(saved(tmp_path, text))
    assert read_runs(saved(tmp_path, text.replace(",\n", separator).encode(encoding))) == plain


@pytest.mark.parametrize("indent", [None, 2])
def test_a_reformatted_trace_reads_the_same(tmp_path, indent):
    spans = two_proofs("j" * 2000) * 70  # on one line, this is read in several pieces
    plain = read_runs(saved(tmp_path, trace(spans)))
    assert read_runs(saved(tmp_path, json.dumps([HEADER, *spans], indent=indent))) == plain


def test_a_trace_cut_anywhere_gives_its_whole_spans(tmp_path):
    text = trace(events(queued=(0, 1), ready=(1, 2), start=(2, 3)))
    for length in range(len(text)):
        path, whole = saved(tmp_path, text[:length]), text[:length].count("}}") - 1
        if whole > 0:
            assert len(read_runs(path)[0].spans) == whole
        else:
            with pytest.raises(ArgumentError, match="no events"):
                read_runs(path)


def test_a_start_lost_to_a_kill_is_restored_around_its_kernels(tmp_path):
    (run,) = read_runs(saved(tmp_path, trace(events(ready=(0, 1), kernels=(2, 3)))))
    assert Span(Stage.START, "a", 0, 1, 3, "cuda:0") in run.spans


def test_damage_before_the_last_line_is_refused(tmp_path):
    text = trace(two_proofs()).replace('"name": "start"', '"name": "sta', 1)
    with pytest.raises(ArgumentError, match="the event at line 4 is not valid JSON"):
        read_runs(saved(tmp_path, text))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "pysupraseal", "format_version": 2}, r"format version 2, .* reads version 1"),
        ({"name": "chrome"}, "not a trace that pysupraseal wrote"),
    ],
)
def test_other_traces_are_refused(tmp_path, arguments, message):
    with pytest.raises(ArgumentError, match=message):
        read_runs(saved(tmp_path, trace(two_proofs(), HEADER | {"args": arguments})))


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"ts": "1"}, "ts"),
        ({"ts": float("nan")}, "ts"),
        ({"dur": -1}, "dur"),
        ({"dur": 10**400}, "dur"),
        ({"args": None}, "args.job"),
        ({"args": {"job": "a", "partition": "0"}}, "args.partition"),
        ({"args": {"job": "a", "partition": 0}}, "args.device"),
    ],
)
def test_a_bad_field_is_named(tmp_path, change, field):
    (event,) = events(kernels=(0, 1))
    with pytest.raises(ArgumentError, match=f"line 3: the kernels span has no valid {field}"):
        read_runs(saved(tmp_path, trace([event | change])))


def test_an_event_of_endless_lines_is_refused(tmp_path):
    with pytest.raises(ArgumentError, match="line 1 is not valid JSON"):
        read_runs(saved(tmp_path, '[{"a": [' + "1,\n" * 1000))
