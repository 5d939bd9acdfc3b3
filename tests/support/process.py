"""Runs the command line, in this process or in a new one."""

import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from io import StringIO
from pathlib import Path

import pytest

import pysupraseal
from pysupraseal._cli import run


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    def json(self, code=0):
        assert self.code == code, self.err
        return json.loads(self.out)

    def refusal(self):
        """The one line of an error, after checking that nothing else came out."""
        assert (self.code, self.out) == (2, "")
        (line,) = self.err.splitlines()
        assert line.startswith("error: ")
        return line


def command(*arguments):
    with (
        redirect_stdout(StringIO()) as out,
        redirect_stderr(StringIO()) as err,
        pytest.raises(SystemExit) as ending,
    ):
        run(list(map(str, arguments)))
    return Outcome(ending.value.code, out.getvalue(), err.getvalue())


def environment():
    """For a new interpreter that imports the same package and test support as this one."""
    folders = Path(pysupraseal.__file__).parents[1], Path(__file__).parents[1]
    path = os.pathsep.join(filter(None, [*map(str, folders), os.environ.get("PYTHONPATH")]))
    return os.environ | {"PYTHONPATH": path}


def environment_without_gpu():
    return environment() | {"CUDA_VISIBLE_DEVICES": ""}


def python_without_gpu(*arguments):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=environment_without_gpu(),
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    return Outcome(done.returncode, done.stdout, done.stderr)
