"""A real OpenSearch node on loopback."""

import shutil
import tempfile
from pathlib import Path

import requests

from .process import ROOT, Process, free_port
from .waiting import DEADLINE


class OpenSearch(Process):
    """`settings` are the server's. It keeps its data when it is stopped and started again."""

    def __init__(self, settings=None):
        # Not under pytest's folder, which only its owner can enter.
        self.folder = Path(tempfile.mkdtemp(prefix="culvert-opensearch-"))
        self.folder.chmod(0o755)
        super().__init__(self.folder / "opensearch.log")
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.settings = settings or {}
        self.http = requests.Session()
        self.http.trust_env = False

    def start(self):
        pairs = [f"{key}={value}" for key, value in self.settings.items()]
        self.spawn([ROOT / "scripts/opensearch/opensearch", self.folder, self.port, *pairs])
        self.wait_for(self._answers, "OpenSearch", 3 * DEADLINE)
        return self

    def _answers(self):
        try:
            return self.request("GET", "/_cluster/health?wait_for_status=yellow&timeout=5s").ok
        except requests.ConnectionError:
            return False

    def close(self):
        super().close()
        if self in Process.recent:
            Process.recent.remove(self)
        shutil.rmtree(self.folder)

    def request(self, method, path, json=None, **options):
        return self.http.request(method, self.url + path, json=json, timeout=DEADLINE, **options)

    def call(self, method, path, json=None):
        """A request that must succeed. Returns its parsed body."""
        response = self.request(method, path, json)
        assert response.ok, f"{method} {path}: {response.status_code} {response.text}"
        return response.json()

    def documents(self, index):
        """Up to 10,000 of them, by id."""
        self.call("POST", f"/{index}/_refresh")
        hits = self.call("GET", f"/{index}/_search?size=10000")["hits"]["hits"]
        return {hit["_id"]: hit["_source"] for hit in hits}
