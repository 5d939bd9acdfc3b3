"""Small traces and logs whose figures can be worked out on paper."""

import json

HEADER = {
    "ph": "M",
    "name": "process_name",
    "pid": 1,
    "args": {"name": "pysupraseal", "format_version": 1},
}

# Two workers overlap from 1 to 5 s, nothing runs until 8 s, and the last proof ends at 9 s.
LOG = """\
TIMELINE,0,SYNTH_START,a,partition=0
TIMELINE,0,SYNTH_START,a,partition=1
TIMELINE,900,SYNTH_END,a,partition=0,synth_ms=900
TIMELINE,901,GPU_QUEUE,a,partition=0
TIMELINE,1000,GPU_PICKUP,a,worker=0,partition=0
TIMELINE,1000,GPU_START,a,worker=0,partition=0
CUZK_TIMING: prep_msm_ms=12
TIMELINE,2000,SYNTH_END,a,partition=1,synth_ms=2000
TIMELINE,2000,GPU_QUEUE,a,partition=1
TIMELINE,2000,GPU_START,a,worker=1,partition=1
TIMELINE,3000,GPU_END,a,worker=0,partition=0,gpu_ms=2000
TIMELINE,5000,GPU_END,a,worker=1,partition=1,gpu_ms=3000
TIMELINE,5500,SYNTH_START,b,kind=winning-post
TIMELINE,7900,SYNTH_END,b,synth_ms=2400
TIMELINE,7900,GPU_QUEUE,b,monolithic
TIMELINE,8000,GPU_START,b,worker=0
TIMELINE,9000,GPU_END,b,worker=0,gpu_ms=1000
"""


def events(job="a", partition=0, device="cuda:0", **stages):
    """The spans of one attempt, from (start, end) in seconds for each stage."""
    return [
        {
            "ph": "X",
            "name": stage,
            "pid": 1,
            "tid": 1,
            "ts": round(start * 1e6),
            "dur": round(end * 1e6) - round(start * 1e6),
            "args": {"job": job, "partition": partition}
            | ({"device": device} if stage in ("start", "kernels", "finish") else {}),
        }
        for stage, (start, end) in stages.items()
    ]


def trace(spans, header=HEADER):
    return "[\n" + ",\n".join(map(json.dumps, [header, *spans])) + "\n]\n"


def two_proofs(job="a"):
    """Kernels from 1 to 3 s and from 7 to 9 s; the second partition is produced in between."""
    return [
        *events(job, 0, ready=(0, 0.5), start=(0.5, 3), kernels=(1, 3), finish=(3, 4)),
        *events(job, 1, queued=(0, 2), produce=(2, 6), ready=(6, 6.5), start=(6.5, 9)),
        *events(job, 1, kernels=(7, 9), finish=(9, 10)),
    ]


def saved(folder, contents):
    path = folder / "events"
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return path
