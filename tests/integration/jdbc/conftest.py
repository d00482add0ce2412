"""Fixtures for the JDBC tests."""

import pytest

from jdbc import WORKER, PostgresSchema, SqliteFile


@pytest.fixture(scope="module")
def worker(new_module_worker):
    return new_module_worker(WORKER).start()


@pytest.fixture
def pg(postgres):
    return PostgresSchema(postgres)


@pytest.fixture
def lite(tmp_path):
    return SqliteFile(tmp_path / "test.db")


@pytest.fixture(params=["pg", "lite"])
def db(request):
    return request.getfixturevalue(request.param)
