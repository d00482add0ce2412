"""Steady input: numbered lines that a thread appends to a file."""

import threading

from .waiting import wait_until
from .worker import read_lines


class Feed:
    """Writes for the length of a `with` block. `lines` are those written so far."""

    def __init__(self, path):
        self.path, self.lines = path, []
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._write)
        path.touch()

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *failure):
        self._stopping.set()
        self._thread.join()

    def _write(self):
        with self.path.open("a", buffering=1) as file:
            while not self._stopping.wait(0.01):
                line = f"line {len(self.lines)}"
                file.write(line + "\n")
                self.lines.append(line)

    def wait_through(self, out):
        """Waits until a line that has yet to be written arrives in the file `out`."""
        line = f"line {len(self.lines) + 1}"
        wait_until(lambda: line in read_lines(out), lambda: f"{line}, got {read_lines(out)[-1:]}")
