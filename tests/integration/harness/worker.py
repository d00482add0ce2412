"""A worker, Culvert or Java Connect, behind one interface."""

from contextlib import suppress
from pathlib import Path
from subprocess import TimeoutExpired
from urllib.parse import quote

import psutil
import requests

from .process import CULVERT, JAVA_KAFKA, Process, free_port, unique
from .sanitizers import SANITIZED, assert_no_crash, assert_no_report
from .waiting import DEADLINE, wait_until

STRING_CONVERTER = "org.apache.kafka.connect.storage.StringConverter"
BYTES_CONVERTER = "org.apache.kafka.connect.converters.ByteArrayConverter"
JSON_CONVERTER = "org.apache.kafka.connect.json.JsonConverter"
CLEAN_STOP_S = 20  # A test may have left the worker frozen, or without its broker.


def _escape(text, special):
    """Plain ASCII, since Java reads properties as ISO-8859-1 and Culvert as UTF-8."""
    units = memoryview(text.encode("utf-16")).cast("H")[1:]
    return "".join(
        chr(unit) if 32 <= unit < 127 and chr(unit) not in special else f"\\u{unit:04x}"
        for unit in units
    )


def write_properties(path, settings):
    """Leaves out the settings whose value is None."""
    lines = []
    for key, value in settings.items():
        if value is not None:
            text = str(value).lower() if isinstance(value, bool) else str(value)
            text = _escape(text[:1], "\\ ") + _escape(text[1:], "\\")
            lines.append(_escape(key, "\\ =:#!") + "=" + text + "\n")
    path.write_text("".join(lines))
    return path


def file_source(path, topic, settings=None):
    """A connector's configuration, with a unique name. Without a path it reads standard input."""
    config = {"name": unique("source"), "connector.class": "FileStreamSource", "topic": topic}
    return config | ({"file": str(path)} if path else {}) | (settings or {})


def file_sink(path, topic, settings=None):
    config = {"name": unique("sink"), "connector.class": "FileStreamSink", "topics": topic}
    return config | ({"file": str(path)} if path else {}) | (settings or {})


def read_lines(path):
    """The complete lines of a file that may not exist yet."""
    return path.read_bytes().decode(errors="replace").split("\n")[:-1] if path.exists() else []


def wait_lines(path, count):
    """Waits for at least `count` lines, and returns all."""
    wait_until(
        lambda: len(read_lines(path)) >= count,
        lambda: f"{count} lines in {path.name}, got {read_lines(path)[-20:]!r:.2000}",
    )
    return read_lines(path)


class Worker(Process):
    """Runs in `folder`. `settings` go over the defaults below, where None removes one.

    For HTTPS or a login, change `url` and `http` (a requests session) before `start`.
    """

    mode = "standalone"
    may_crash = False  # For a test that crashes a runner on purpose.

    def __init__(self, broker, folder, settings=None, java=False, env=None):
        super().__init__(folder / ("java.log" if java else "culvert.log"))
        self.folder, self.java, self.env = folder, java, env
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = requests.Session()
        self.http.trust_env = False
        if java:  # Jetty may close a connection unannounced after it refuses a body unread.
            self.http.headers["Connection"] = "close"
        self.settings = {
            "bootstrap.servers": broker.address,
            "listeners": self.url,
            "key.converter": STRING_CONVERTER,
            "value.converter": STRING_CONVERTER,
            "offset.storage.file.filename": folder / "offsets",
            "offset.flush.interval.ms": 200,
            # Scanning the class path takes most of Java's start-up time.
            "plugin.discovery": "service_load" if java else None,
        } | (settings or {})

    def write(self, name, content):
        """Writes text or bytes to a file in the worker's folder, and returns its path."""
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def start(self, *connectors, worker_file=None, wait=True, **options):
        """Each connector is a dict or a file's path. `options`, such as stdin, go to Popen.

        Waits until the worker is healthy, not until its connectors run: see wait_running.
        """
        files = self.files(connectors, worker_file)
        self.spawn([JAVA_KAFKA if self.java else CULVERT, self.mode, *files], self.env, **options)
        if wait:
            self.wait_for(self.healthy, "a healthy worker")
        return self

    def close(self):
        """A sanitizer's report or a crash fails the test, even if the runner was restarted."""
        if SANITIZED and self.running and not self.java:
            self.popen.terminate()  # Leaks are sought only in what ends cleanly.
            with suppress(TimeoutExpired):
                self.popen.wait(CLEAN_STOP_S)
        super().close()
        log = self.log
        assert_no_report(log)
        if not self.may_crash:
            assert_no_crash(log)

    def family(self):
        """The supervisor, the launcher and then the runners, as psutil processes."""
        with suppress(psutil.NoSuchProcess):
            return [psutil.Process(self.pid), *self.children()] if self.running else []
        return []

    def runners(self):
        return self.family()[2:]

    def files(self, connectors, worker_file=None):
        """Writes the files that a command line names, and returns them."""
        files = [worker_file or write_properties(self.folder / "worker.properties", self.settings)]
        for number, connector in enumerate(connectors):
            path = self.folder / f"connector-{number}.properties"
            is_file = isinstance(connector, str | Path)
            files.append(connector if is_file else write_properties(path, connector))
        return files

    def start_once(self, *connectors, **options):
        """As `start`, with --once."""
        command = [CULVERT, "standalone", "--once", *self.files(connectors)]
        return self.spawn(command, self.env, **options)

    def once(self, *connectors, **options):
        """Runs the connectors with --once, and returns the exit status."""
        return self.start_once(*connectors, **options).wait_exit()

    def healthy(self):
        try:
            return self.get("/health").status_code == 200
        except requests.ConnectionError:
            return False

    def request(self, method, path, json=None, **options):
        """Returns the response, whatever its code. `options` are those of requests."""
        options.setdefault("timeout", DEADLINE)
        return self.http.request(method, self.url + path, json=json, **options)

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, json=None, **options):
        return self.request("POST", path, json, **options)

    def put(self, path, json=None, **options):
        return self.request("PUT", path, json, **options)

    def patch(self, path, json=None, **options):
        return self.request("PATCH", path, json, **options)

    def delete(self, path, **options):
        return self.request("DELETE", path, **options)

    def call(self, method, path, json=None):
        """A request that must succeed. Returns its parsed body, if it has one."""
        response = self.request(method, path, json)
        assert response.ok, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def create(self, config):
        """Creates a connector over REST and returns its name, a unique one unless given."""
        config = {"name": unique("connector")} | config
        self.call("POST", "/connectors", {"name": config["name"], "config": config})
        return config["name"]

    def remove(self, name):
        self.call("DELETE", f"/connectors/{quote(name, safe='')}")

    def status(self, name):
        """None while the connector has none."""
        response = self.get(f"/connectors/{quote(name, safe='')}/status")
        return response.json() if response.ok else None

    def wait_state(self, name, state, tasks=1):
        """Returns the status once the connector and exactly `tasks` tasks are in `state`."""

        def reached():
            status = self.status(name)
            parts = [status["connector"], *status["tasks"]] if status else []
            states = [part["state"] for part in parts]
            return states == [state] * (tasks + 1) and status

        return self.wait_for(reached, lambda: f"{state}, got {self.status(name)}")

    def wait_running(self, name, tasks=1):
        return self.wait_state(name, "RUNNING", tasks)

    def wait_failed(self, name):
        """Waits until the connector or one of its tasks has FAILED, and returns the trace."""

        def trace():
            status = self.status(name)
            parts = [status["connector"], *status["tasks"]] if status else []
            return next((part.get("trace") for part in parts if part["state"] == "FAILED"), None)

        return self.wait_for(trace, lambda: f"a failure, got {self.status(name)}")

    def offsets(self, name):
        """The committed offsets, as a list of {"partition": ..., "offset": ...}."""
        return self.call("GET", f"/connectors/{quote(name, safe='')}/offsets")["offsets"]

    def progress(self, name):
        """Culvert's counters, such as "skipped" and "lag", for each task."""
        return self.call("GET", f"/connectors/{quote(name, safe='')}/progress")["tasks"]
