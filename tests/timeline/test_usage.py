import pytest
from hypothesis import given
from hypothesis import strategies as st

from pysupraseal._engine.stages import Stage
from pysupraseal._tools.timeline.files import read_runs
from pysupraseal._tools.timeline.spans import Run, Span
from pysupraseal._tools.timeline.usage import Cause, device_usage
from timeline.samples import LOG, events, saved, trace


def usages(folder, text):
    (run,) = read_runs(saved(folder, text))
    return device_usage(run)


@pytest.mark.parametrize(
    ("cause", "attempts"),
    [
        (Cause.NOT_SUBMITTED, [{"queued": (7, 8), "ready": (8, 9), "start": (9, 12)}]),
        (Cause.QUEUED, [{"queued": (0, 6), "produce": (6, 10), "start": (10, 12)}]),
        (Cause.PRODUCING, [{"queued": (0, 4), "produce": (4, 9), "start": (9, 12)}]),
        (Cause.READY, [{"produce": (0, 2), "ready": (2, 9), "start": (9, 12)}]),
        (Cause.UPLOADING, [{"ready": (0, 3), "start": (3, 12)}]),
        (Cause.EARLIER_ATTEMPT, [{"start": (0, 8)}, {"ready": (8, 9), "start": (9, 12)}]),
        (Cause.READY, [{"ready": (0, 4), "start": (4, 8)}, {"ready": (8, 10), "start": (10, 12)}]),
    ],
)
def test_a_gap_is_put_down_to_what_filled_most_of_it(tmp_path, cause, attempts):
    spans = events("first", kernels=(0, 1)) + events("bystander", produce=(0, 12))
    for stages in [*attempts, {"kernels": (11, 12)}]:
        spans += events("next", **stages)
    (usage,) = usages(tmp_path, trace(spans))
    (gap,) = usage.gaps
    assert (gap.start_s, gap.seconds, gap.cause, gap.ended_by.job) == (1, 10, cause, "next")


def test_a_log_cannot_tell_queued_from_not_submitted(tmp_path):
    (usage,) = usages(tmp_path, LOG.replace("5500,SYNTH_START", "7000,SYNTH_START"))
    assert usage.idle_s == {Cause.NOT_STARTED: 3}


def test_devices_are_measured_apart_and_listed_by_number(tmp_path):
    spans = events("a", device="cuda:10", kernels=(0, 2)) + events(
        "b", device="cuda:2", start=(1, 3)
    )
    found = [(usage.device, usage.utilisation) for usage in usages(tmp_path, trace(spans))]
    assert found == [("cuda:2", 0), ("cuda:10", 1)]


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(1, 9)), min_size=1))
def test_overlaps_count_once_and_gaps_fill_the_rest(work):
    spans = [Span(Stage.KERNELS, "a", 0, start, start + length, "cpu") for start, length in work]
    (usage,) = device_usage(Run("trace", spans))
    busy = {second for start, length in work for second in range(start, start + length)}
    idle = [second for gap in usage.gaps for second in range(gap.start_s, gap.end_s)]
    assert usage.busy_s == len(busy)
    assert idle == sorted(set(range(min(busy), max(busy))) - busy)
