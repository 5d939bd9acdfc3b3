"""The Gantt chart. Importing this needs matplotlib."""

from itertools import groupby
from typing import Any, BinaryIO

import numpy as np
from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from pysupraseal._engine.stages import Stage
from pysupraseal._tools.timeline.spans import PartitionKey, Run, Span
from pysupraseal._tools.timeline.usage import Cause, DeviceUsage, Interval

_MOST_NAMED_ROWS = 80
_MOST_NAMED_JOBS = 30
_MOST_EXACT_EDGES = 400
_TIME_BINS = 200
_LONGEST_NAME = 28
_ROW_INCHES = 0.17
_DEVICE_INCHES = 0.55
_MOST_DEVICES_INCHES = 18
_DENSE_ROWS_INCHES = 6.5
# The default style shuts out a user's usetex, which would also read job ids as markup.
_STYLE: list[Any] = ["default", {"text.parse_math": False, "svg.fonttype": "none", "font.size": 9}]

_BUSY = "#17497a"
_CAUSE_COLOURS = {
    Cause.UPLOADING: "#7fc4ee",
    Cause.READY: "#f3dc6b",
    Cause.PRODUCING: "#e58a2b",
    Cause.QUEUED: "#d4d4d4",
    Cause.EARLIER_ATTEMPT: "#c8372d",
    Cause.NOT_SUBMITTED: "#e6b8d6",
    Cause.NOT_STARTED: "#e6b8d6",
}
# A stage has the colour of the gaps that it causes.
_STAGES = {
    Stage.QUEUED: (Cause.QUEUED.phrase, _CAUSE_COLOURS[Cause.QUEUED]),
    Stage.PRODUCE: (Cause.PRODUCING.phrase, _CAUSE_COLOURS[Cause.PRODUCING]),
    Stage.READY: (Cause.READY.phrase, _CAUSE_COLOURS[Cause.READY]),
    Stage.START: ("waiting for the GPU, uploading", _CAUSE_COLOURS[Cause.UPLOADING]),
    Stage.KERNELS: ("kernels", _BUSY),
    Stage.FINISH: ("finishing", "#2fa37c"),
}


def draw(
    run: Run, usages: list[DeviceUsage], window: Interval, file: BinaryIO, image_format: str
) -> None:
    """A strip for each device, over a row for each partition that the window shows."""
    spans = [span for span in run.spans if span.end_s >= window[0] and span.start_s <= window[1]]
    rows = _rows(run, spans)
    is_dense = len(rows) > _MOST_NAMED_ROWS
    heights = [
        min(_DEVICE_INCHES * max(len(usages), 1), _MOST_DEVICES_INCHES),
        _DENSE_ROWS_INCHES if is_dense else _ROW_INCHES * max(len(rows), 6),
    ]
    with style.context(_STYLE):
        figure = Figure((13, sum(heights) + 1.5), layout="constrained")
        above, below = figure.subplots(2, sharex=True, height_ratios=heights)
        _draw_devices(above, run, usages, window)
        _draw_partitions(below, run, spans, rows, is_dense)
        if window[1] > window[0]:
            below.set_xlim(window)
        below.set_xlabel("seconds since the engine started")
        below.ticklabel_format(axis="x", style="plain", useOffset=False)
        figure.savefig(file, format=image_format, dpi=130)


def _rows(run: Run, spans: list[Span]) -> list[PartitionKey]:
    """Jobs in order of arrival, each with its partitions together."""
    jobs = dict.fromkeys(span.job for span in run.spans)
    arrival = {job: place for place, job in enumerate(jobs)}
    keys = dict.fromkeys(span.key for span in spans)
    return sorted(keys, key=lambda key: (arrival[key[0]], key[1] or 0))


def _busy_label(run: Run) -> str:
    return "kernels" if run.source == "trace" else "worker's wall time"


def _draw_devices(axes: Axes, run: Run, usages: list[DeviceUsage], window: Interval) -> None:
    legend = {}
    for row, usage in enumerate(usages):
        layers = {(_busy_label(run), _BUSY): usage.busy}
        for gap in usage.gaps:
            layer = f"idle: {gap.cause.phrase}", _CAUSE_COLOURS[gap.cause]
            layers.setdefault(layer, []).append((gap.start_s, gap.end_s))
        edges = _edges(usage.busy, window)
        floor = np.full(len(edges) - 1, row + 0.44)
        for (label, colour), intervals in layers.items():
            if len(floor) and intervals and (shares := _shares(intervals, edges)).any():
                ceiling = floor - 0.88 * shares
                axes.stairs(ceiling, edges, baseline=floor, fill=True, color=colour, linewidth=0)
                floor, legend[label] = ceiling, colour
    names = [f"{_name(usage.device)}  {usage.utilisation:.1%}" for usage in usages]
    axes.set_yticks(range(len(usages)), names)
    axes.set_ylim(max(len(usages), 1) - 0.5, -0.5)
    measure = "kernel time" if run.source == "trace" else "wall time, which overstates GPU use"
    _caption(axes, f"Devices and their utilisation in the whole run, by {measure}", legend)


def _edges(busy: list[Interval], window: Interval) -> NDArray[np.float64]:
    """Gaps narrower than a pixel would vanish or fill it, so many are averaged over bins."""
    exact = np.unique(np.clip(np.append(np.ravel(busy), window), *window))
    return exact if len(exact) <= _MOST_EXACT_EDGES else np.linspace(*window, _TIME_BINS + 1)


def _shares(intervals: list[Interval], edges: NDArray[np.float64]) -> NDArray[np.float64]:
    """The part of each bin that ordered, disjoint intervals cover."""
    bounds = np.array(intervals)
    lengths = bounds[:, 1] - bounds[:, 0]
    totals = np.cumsum(lengths)
    covered = np.interp(edges, bounds.ravel(), np.column_stack([totals - lengths, totals]).ravel())
    shares: NDArray[np.float64] = np.diff(covered) / np.diff(edges)
    return shares.round(6)


def _draw_partitions(
    axes: Axes, run: Run, spans: list[Span], rows: list[PartitionKey], is_dense: bool
) -> None:
    row_of = {key: row for row, key in enumerate(rows)}
    half = 0.5 if is_dense else 0.38
    legend = {}
    for stage, (label, colour) in _STAGES.items():
        if stage is run.busy_stage:
            label, colour = _busy_label(run), _BUSY
        bars = [
            [(span.start_s, top), (span.end_s, top), (span.end_s, foot), (span.start_s, foot)]
            for span in spans
            if span.stage is stage
            for top, foot in [(row_of[span.key] - half, row_of[span.key] + half)]
        ]
        if bars:
            # The outline keeps a bar visible that is thinner than a pixel.
            outline, height = 0.4 if is_dense else 0.2, 1.1 if stage is run.busy_stage else 1
            axes.add_collection(
                PolyCollection(bars, color=colour, lw=outline, zorder=height, rasterized=is_dense)
            )
            legend[label] = colour
    _name_rows(axes, rows, is_dense)
    axes.set_ylim(max(len(rows), 1) - 0.4, -0.6)
    axes.grid(axis="x", color="#e8e8e8")
    axes.set_axisbelow(True)
    hint = " (for detail, use --from and --to)" if is_dense else ""
    _caption(axes, f"Partitions: {len(rows):,}{hint}", legend)


def _name_rows(axes: Axes, rows: list[PartitionKey], is_dense: bool) -> None:
    firsts = [next(group) for _, group in groupby(range(len(rows)), lambda row: rows[row][0])]
    if is_dense:
        names: dict[int, str] = {}
        free_from = 0.0
        for row in firsts:
            if row >= free_from:
                names[row], free_from = _name(rows[row][0]), row + len(rows) / _MOST_NAMED_JOBS
    else:
        names = {
            row: _name(job) if partition is None else f"{_name(job)} #{partition}"
            for row, (job, partition) in enumerate(rows)
        }
    axes.set_yticks(list(names), list(names.values()), fontsize=8)
    if not is_dense or len(firsts) <= _MOST_NAMED_JOBS:
        for row in firsts[1:]:
            axes.axhline(row - 0.5, color="#999999", linewidth=0.5)


def _caption(axes: Axes, title: str, legend: dict[str, str]) -> None:
    axes.legend(
        handles=[Patch(color=colour, label=label) for label, colour in legend.items()],
        title=title,
        title_fontproperties={"weight": "bold"},
        alignment="left",
        loc="lower left",
        bbox_to_anchor=(0, 1),
        borderaxespad=0,
        ncols=max(len(legend), 1),
        columnspacing=1,
        handlelength=1,
        frameon=False,
    )


def _name(text: str) -> str:
    """Escapes what the font cannot draw, and keeps both ends, since ids often differ at one."""
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    shown = "".join(
        char if char.isprintable() and font.get_char_index(ord(char)) else ascii(char)[1:-1]
        for char in text
    )
    half = _LONGEST_NAME // 2
    return shown if len(shown) <= _LONGEST_NAME else f"{shown[:half]}…{shown[1 - half :]}"
