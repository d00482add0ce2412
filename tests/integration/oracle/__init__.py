"""Runs records through converters, transforms and predicates, without a worker or a broker.

    pytest_plugins = ["oracle"]

    def test_mask(probe, oracle):
        config = converter("value", JSON, {"schemas.enable": False}) | {"transforms": "m", ...}
        records = [Message(b'{"a":1}'), Message(None, key=b"k")]
        assert probe.run(config, records) == oracle.run(config, records)

`probe` has Culvert's plugins (`make test-programs`) and `oracle` has Java's. Each lasts for the
whole run, and is started only if a test asks for it.

A config names full classes in input.key.converter, input.value.converter, input.header.converter
and the same under output., each with its dotted options, and `transforms` and `predicates` as a
connector does. A part with no converters passes through as bytes, and transforms must leave it be.

Each record's result is a Message, None if it was filtered out, or a Rejected. A fault that is not
one record's, such as a bad setting or an outage, raises Failed.

Both programs answer each line of JSON with one. {"config", "sink"} replaces the pipeline and
{"records"} runs a batch; the answer is {}, {"records"} or {"failed"}. Bytes are in base64.

PYTEST_DONT_REWRITE, since tests import this before pytest does.
"""

import base64
import json
import select
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from harness import BUILD, JAVA_KAFKA, Process
from harness.waiting import DEADLINE

JSON = "org.apache.kafka.connect.json.JsonConverter"


@dataclass
class Message:
    """A Kafka record. On the way in, a str stands for its UTF-8. Results have no offset."""

    value: bytes | str | None = None
    key: bytes | str | None = None
    headers: list = field(default_factory=list)  # Of (name, bytes) pairs.
    topic: str = "topic"
    partition: int | None = 0
    timestamp: int | None = None
    offset: int = field(default=0, compare=False)


@dataclass
class Rejected:
    """Bad data. Two are equal if the same stage, such as transforms.mask, refused them."""

    stage: str
    message: str = field(default="", compare=False)
    hint: str = field(default="", compare=False)


class Failed(Exception):
    """`status` is CONFIG, DATA, RETRY or FATAL."""

    def __init__(self, status, stage, message, hint=""):
        super().__init__(f"{status} in {stage}: {message} {hint}")
        self.status, self.stage, self.message, self.hint = status, stage, message, hint


def converter(part, class_name, options=None, side=("input", "output")):
    """Settings for the "key", "value" or "header" converter of one side, or else of both."""
    config = {}
    for each in [side] if isinstance(side, str) else side:
        name = f"{each}.{part}.converter"
        config[name] = class_name
        config |= {f"{name}.{key}": value for key, value in (options or {}).items()}
    return config


def _pack(data):
    if data is None:
        return None
    return base64.b64encode(data.encode() if isinstance(data, str) else data).decode()


def _unpack(text):
    return None if text is None else base64.b64decode(text)


def _request(record):
    message = record if isinstance(record, Message) else Message(record)
    headers = [[name, _pack(data)] for name, data in message.headers]
    packed = {"key": _pack(message.key), "value": _pack(message.value), "headers": headers}
    return vars(message) | packed


def _result(reply):
    if reply is None:
        return None
    if fault := reply.get("rejected"):
        return Rejected(fault["stage"], fault["message"], fault.get("hint", ""))
    headers = [(name, _unpack(data)) for name, data in reply["headers"]]
    unpacked = {"key": _unpack(reply["key"]), "value": _unpack(reply["value"]), "headers": headers}
    return Message(**reply | unpacked)


class Pipeline(Process):
    """One of the two programs. What plugins log is in `log`."""

    def __init__(self, log_path, command, env=None):
        super().__init__(log_path)
        self.command, self.env = command, env

    def _ask(self, request):
        self.popen.stdin.write(json.dumps(request).encode() + b"\n")
        self.popen.stdin.flush()
        if not select.select([self.popen.stdout], [], [], DEADLINE)[0]:
            self.kill()
        line = self.popen.stdout.readline()
        assert line, f"exit code {self.wait_exit()}:\n{self.log[-6000:]}"
        reply = json.loads(line)
        if "failed" in reply:
            raise Failed(**reply["failed"])
        return reply

    def open(self, config, sink=True):
        """Starts new instances of the plugins. Values that are not strings are written as JSON."""
        if not self.running:
            self.spawn(self.command, self.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        texts = {key: v if isinstance(v, str) else json.dumps(v) for key, v in config.items()}
        self._ask({"config": texts, "sink": sink})
        return self

    def send(self, records):
        """Runs one batch, of Messages or bare values, through the open instances."""
        reply = self._ask({"records": [_request(record) for record in records]})
        return [_result(each) for each in reply["records"]]

    def run(self, config, records, sink=True):
        return self.open(config, sink).send(records)

    def finish(self):
        """A sanitizer reports leaks at the exit."""
        if self.running:
            self.popen.communicate(timeout=DEADLINE)
            assert self.popen.returncode == 0, self.log[-6000:]


def _serve(pipeline):
    yield pipeline
    try:
        pipeline.finish()
    finally:
        pipeline.close()


@pytest.fixture(scope="session")
def probe(tmp_path_factory):
    """Culvert's plugins: every one that has been built."""
    command = [BUILD / "test/probe", *sorted(BUILD.glob("lib/culvert/plugins/*.so"))]
    yield from _serve(Pipeline(tmp_path_factory.mktemp("probe") / "log", command))


@pytest.fixture(scope="session")
def oracle(tmp_path_factory):
    """Java's plugins, in UTC."""
    command = [JAVA_KAFKA, "run", Path(__file__).with_name("Oracle.java")]
    yield from _serve(Pipeline(tmp_path_factory.mktemp("oracle") / "log", command, {"TZ": "UTC"}))
