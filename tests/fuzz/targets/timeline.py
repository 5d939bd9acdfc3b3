"""The engine's trace and cuzk's log, with the figures that are worked out from them."""

from fuzz.harness import in_memory

from pysupraseal import ArgumentError
from pysupraseal._tools.timeline.files import read_runs
from pysupraseal._tools.timeline.usage import device_usage, largest_gaps
from timeline import samples


def seeds():
    trace, journal = samples.trace(samples.two_proofs()), '{"MESSAGE": "cuzk[7]: %s"}\n'
    wrapped = "".join(journal % line for line in samples.LOG.splitlines())
    return [trace.encode(), samples.LOG.encode(), samples.LOG.encode("utf-16"), wrapped.encode()]


def accepts(data):
    try:
        with in_memory(data) as path:
            runs = read_runs(path)
    except ArgumentError:
        return False
    for run in runs:
        assert all(span.start_s <= span.end_s for span in run.spans)
        usages = device_usage(run)
        assert all(0 <= usage.utilisation <= 1 + 1e-9 for usage in usages)
        assert all(gap.seconds > 0 for gap in largest_gaps(usages, 5))
    return True
