"""Schema registries for tests: the real one, and a stand-in for its faults and gaps.

    pytest_plugins = ["oracle", "registry"]

CULVERT_TEST_REGISTRY  the URL of a real registry to use; otherwise one is started for the run

The real registry is shared, so give topics and record names unique names.

Tests import from here before pytest loads it as a plugin, hence PYTEST_DONT_REWRITE.
"""

import os
from contextlib import ExitStack, contextmanager
from urllib.parse import quote

import pytest
import requests

from harness import ROOT, Process, free_port
from harness.waiting import DEADLINE, wait_until

from .stand_in import StandIn

pytest.register_assert_rewrite("registry.golden")

LAUNCHER = ROOT / "scripts/schema-registry/schema-registry"
START_DEADLINE = 3 * DEADLINE  # The first start downloads it.


class Registry:
    """The calls that tests make to the registry at `url`."""

    def __init__(self, url):
        self.url = url
        self.http = requests.Session()
        self.http.trust_env = False

    def call(self, method, path, json=None):
        response = self.http.request(method, self.url + path, json=json, timeout=DEADLINE)
        assert response.ok, f"{method} {path}: {response.status_code} {response.text}"
        return response.json()

    def register(self, subject, schema, type="AVRO", references=()):
        """Returns the id. A reference is (name, subject, version)."""
        listed = [dict(zip(("name", "subject", "version"), r, strict=True)) for r in references]
        body = {"schema": schema, "schemaType": type, "references": listed}
        return self.call("POST", f"/subjects/{quote(subject, safe='')}/versions", body)["id"]

    def versions(self, subject):
        return self.call("GET", f"/subjects/{quote(subject, safe='')}/versions")

    def latest(self, subject):
        """With its id, version and schema."""
        return self.call("GET", f"/subjects/{quote(subject, safe='')}/versions/latest")

    def set_compatibility(self, subject, level):
        self.call("PUT", f"/config/{quote(subject, safe='')}", {"compatibility": level})

    def ready(self):
        try:
            return self.http.get(self.url + "/subjects", timeout=DEADLINE).ok
        except requests.ConnectionError:
            return False


@contextmanager
def launch_registry(folder, wait=True):
    port = free_port()
    real = Registry(f"http://127.0.0.1:{port}/apis/ccompat/v6")
    process = Process(folder / "registry.log").spawn([LAUNCHER, port])
    try:
        if wait:
            process.wait_for(real.ready, "the schema registry", START_DEADLINE)
        yield real
    finally:
        process.close()


@pytest.fixture(scope="session")
def registry(tmp_path_factory):
    """Apicurio Registry, through its Confluent-compatible API."""
    if url := os.environ.get("CULVERT_TEST_REGISTRY"):
        shared = Registry(url)
        wait_until(shared.ready, f"the schema registry at {url}", START_DEADLINE)
        yield shared
        return
    with launch_registry(tmp_path_factory.mktemp("registry")) as real:
        yield real


@pytest.fixture
def new_stand_in():
    """new_stand_in(tls=None) starts an empty StandIn; `tls` is a server's ssl.SSLContext."""
    with ExitStack() as cleanup:

        def new(tls=None):
            server = StandIn(tls).start()
            cleanup.callback(server.stop)
            return server

        yield new


@pytest.fixture
def stand_in(new_stand_in):
    return new_stand_in()
