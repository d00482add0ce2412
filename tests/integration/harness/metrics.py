"""A worker's Prometheus metrics."""

import re
import shutil
import subprocess

from .process import ROOT

PROMTOOL = shutil.which("promtool") or ROOT / ".deps/bin/promtool"


def _unescape(text):
    return re.sub(r"\\(.)", lambda match: "\n" if match[1] == "n" else match[1], text)


class Metrics:
    """One scrape. metrics(name, **labels) is the sum of the samples that match, or None."""

    def __init__(self, worker):
        self.response = worker.get("/metrics", headers={"Accept": "text/plain;version=0.0.4"})
        assert self.response.status_code == 200, self.response.text
        self.samples = []
        for line in self.response.text.split("\n")[:-1]:
            if not line.startswith("#"):
                name, labels, value = re.fullmatch(r"(\w+)(?:{(.*)})? (\S+)", line).groups("")
                pairs = re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)
                self.samples.append((name, {k: _unescape(v) for k, v in pairs}, float(value)))

    def __call__(self, name, **labels):
        found = [v for n, have, v in self.samples if n == name and labels.items() <= have.items()]
        return sum(found) if found else None

    def check(self):
        """Prometheus's own parser and linter must have nothing to say."""
        command = [PROMTOOL, "check", "metrics"]
        done = subprocess.run(
            command, input=self.response.content, capture_output=True, check=False
        )
        assert (done.returncode, done.stdout + done.stderr) == (0, b"")
        series = [(name, *labels.items()) for name, labels, _ in self.samples]
        assert len(set(series)) == len(series)
        return self
