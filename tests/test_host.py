from pathlib import Path

import pytest

from pysupraseal._system.host import available_memory, is_in_memory, processor_count
from support.probe import TARGETS

VERSION_1 = {
    "proc/self/cgroup": "3:cpu,cpuacct:/job\n2:memory:/hidden\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": "9000\n",
    "sys/fs/cgroup/memory/memory.stat": "total_cache 7000\ntotal_rss 1000\ntotal_shmem 500\n",
}
VERSION_2 = {
    "proc/self/cgroup": "0::/slice/job\n",
    "sys/fs/cgroup/slice/job/memory.max": "max\n",
    "sys/fs/cgroup/slice/memory.max": "5000\n",
    "sys/fs/cgroup/slice/memory.stat": "anon 1000\nfile 3000\nshmem 200\n",
}


@pytest.mark.parametrize(("files", "room"), [({}, 102_400), (VERSION_1, 7500), (VERSION_2, 3800)])
def test_available_memory_obeys_cgroups_and_ignores_cached_files(tmp_path, files, room):
    for name, text in (files | {"proc/meminfo": "MemFree: 1 kB\nMemAvailable: 100 kB\n"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert available_memory(tmp_path) == room


def test_the_nearest_mount_tells_whether_a_folder_is_in_memory(tmp_path):
    (tmp_path / "proc/self").mkdir(parents=True)
    (tmp_path / "proc/self/mounts").write_text(
        "sda / ext4 rw 0 0\nnone /ram\\040disk tmpfs rw 0 0\nsdb /ram\\040disk/ssd xfs rw 0 0\n"
    )
    folders = map(Path, ["/data", "/ram disk/x", "/ram disk/ssd/x"])
    assert [is_in_memory(folder, tmp_path) for folder in folders] == [False, True, False]


@pytest.mark.parametrize(
    ("files", "count"),
    [
        ({}, 64),
        (VERSION_1 | {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "-1\n"}, 64),
        (VERSION_1 | {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "50000\n"}, 1),
        (VERSION_2 | {"sys/fs/cgroup/slice/cpu.max": "250000 100000\n"}, 3),
        (VERSION_2 | {"sys/fs/cgroup/slice/cpu.max": "9000000 100000\n"}, 64),
    ],
)
def test_processors_are_counted_within_the_quota(tmp_path, files, count, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64))
    usual = {
        "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
        "sys/fs/cgroup/slice/job/cpu.max": "max 100000\n",
    }
    for name, text in (usual | files).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert processor_count(tmp_path) == count
    in_the_library = TARGETS["cpu"].library.c.probe_processor_quota
    assert min(64, in_the_library(bytes(tmp_path))) == count
