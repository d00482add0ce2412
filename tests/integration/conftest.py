"""Fixtures for black-box tests.

CULVERT_TEST_BROKER    host:port of a broker to use; otherwise one is started for the run
CULVERT_TEST_REGISTRY  likewise, the URL of a schema registry
CULVERT_BUILD          the build folder to test, such as build/address-undefined
CULVERT_TEST_DEADLINE  how many seconds a wait may take

Under pytest-xdist all processes share those two, so give topics and connectors unique names.
"""

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness import Broker, Process, Worker
from harness.cluster import Cluster
from harness.postgres import Postgres
from registry import launch_registry


def pytest_configure(config):
    """Starts the servers before xdist starts its processes, which inherit their addresses."""
    if config.option.collectonly or config.option.help:
        return
    cleanup = ExitStack()
    config.add_cleanup(cleanup.close)
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="culvert-servers-")))
    # A run in one process starts the registry only when a test asks for it.
    if config.getoption("numprocesses", None) and not os.environ.get("CULVERT_TEST_REGISTRY"):
        registry = cleanup.enter_context(launch_registry(folder, wait=False))
        os.environ["CULVERT_TEST_REGISTRY"] = registry.url
    if not os.environ.get("CULVERT_TEST_BROKER"):
        broker = Broker.launch(folder / "broker", wait=False)
        cleanup.callback(broker.close)
        os.environ["CULVERT_TEST_BROKER"] = broker.wait_ready().address
    Process.recent.clear()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """Shows with a failure what each program logged during the test."""
    report = yield
    if report.failed:
        report.sections += [(str(each.log_path), each.news()[-6000:]) for each in Process.recent]
    if call.when == "teardown":
        Process.recent[:] = [each for each in Process.recent if each.running]
        for each in Process.recent:
            each.news()
    return report


@pytest.fixture(scope="session")
def broker():
    """The shared broker. Never stop it: use new_broker."""
    shared = Broker(os.environ["CULVERT_TEST_BROKER"]).wait_ready()
    yield shared
    shared.close()


@pytest.fixture
def topic(broker):
    """A new topic with one partition."""
    return broker.create_topic()


def _workers(broker, tmp_path_factory):
    with ExitStack() as cleanup:

        def new(settings=None, java=False, env=None, broker=broker):
            worker = Worker(broker, tmp_path_factory.mktemp("worker"), settings, java, env)
            cleanup.callback(worker.close)
            return worker

        yield new


def _clusters(broker, tmp_path_factory):
    with ExitStack() as cleanup:

        def new(settings=None, broker=broker):
            cluster = Cluster(broker, tmp_path_factory.mktemp("cluster"), settings)
            cleanup.callback(cluster.close)
            return cluster

        yield new


def _brokers(tmp_path_factory):
    with ExitStack() as cleanup:

        def new(settings=None, port=None, env=None):
            private = Broker.launch(tmp_path_factory.mktemp("broker"), settings, port, env, False)
            cleanup.callback(private.close)
            return private.wait_ready()

        yield new


@pytest.fixture
def new_worker(broker, tmp_path_factory):
    """new_worker(settings, java=False, env=None, broker=...) makes a Worker; call its `start`."""
    yield from _workers(broker, tmp_path_factory)


@pytest.fixture(scope="module")
def new_module_worker(broker, tmp_path_factory):
    """As new_worker, for workers that last until the file's last test."""
    yield from _workers(broker, tmp_path_factory)


@pytest.fixture(scope="module")
def worker(new_module_worker):
    """A running Culvert with string converters and no connectors, shared by a file's tests."""
    return new_module_worker().start()


@pytest.fixture
def run(worker):
    """run(config) creates a connector on `worker` for the length of a test, and gives its name."""
    names = []
    yield lambda config: names.append(worker.create(config)) or names[-1]
    for name in set(names) & set(worker.call("GET", "/connectors")):
        worker.remove(name)


@pytest.fixture(scope="module")
def java_worker(new_module_worker):
    """The same, with Java Connect."""
    return new_module_worker(java=True).start()


@pytest.fixture
def new_cluster(broker, tmp_path_factory):
    """new_cluster(settings, broker=...) makes an empty Cluster; its `add` starts a Worker."""
    yield from _clusters(broker, tmp_path_factory)


@pytest.fixture(scope="module")
def new_module_cluster(broker, tmp_path_factory):
    """As new_cluster, for clusters that last until the file's last test."""
    yield from _clusters(broker, tmp_path_factory)


@pytest.fixture
def new_broker(tmp_path_factory):
    """new_broker(settings, port=None, env=None) starts a private Broker, which may be restarted."""
    yield from _brokers(tmp_path_factory)


@pytest.fixture(scope="module")
def new_module_broker(tmp_path_factory):
    """As new_broker, for brokers that last until the file's last test."""
    yield from _brokers(tmp_path_factory)


@pytest.fixture(scope="module")
def postgres():
    """A running PostgreSQL, shared by a file's tests. One that stops it must start it again."""
    server = Postgres()
    try:
        yield server.start()
    finally:
        server.close()
