"""Fixtures for the tests of change capture."""

import pytest

from cdc import Capture, Database, wait_snapshot


@pytest.fixture
def db(postgres):
    return Database(postgres)


@pytest.fixture
def start(db, broker, worker, run):
    """start(settings, rows) gives a Capture on the shared worker, once its snapshot is stored."""

    def start(settings=None, rows=0):
        capture = Capture(db, broker, settings, rows)
        wait_snapshot(worker, run(capture.config))
        return capture

    return start
