"""Results go to standard output; progress and complaints go to standard error."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from rich import progress
from rich.console import Console

from pysupraseal._core.params import Progress
from pysupraseal._system.devices import DeviceId, describe


def printable(text: str) -> str:
    """File names can hold control characters, which must not reach a terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def complain(kind: str, message: str) -> None:
    print(f"{kind}: {printable(message)}", file=sys.stderr)


def report(as_json: bool, facts: Mapping[str, object], rows: Mapping[str, str]) -> None:
    """Never wraps a line, so that paths and digests can be copied."""
    if as_json:
        print(json.dumps(facts))
        return
    width = max(map(len, rows))
    for label, text in rows.items():
        print(f"{label:{width}}  {printable(text)}")


def format_seconds(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"


def format_device(device_id: DeviceId) -> str:
    device = describe(device_id)
    return f"{device_id} ({device.name if device.uuid else f'{device.processors} threads'})"


class Activity:
    """One line of progress."""

    def __init__(self, display: progress.Progress) -> None:
        self._display = display
        self._task = display.add_task("", visible=False)

    def step(self, label: str) -> Progress:
        """Replaces the line. Its bar pulses until the returned function is called."""
        self._display.remove_task(self._task)
        self._task = task = self._display.add_task(label, total=None)
        return lambda done, total: self._display.update(task, completed=done, total=total or None)


@contextmanager
def activity() -> Iterator[Activity]:
    """Shows nothing unless standard error is a terminal."""
    console = Console(stderr=True)
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=console,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as display:
        yield Activity(display)
