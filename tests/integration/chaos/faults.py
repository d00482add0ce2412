"""The faults. Each is a context manager that takes the stage and a seeded random.Random.

Several overlap. Those with one `target` do not, and one that needs the workers' help comes first.
"""

import ctypes
import os
import resource
import signal
import socket
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

PIDFD_GETFD = 438


@dataclass(frozen=True)
class Fault:
    name: str
    begin: Callable
    weight: int
    target: str
    needs_health: bool


FAULTS = []


def fault(weight, target=None, needs_health=False):
    def register(function):
        name = function.__name__
        FAULTS.append(Fault(name, contextmanager(function), weight, target or name, needs_health))

    return register


def family(worker):
    with suppress(psutil.NoSuchProcess):
        return [psutil.Process(worker.pid), *worker.children()] if worker.running else []
    return []


def runners(stage):
    """Below each supervisor is its launcher, and below that its runners."""
    return [process for worker in stage.workers for process in family(worker)[2:]]


def some(random, items):
    """About half. It draws the same amount whatever the items are, to keep a seed repeatable."""
    bits = random.getrandbits(256)
    return [item for place, item in enumerate(items) if bits >> place % 256 & 1]


def send(processes, how):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(how)


@contextmanager
def frozen(processes):
    send(processes, signal.SIGSTOP)
    try:
        yield
    finally:
        send(processes, signal.SIGCONT)


@fault(10)
def kill_runners(stage, random):
    send(some(random, runners(stage)), signal.SIGKILL)
    yield


@fault(8)
def freeze_runners(stage, random):
    with frozen(some(random, runners(stage))):
        yield


@fault(8, "supervisor")
def kill_supervisor(stage, random):
    worker = random.choice(stage.workers)
    worker.kill()
    yield
    stage.launch(worker)


@fault(4, "supervisor")
def freeze_supervisor(stage, random):
    with frozen(family(random.choice(stage.workers))[:1]):
        yield


@fault(4, "supervisor")
def freeze_worker(stage, random):
    with frozen(family(random.choice(stage.workers))):
        yield


@fault(1)
def restart_broker(stage, random):
    with frozen([p for worker in stage.workers for p in family(worker) if stage.has_transactions]):
        stage.broker.finish_commits()
        stage.broker.process.stop(random.choice([signal.SIGTERM, signal.SIGKILL]))
    yield
    stage.broker.start()


def shut_down_socket(process, descriptor):
    """Through a copy of the descriptor, which a parent may take."""
    handle = os.pidfd_open(process.pid)
    copy = ctypes.CDLL(None).syscall(PIDFD_GETFD, handle, descriptor, 0)
    os.close(handle)
    with socket.socket(fileno=copy) as connection:
        connection.shutdown(socket.SHUT_RDWR)


@fault(10)
def drop_connections(stage, random):
    connections = []
    for process in (process for worker in stage.workers for process in family(worker)):
        with suppress(psutil.Error):
            connections += [(process, c.fd) for c in process.net_connections("tcp") if c.raddr]
    for process, descriptor in some(random, connections):
        with suppress(OSError, ValueError):  # It has been closed meanwhile.
            shut_down_socket(process, descriptor)
    yield


@fault(5)
def registry_outage(stage, random):
    stage.registry.stop()
    yield
    stage.registry.start()


@fault(5)
def database_outage(stage, random):
    stage.postgres.stop(random.choice([signal.SIGINT, signal.SIGQUIT]))
    yield
    stage.postgres.start()


@fault(3)
def object_store_outage(stage, random):
    stage.minio.kill()
    yield
    stage.minio.start()


@fault(5)
def full_disk(stage, random):
    """No file of a worker's can grow: not a sink's, the offsets or the log."""

    def limit(size):
        for process in (process for worker in stage.workers for process in family(worker)):
            with suppress(psutil.NoSuchProcess):
                process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    limit(1)
    yield
    # Twice, for a runner that was forked while the first was under way.
    limit(resource.RLIM_INFINITY)
    limit(resource.RLIM_INFINITY)


@fault(3, needs_health=True)
def recreate_topic(stage, random):
    """When all that it holds has been read, since deleting records is no connector's fault."""
    source, sink = stage.lanes["renewed-file-source"], stage.lanes["renewed-file-sink"]
    with source.source.lock:
        for lane in (source, sink):
            stage.await_number(lane, source.source.count - 1)
        source.output.recreate()
    yield


@fault(6, needs_health=True)
def pause(stage, random):
    name, how = random.choice(list(stage.lanes)), random.choice(["pause", "stop"])
    stage.ask("PUT", f"/connectors/{name}/{how}")
    yield
    stage.ask("PUT", f"/connectors/{name}/resume")


@fault(6, needs_health=True)
def reconfigure(stage, random):
    name, change = random.choice(list(stage.lanes)), str(random.randrange(1, 10**6))
    stage.ask("PATCH", f"/connectors/{name}/config", {"errors.retry.delay.max.ms": change})
    yield
