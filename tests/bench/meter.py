"""Reads what a process tree has used, and how many records have reached a destination."""

import hashlib
import subprocess
import time
from contextlib import suppress

import psutil
from confluent_kafka import KafkaException, TopicPartition

from harness import BUILD, wait_until

BARE = BUILD / "bench/bare"


def _tree(process):
    return [psutil.Process(process.pid), *process.children()]


def cpu_seconds(process):
    """User and system time of the whole tree, children that have ended included."""
    total = 0
    for member in _tree(process):
        with suppress(psutil.NoSuchProcess, OSError):
            times = member.cpu_times()
            # Linux's id for a process's CPU clock, which is finer than the 10 ms of /proc.
            own = time.clock_gettime(~member.pid << 3 | 2)
            total += own + times.children_user + times.children_system
    return total


def memory_mb(process):
    """The tree's proportional set size."""
    total = 0
    for member in _tree(process):
        with suppress(psutil.NoSuchProcess):
            total += member.memory_full_info().pss
    return total / 1e6


class File:
    def __init__(self, path):
        path.touch()
        self.path, self.bare_name = path, f"file:{path}"
        self._counted_bytes = self._lines = 0

    def count(self):
        with self.path.open("rb") as file:
            file.seek(self._counted_bytes)
            while block := file.read(1 << 20):
                self._lines += block.count(b"\n")
            self._counted_bytes = file.tell()
        return self._lines

    def digest(self):
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha1").hexdigest()

    def remove(self):
        self.path.unlink()


class Topic:
    def __init__(self, broker, name=None):
        self.broker, self.name = broker, broker.create_topic(name)
        self.bare_name = f"topic:{self.name}"
        self._consumer = broker.consumer()
        wait_until(self._is_served, f"topic {self.name}")  # Connects before any clock runs.

    def _is_served(self):
        with suppress(KafkaException):
            return self.count() == 0
        return False

    def count(self):
        return self._consumer.get_watermark_offsets(TopicPartition(self.name, 0), 60)[1]

    def digest(self):
        """That of a file with a line for each value."""
        command = [BARE, self.broker.address, self.bare_name, "file:/dev/stdout", str(self.count())]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as reader:
            digest = hashlib.file_digest(reader.stdout, "sha1").hexdigest()
        assert reader.returncode == 0, f"could not read {self.name}"
        return digest

    def remove(self):
        self._consumer.close()
        self.broker.admin.delete_topics([self.name])[self.name].result()
