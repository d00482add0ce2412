"""Runs the program's commands, and reads what they print."""

import json
import os
import re
import subprocess
from dataclasses import dataclass

from .process import CULVERT
from .sanitizers import assert_no_crash, assert_no_report
from .waiting import DEADLINE

# Would clear the screen, retitle the window, and turn the rest of the line around.
HOSTILE = "\x1b[2J\x1b]0;x\x07\x9b\u202e"
CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


def environment(more=None):
    own = ("CULVERT_", "NO_COLOR")
    return {k: v for k, v in os.environ.items() if not k.startswith(own)} | (more or {})


@dataclass
class Outcome:
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def json_lines(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def rows(self):
        """Each line's cells."""
        return [re.split(r"  +", line.strip()) for line in self.out.splitlines()]


def culvert(*words, status=0, stdin="", env=None, cwd=None):
    """No command may ever print a control character, whatever it was given."""
    stdin = stdin.encode() if isinstance(stdin, str) else stdin
    done = subprocess.run(
        [CULVERT, *map(str, words)],
        **({"input": stdin} if isinstance(stdin, bytes) else {"stdin": stdin}),
        capture_output=True,
        env=environment(env),
        cwd=cwd,
        timeout=2 * DEADLINE,
        check=False,
    )
    outcome = Outcome(done.stdout.decode(), done.stderr.decode())
    assert_no_report(outcome.err)
    assert_no_crash(outcome.out + outcome.err)
    assert done.returncode == status, outcome
    assert not CONTROLS.search(outcome.out + outcome.err), outcome
    return outcome


def client_of(worker):
    """culvert, for the commands that ask this worker."""
    return lambda *words, **options: culvert(*words, "--url", worker.url, **options)
