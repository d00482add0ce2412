"""One MinIO and one worker serve all of these tests."""

from contextlib import ExitStack

import pytest

from harness import Worker
from harness.trouble import QUICK_RESTARTS

from .sinks import s3_sink
from .store import Bucket, Minio, Relay


@pytest.fixture(scope="package")
def minio(tmp_path_factory):
    """A test that stops it must start it again."""
    server = Minio(tmp_path_factory.mktemp("minio"))
    try:
        yield server.start()
    finally:
        server.close()


@pytest.fixture
def bucket(minio):
    return Bucket(minio)


@pytest.fixture
def relay(minio):
    server = Relay(minio).start()
    yield server
    server.stop()


@pytest.fixture(scope="package")
def worker(broker, minio, tmp_path_factory):
    shared = Worker(
        broker, tmp_path_factory.mktemp("worker"), QUICK_RESTARTS, env=minio.worker_env()
    )
    try:
        yield shared.start()
    finally:
        shared.close()


@pytest.fixture
def own_worker(new_worker, minio):
    """own_worker(env=None, settings=None) makes a worker that the test may kill."""
    static = {"consumer.group.instance.id": "only"}  # No wait for a killed member's session to end.
    return lambda env=None, settings=None: new_worker(
        QUICK_RESTARTS | static | (settings or {}), env=minio.worker_env(env)
    )


@pytest.fixture
def sink(worker, bucket, topic):
    """sink(*layers) starts a sink from `topic` to `bucket`, and returns its name."""
    with ExitStack() as cleanup:

        def create(*layers):
            name = worker.create(s3_sink(bucket, topic, *layers))
            cleanup.callback(worker.delete, f"/connectors/{name}")
            return name

        yield create
