"""Writes what the engine does: a trace for Perfetto, and cuzk's log lines."""

import json
import queue
import re
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TextIO

from pysupraseal._core.proof import Timings
from pysupraseal._engine.stages import STAGES_ON_A_DEVICE, TRACE_VERSION, Stage
from pysupraseal._engine.stats import kernel_seconds
from pysupraseal._engine.task import Task
from pysupraseal._system.files import AnyPath, as_path
from pysupraseal.errors import WriteError


class _Output:
    """Writes on a thread of its own, so that a slow or full disk never holds up a proof."""

    def __init__(self, stream: TextIO, what: str) -> None:
        self._texts: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, args=(stream, what), daemon=True)
        self._thread.start()

    def write(self, text: str) -> None:
        self._texts.put(text)

    def close(self) -> None:
        self._texts.put(None)
        self._thread.join()

    def _serve(self, stream: TextIO, what: str) -> None:
        broken = False
        while (text := self._texts.get()) is not None:
            try:
                if not broken:
                    stream.write(text)
                    stream.flush()
            except (OSError, TypeError, ValueError) as error:
                broken = True
                warnings.warn(f"the {what} stops here: {error}", RuntimeWarning, stacklevel=1)


class _Trace:
    """Chrome's JSON array format, which stays readable if the process is killed."""

    def __init__(self, path: AnyPath, origin: float) -> None:
        try:
            self._file = as_path(path).open("w", encoding="ascii")
        except OSError as error:
            raise WriteError(f"cannot write {path}: {error.strerror}") from error
        self._output, self._origin = _Output(self._file, "trace"), origin
        self._rows: dict[str, list[list[int]]] = {}  # the tid and the end of each row of a title
        about = {"name": "pysupraseal", "format_version": TRACE_VERSION}
        self._write("[\n", ph="M", name="process_name", args=about)

    def _write(self, before: str = ",\n", **event: Any) -> None:
        self._output.write(before + json.dumps({"pid": 1, **event}))

    def span(self, name: str, task: Task, began: float, ended: float, **facts: float) -> None:
        args: dict[str, Any] = {"job": task.job.name, "partition": task.index, **facts}
        title = name
        if task.device and name in STAGES_ON_A_DEVICE:
            args["device"], title = task.device.label, f"{task.device.label} {name}"
        begin, end = (round((moment - self._origin) * 1e6) for moment in (began, ended))
        tid = self._row_for(title, begin, end)
        self._write(ph="X", name=name, tid=tid, ts=begin, dur=end - begin, args=args)

    def _row_for(self, title: str, begin: int, end: int) -> int:
        """Spans of one row may not overlap."""
        rows = self._rows.setdefault(title, [])
        row = next((row for row in rows if row[1] <= begin), None)
        if row is None:
            rows.append(row := [1 + sum(map(len, self._rows.values())), end])
            self._write(ph="M", name="thread_name", tid=row[0], args={"name": title})
        row[1] = end
        return row[0]

    def close(self) -> None:
        self._output.write("\n]\n")
        self._output.close()
        with suppress(OSError):  # the output has warned of it
            self._file.close()


def _cuzk_events(task: Task, stage: Stage | None, elapsed_ms: int) -> Iterator[tuple[str, str]]:
    partition = f"partition={task.index}"
    if task.stage is Stage.PRODUCE:
        yield "SYNTH_END", f"{partition},synth_ms={elapsed_ms}"
    if stage is Stage.PRODUCE:
        yield "SYNTH_START", partition
    if stage is Stage.READY:
        yield "GPU_QUEUE", partition
    if task.device:
        # The extra worker for critical jobs borrows a number, so that each GPU has the same count.
        worker = (
            f"worker={task.device.number * task.device.workers + task.slot % task.device.workers}"
        )
        if stage is Stage.START:
            yield "GPU_PICKUP", f"{worker},{partition}"
            yield "GPU_START", f"{worker},{partition}"
        if task.stage is Stage.START:
            yield "GPU_END", f"{worker},{partition},gpu_ms={elapsed_ms}"


def _ms(seconds: float) -> int:
    return round(seconds * 1000)


class Recorder:
    """Called under the pipeline's lock."""

    def __init__(self, trace: AnyPath | None, log: TextIO | None) -> None:
        self.origin = time.monotonic()
        self._trace = None if trace is None else _Trace(trace, self.origin)
        self._log = None if log is None else _Output(log, "log")

    def moved(self, task: Task, stage: Stage | None, now: float) -> None:
        if task.source is None:
            return
        if self._trace:
            self._trace.span(task.stage, task, task.since, now)
        if self._log:
            # The lines have no escapes, so a name must not be able to end its field.
            name = re.sub(r"[^ -~]|,", "_", task.job.name)
            for event, detail in _cuzk_events(task, stage, _ms(now - task.since)):
                self._log.write(f"TIMELINE,{_ms(now - self.origin)},{event},{name},{detail}\n")

    def proved(self, task: Task, timings: Timings, start_seconds: float) -> None:
        assert task.device is not None
        kernels, gpu = kernel_seconds(timings), f"gpu_tid={task.device.number}"
        if self._trace:
            stages = ("wait", "upload", "evaluate", "ntt", "h_msm", "witness_msm")
            facts = {f"{stage}_s": getattr(timings, stage) for stage in stages}
            ended = timings.kernels_ended
            self._trace.span("kernels", task, ended - kernels, ended, **facts)
        if self._log:
            for group in (
                f"mutex_wait_ms={_ms(timings.wait)}",
                f"{gpu} ntt_msm_h_ms={_ms(timings.ntt + timings.h_msm)}",
                f"{gpu} tail_msm_ms={_ms(timings.witness_msm)} gpu_total_ms={_ms(kernels)}",
                f"total_start_fn_ms={_ms(start_seconds)}",
            ):
                self._log.write(f"CUZK_TIMING: {group}\n")

    def detach(self) -> list[_Trace | _Output]:
        """Stops recording. The caller closes what this returns, outside the lock."""
        outputs = [output for output in (self._trace, self._log) if output]
        self._trace = self._log = None
        return outputs
