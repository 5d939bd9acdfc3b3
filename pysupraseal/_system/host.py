"""How much memory and how many processors this process can take."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

# By controller name in /proc/self/cgroup, which is empty for version 2: the file with the limit,
# and the keys of memory.stat that the kernel cannot reclaim.
_CGROUPS = {
    "": ("memory.max", ("anon", "shmem")),
    "memory": ("memory.limit_in_bytes", ("total_rss", "total_shmem")),
}


def _numbers(path: Path) -> dict[str, int]:
    rows = map(str.split, path.read_text().splitlines())
    return {row[0].removesuffix(":"): int(row[1]) for row in rows}


def _room_in_cgroups(root: Path) -> Iterator[int]:
    for line in (root / "proc/self/cgroup").read_text().splitlines():
        _, controller, name = line.split(":", 2)
        if controller not in _CGROUPS:
            continue
        limit_file, keys = _CGROUPS[controller]
        own = Path(name.lstrip("/"))
        for group in (own, *own.parents):
            folder = root / "sys/fs/cgroup" / controller / group
            with suppress(OSError, ValueError):  # not visible from here, or without a limit
                limit, used = int((folder / limit_file).read_text()), {}
                with suppress(OSError):
                    used = _numbers(folder / "memory.stat")
                yield max(0, limit - sum(used.get(key, 0) for key in keys))


def available_memory(root: Path = Path("/")) -> int:
    """Bytes that the machine has available, within the limits of this process's cgroups."""
    room = _numbers(root / "proc/meminfo")["MemAvailable"] * 1024
    with suppress(OSError):
        room = min([room, *_room_in_cgroups(root)])
    return room


def _processors_in_cgroups(root: Path) -> Iterator[int]:
    for line in (root / "proc/self/cgroup").read_text().splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        own = Path(name.lstrip("/"))
        for group in (own, *own.parents):
            folder = root / "sys/fs/cgroup" / controllers / group
            with suppress(OSError, ValueError):  # not visible from here, or without a quota
                words = " ".join((folder / file).read_text() for file in files).split()
                quota, period = map(int, words)
                if quota > 0 and period > 0:
                    yield -(-quota // period)


@cache
def _processor_quota(root: Path) -> int | None:
    with suppress(OSError):
        return min(_processors_in_cgroups(root), default=None)
    return None


def processor_count(root: Path = Path("/")) -> int:
    """Those that it may run on, within its cgroups' quota when it first asked, rounded up."""
    allowed = len(os.sched_getaffinity(0))
    return min(allowed, _processor_quota(root) or allowed)


def is_in_memory(folder: Path, root: Path = Path("/")) -> bool:
    """Whether files in the folder take memory instead of disk."""
    folder, kinds = folder.resolve(), {}
    for line in (root / "proc/self/mounts").read_text(errors="surrogateescape").splitlines():
        _, mount_point, kind, *_ = line.split()
        kinds[Path(mount_point.replace(r"\040", " "))] = kind
    nearest = next((kinds[path] for path in (folder, *folder.parents) if path in kinds), None)
    return nearest in ("tmpfs", "ramfs")


def private_bytes_of(process: psutil.Process) -> int:
    """What is resident, without mapped files and shared memory."""
    memory = process.memory_info()
    return int(memory.rss - memory.shared)
