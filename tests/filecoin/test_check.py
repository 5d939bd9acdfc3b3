"""`pysupraseal check`."""

import os
import re
import shlex

import pytest

from pysupraseal._daemon import room
from support.apart import emulated_controls, run_on_emulated_gpus
from support.own_files import copy_files, pretend_published, recording, swap_bases, write_config
from support.process import command

PARAMETERS, RECORDING, MEMORY = (
    f"window-post 2KiB {name}" for name in ("parameters", "recording", "memory")
)


@pytest.fixture
def files(folder, tmp_path):
    return copy_files(folder, tmp_path / "own files")


def rows_of(config, *options):
    outcome = command("check", "-c", config, "--kind", "window-post", "--json", *options)
    facts = outcome.json(outcome.code)
    rows = {row["subject"]: row for row in facts["checks"]}
    assert outcome.code == bool(failed(rows)) == (not facts["passed"])
    return rows


def failed(rows):
    return {subject: row["text"] for subject, row in rows.items() if row["verdict"] == "failed"}


@pytest.fixture
def check(files, tmp_path):
    return lambda *lines, options=(): rows_of(
        write_config(tmp_path, files.folder, *lines), *options
    )


def test_good_files_pass_and_only_a_digest_finds_swapped_bases(files, check, monkeypatch):
    before = sorted(files.folder.iterdir())
    rows = check("gpus.gpu_threads = 4")
    assert not failed(rows)
    assert {name for name, row in rows.items() if row["verdict"] == "warning"} == {
        "Settings",
        PARAMETERS,
    }
    assert rows[MEMORY]["params_bytes"] > rows[PARAMETERS]["file_bytes"]
    assert sorted(files.folder.iterdir()) == before
    pretend_published(monkeypatch, files)
    assert {row["verdict"] for row in check(options=["--digests"]).values()} == {"ok"}
    swap_bases(files)
    assert "is not as published" in failed(check(options=["--digests"]))[PARAMETERS]


def test_the_advised_command_mends_a_recording(files, check, monkeypatch):
    os.truncate(recording(files), 100)
    assert "the file ends within" in failed(check())[RECORDING]
    recording(files).unlink()
    with monkeypatch.context() as full:
        full.setattr(room, "free_disk_bytes", lambda _: 1 << 20)
        faults = failed(check())
    assert "1.0 MiB free, and what is missing takes about 1.5 MiB" in faults["Disk"]
    (advice,) = re.findall("`pysupraseal (.*?)`", faults[RECORDING])
    assert command(*shlex.split(advice)).code == 0
    assert not failed(check())
    assert recording(files).stat().st_size <= 1.5 * 2**20


@pytest.mark.parametrize(
    ("line", "subject", "cause"),
    [
        ('memory.total_budget = "1MiB"', MEMORY, "The budget is memory.total_budget"),
        ('gpus.vram_limit = "1MiB"', MEMORY, "The VRAM limit is gpus.vram_limit"),
        ('memory.safety_margin = "999TiB"', "Devices", "memory.safety_margin leaves nothing"),
        ("gpus.devices = [63]", "Devices", "cannot use gpus.devices"),
        ('daemon.failed_requests = "/dev/null/x"', "Failed requests", "no writable folder"),
        ('tls = {certificate = "no", private_key = "no"}', "Listening", "tls.certificate"),
        ('cluster.address = "local"\ngpus.reserved = [0]', "Devices", "with a cluster"),
    ],
)
def test_a_bad_setting_fails_its_own_row(line, subject, cause, check):
    faults = failed(rows := check(line))
    assert list(faults) == [subject]
    assert cause in faults[subject]
    assert rows[RECORDING]["verdict"] == "ok"


def test_a_bare_machine_is_told_what_to_fetch(tmp_path, monkeypatch):
    monkeypatch.setattr(room, "free_disk_bytes", lambda _: 100 << 30)
    outcome = command("check", "-c", config := write_config(tmp_path, tmp_path))
    assert outcome.code == 1
    assert outcome.out.count("`curio fetch-params 32GiB`") == 4
    assert re.search(r"Disk +FAILED .* about 15\d\.\d GiB", outcome.out)
    monkeypatch.setenv("PYSUPRASEAL_FILECOIN", str(tmp_path / "none"))
    assert list(failed(rows_of(config))) == ["Filecoin program"]
    assert "Folder" in failed(rows_of(write_config(tmp_path, tmp_path / "none")))


def on_a_large_and_on_a_small_card(config):
    controls = emulated_controls()
    controls.emulated_set_memory(8 << 30, 8 << 30)
    rows = rows_of(config)
    assert not failed(rows)
    assert "verifies" in rows["Device cuda:1"]["text"]
    assert rows[MEMORY]["gpu_bytes"]["cuda:1"] > rows[PARAMETERS]["file_bytes"]
    assert rows[MEMORY]["params_bytes"] == 0
    controls.emulated_set_memory(1 << 20, 1 << 20)
    faults = failed(rows_of(config))
    assert faults.keys() == {"Device cuda:1", MEMORY}
    assert "no device has room (cuda:1: this circuit needs" in faults[MEMORY]


def test_the_memory_follows_the_card(files, tmp_path):
    config = write_config(tmp_path, files.folder, "gpus.devices = [1]")
    run_on_emulated_gpus(on_a_large_and_on_a_small_card, config)
