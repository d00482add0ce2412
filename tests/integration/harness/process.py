"""Programs that tests start, and the ports and names that keep tests apart."""

import os
import random
import signal
import socket
import subprocess
import uuid
from contextlib import suppress
from pathlib import Path

import psutil

from .waiting import DEADLINE, wait_until

ROOT = Path(__file__).resolve().parents[3]
BUILD = ROOT / os.environ.get("CULVERT_BUILD", "build")
CULVERT = BUILD / "bin/culvert"
JAVA_KAFKA = ROOT / "scripts/java-kafka/java-kafka"

_claims = []


def unique(stem="test"):
    """A name for a topic, group or connector that no other run has used."""
    return f"{stem}-{uuid.uuid4().hex[:10]}"


def free_port():
    """A loopback port that is free, as is the one after it.

    It lies below the range that outgoing connections use, and an abstract socket claims it against
    other test processes, so it stays free while a server starts or restarts.
    """
    while True:
        port = random.SystemRandom().randrange(20000, 32000, 2)
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0culvert-test-port-{port}")
            for candidate in (port, port + 1):
                socket.create_server(("127.0.0.1", candidate)).close()
        except OSError:
            claim.close()
            continue
        _claims.append(claim)
        return port


def send(processes, how):
    """Signals psutil processes, and returns those that were still there."""
    reached = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(how)
            reached.append(process)
    return reached


class Process:
    """A program that can be run several times, with its output gathered in one log file."""

    # Those whose logs a failing test shows: started during it, or still running.
    recent = []

    def __init__(self, log_path):
        self.log_path = Path(log_path)
        self.log_path.parent.mkdir(parents=True, exist_ok=True)
        self.log_path.touch()
        self.popen = None
        self._told = 0

    def spawn(self, command, env=None, **options):
        """Starts `command`. `env` adds to the environment, and `options` go to Popen."""
        assert not self.running, "it is running already"
        with self.log_path.open("ab") as log:
            defaults = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.popen = subprocess.Popen(
                [str(word) for word in command],
                env=os.environ | {key: str(value) for key, value in (env or {}).items()},
                **defaults | {"cwd": self.log_path.parent} | options,
            )
        if self not in Process.recent:
            Process.recent.append(self)
        return self

    @property
    def pid(self):
        return self.popen.pid

    @property
    def running(self):
        return self.popen is not None and self.popen.poll() is None

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def news(self):
        """What was logged since the last call."""
        with self.log_path.open("rb") as log:
            log.seek(self._told)
            text, self._told = log.read().decode(errors="replace"), log.tell()
        return text

    def children(self):
        """Every descendant, as psutil processes."""
        return psutil.Process(self.pid).children(recursive=True)

    def wait_for(self, probe, what="the condition", timeout=DEADLINE):
        """As wait_until, but fails at once if the program ends first."""

        def checked():
            alive = self.running
            result = probe()
            assert result or alive, f"exit code {self.popen.returncode}:\n{self.log[-3000:]}"
            return result

        return wait_until(checked, what, timeout)

    def wait_log(self, text):
        self.wait_for(lambda: text in self.log, f"{text!r} in the log")

    def wait_exit(self):
        """Returns the exit code."""
        return self.popen.wait(DEADLINE)

    def stop(self, how=signal.SIGTERM):
        """Asks for a clean stop and returns the exit code."""
        self.popen.send_signal(how)
        return self.wait_exit()

    def kill(self):
        """kill -9 of the program itself, and not of its children."""
        return self.stop(signal.SIGKILL)

    def crash(self):
        """kill -9 of the program and all its descendants."""
        children = self.children()
        self.kill()
        send(children, signal.SIGKILL)

    def close(self):
        """Leaves nothing running."""
        if self.running:
            self.crash()
