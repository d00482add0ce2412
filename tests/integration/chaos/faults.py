"""The faults. Each is a context manager that takes the stage and a seeded random.Random.

It gives a true value if it found a victim. Several overlap, but not those with one `target`, and
the one that `needs` most of the workers begins first.
"""

import ctypes
import errno
import os
import resource
import signal
import socket
from collections.abc import Callable
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

import psutil

from harness.process import send

PIDFD_GETFD = 438
NOTHING, ANSWERS, RUNNING_TASKS, FLOW = range(4)


@dataclass(frozen=True)
class Fault:
    name: str
    begin: Callable
    weight: int
    target: str
    needs: int


FAULTS = []


def fault(weight, target=None, needs=NOTHING):
    def register(function):
        name = function.__name__
        FAULTS.append(Fault(name, contextmanager(function), weight, target or name, needs))

    return register


def processes(stage):
    return [process for worker in stage.workers for process in worker.family()]


def runners(stage):
    return [process for worker in stage.workers for process in worker.runners()]


def some(random, items):
    """About half, and at least one. Its draw is the same whatever the items, so a seed repeats."""
    bits = random.getrandbits(256)
    return [item for place, item in enumerate(items) if bits >> place % 256 & 1] or items[:1]


@contextmanager
def frozen(victims):
    try:
        yield send(victims, signal.SIGSTOP)
    finally:
        send(victims, signal.SIGCONT)


@fault(10)
def kill_runners(stage, random):
    yield send(some(random, runners(stage)), signal.SIGKILL)


@fault(8)
def freeze_runners(stage, random):
    with frozen(some(random, runners(stage))) as victims:
        yield victims


@fault(8, "supervisor")
def kill_supervisor(stage, random):
    worker = random.choice(stage.workers)
    worker.kill()
    yield True
    stage.launch(worker)


@fault(4, "supervisor")
def freeze_supervisor(stage, random):
    with frozen(random.choice(stage.workers).family()[:1]) as victims:
        yield victims


@fault(4, "supervisor")
def freeze_worker(stage, random):
    with frozen(random.choice(stage.workers).family()) as victims:
        yield victims


@fault(1)
def restart_broker(stage, random):
    with frozen(processes(stage) if stage.has_transactions else []):
        if stage.has_transactions:
            stage.broker.finish_commits()
        stage.broker.process.stop(random.choice([signal.SIGTERM, signal.SIGKILL]))
    yield True
    stage.broker.start()


def copy_descriptor(pid, descriptor):
    """A parent may take one."""
    handle = os.pidfd_open(pid)
    copy = ctypes.CDLL(None, use_errno=True).syscall(PIDFD_GETFD, handle, descriptor, 0)
    os.close(handle)
    if copy < 0:
        raise OSError(ctypes.get_errno(), "could not copy a worker's descriptor")
    return copy


def drop(pid, connection):
    """False if it has been closed meanwhile."""
    try:
        with ExitStack() as closing:
            copy = copy_descriptor(pid, connection.fd)
            closing.callback(os.close, copy)
            same = socket.socket(fileno=copy)
            closing.callback(same.detach)
            if same.getpeername() != connection.raddr:
                return False
            same.shutdown(socket.SHUT_RDWR)
    except OSError as error:
        if error.errno not in (errno.ESRCH, errno.EBADF, errno.ENOTSOCK, errno.ENOTCONN):
            raise
        return False
    return True


@fault(10)
def drop_connections(stage, random):
    connections = []
    for process in processes(stage):
        with suppress(psutil.Error):
            connections += [(process.pid, c) for c in process.net_connections("tcp4") if c.raddr]
    yield sum(drop(*victim) for victim in some(random, connections))


@fault(5, needs=FLOW)
def registry_outage(stage, random):
    """A task that knows its schema would not notice, so one is restarted and has to ask."""
    name = random.choice(["topic-source", "jdbc-sink"])
    stage.registry.stop()
    stage.ask("POST", f"/connectors/{name}/tasks/0/restart")
    stage.await_report(name, stage.registry.url)
    yield True
    stage.registry.start()


@fault(5)
def database_outage(stage, random):
    stage.postgres.stop(random.choice([signal.SIGINT, signal.SIGQUIT]))
    yield True
    stage.postgres.start()


@fault(3)
def object_store_outage(stage, random):
    stage.minio.kill()
    yield True
    stage.minio.start()


@fault(5, needs=RUNNING_TASKS)
def full_disk(stage, random):
    """No file of a worker's can grow, be it a sink's, the offsets or the log. Or else the room
    ends in the middle of one of the file sink's next writes.
    """

    def limit(size):
        for process in processes(stage):
            with suppress(psutil.NoSuchProcess):
                process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    written = stage.lanes["file-sink"].output.path.stat().st_size
    limit(random.choice([1, written + random.randrange(300)]))
    stage.await_report("file-sink", os.strerror(errno.EFBIG))
    yield True
    # Twice, for a runner that was forked while the first was under way.
    limit(resource.RLIM_INFINITY)
    limit(resource.RLIM_INFINITY)


@fault(3, needs=FLOW)
def recreate_topic(stage, random):
    """When all that it holds has been read, since deleting records is no connector's fault."""
    source, sink = stage.lanes["renewed-file-source"], stage.lanes["renewed-file-sink"]
    with source.source.lock:
        for lane in (source, sink):
            stage.await_number(lane, source.source.count - 1)
        source.output.recreate()
    yield True


@fault(6, needs=ANSWERS)
def pause(stage, random):
    name = random.choice(list(stage.lanes))
    how, state = random.choice([("pause", "PAUSED"), ("stop", "STOPPED")])
    stage.ask("PUT", f"/connectors/{name}/{how}")
    stage.await_report(name, state)
    yield True
    stage.ask("PUT", f"/connectors/{name}/resume")


@fault(6, needs=ANSWERS)
def reconfigure(stage, random):
    name, change = random.choice(list(stage.lanes)), str(random.randrange(1, 10**6))
    stage.ask("PATCH", f"/connectors/{name}/config", {"errors.retry.delay.max.ms": change})
    yield True
