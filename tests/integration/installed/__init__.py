"""Culvert as its users get it: from the packages, outside the checkout."""

import os
import subprocess

from harness import BUILD, ROOT
from harness.sanitizers import assert_no_report
from harness.waiting import DEADLINE


def run(*command, status=0, env=None, **options):
    """Checks the exit status, and returns the output of both streams."""
    done = subprocess.run(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=DEADLINE,
        env=os.environ | {key: str(value) for key, value in (env or {}).items()},
        **options,
    )
    assert_no_report(done.stdout)
    assert done.returncode == status, done.stdout
    return done.stdout


def make(*arguments):
    """Packages the build under test, one test process at a time."""
    command = ["make", "-C", ROOT, f"BUILD={os.path.relpath(BUILD, ROOT)}", *arguments]
    return run("flock", BUILD, *command, env={"MAKEFLAGS": ""})


def package(goal, folder):
    make(goal, f"PACKAGES={folder}", "COMPRESSION=1")
    (made,) = folder.glob("culvert*")
    return made
