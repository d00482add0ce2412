"""Fixtures for the tests of change capture."""

import pytest

from cdc import Capture, Database, wait_snapshot


@pytest.fixture
def db(postgres):
    return Database(postgres)


@pytest.fixture
def create(worker):
    """Creates a connector on the shared worker, until the test ends."""
    names = []
    yield lambda config: names.append(worker.create(config)) or names[-1]
    for name in names:
        worker.remove(name)


@pytest.fixture
def start(db, broker, worker, create):
    """start(settings, rows) gives a Capture on the shared worker, once its snapshot is stored."""

    def start(settings=None, rows=0):
        capture = Capture(db, broker, settings, rows)
        wait_snapshot(worker, create(capture.config))
        return capture

    return start
