"""Runs other programs, such as compilers."""

import subprocess


def output_of(*command, **options):
    """The program must succeed."""
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
