"""Tests against other people's programs. `make test-peers` builds them and puts them on PATH."""

import subprocess

import pytest


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a program in an empty folder, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        done = subprocess.run(
            list(map(str, arguments)), capture_output=True, text=True, timeout=600, check=False
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    return run
