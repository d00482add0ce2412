"""Runs the cases of tests/golden/converters, whose README describes them, in any format.

    GOLDEN = Golden("avro", "AVRO", "io.confluent.connect.avro.AvroConverter", DEPARTURES)

    @GOLDEN.each_case
    def test_golden(case, probe, stand_in):
        GOLDEN.check(case, probe, stand_in)

`departures` says what Culvert does in each case that is marked `culvert`, by "op:name": a dict is
the `want` to use, text is a part of the message that rejects the record, and a function is given
the Message or Rejected and the stand-in to judge by itself.
"""

import json

import pytest

from harness import ROOT
from oracle import JSON, Message, Rejected, converter

from .stand_in import canonical

TO_TOPIC_U = {
    "transforms": "route",
    "transforms.route.type": "org.apache.kafka.connect.transforms.RegexRouter",
    "transforms.route.regex": "t",
    "transforms.route.replacement": "u",
}


def _comparable(value, unordered):
    """Python takes true for 1. Where maps are unordered, so are lists of pairs."""
    if isinstance(value, dict):
        return {key: _comparable(each, unordered) for key, each in value.items()}
    if isinstance(value, list):
        items = [_comparable(each, unordered) for each in value]
        pairs = all(isinstance(each, list) and len(each) == 2 for each in items)
        return sorted(items, key=repr) if unordered and pairs else items
    return (repr(value),) if isinstance(value, bool) else value


def _registration(entry):
    return entry["subject"], entry["id"], canonical(entry["schema"]), entry.get("references", [])


def _message(part, data, headers=None):
    listed = [(name, bytes.fromhex(value)) for name, value in (headers or {}).items()]
    return Message(**{part: data}, headers=listed, topic="t")


def _bytes(text):
    return None if text is None else bytes.fromhex(text)


def _blames_json(case):
    """Java read the record. It was JsonConverter that refused a decimal of another scale."""
    return case["op"] == "read" and "mismatching scale" in case.get("error", "")


def payload_is(want):
    """A departure, for a read."""

    def judge(result, stand_in):
        assert json.loads(result.value)["payload"] == want

    return judge


class Golden:
    def __init__(self, file, schema_type, class_name, departures):
        lines = (ROOT / f"tests/golden/converters/{file}.jsonl").read_text().splitlines()
        self.cases = {f"{case['op']}:{case['name']}": case for case in map(json.loads, lines)}
        self.schema_type, self.class_name, self.departures = schema_type, class_name, departures
        marked = {key for key, case in self.cases.items() if "culvert" in case}
        assert marked == {key for key in departures if not _blames_json(self.cases[key])}
        self.each_case = pytest.mark.parametrize("case", self.cases.values(), ids=self.cases.keys())

    def _run(self, case, op, probe, stand_in, message, envelopes=True):
        part = "key" if case.get("key") else "value"
        own = {"schema.registry.url": stand_in.url, "ignore.default.for.nullables": False}
        own |= case.get("config", {})
        plain = {"schemas.enable": envelopes, "replace.null.with.default": False}
        sides = {"write": ["output"], "read": ["input"], "copy": ["input", "output"]}[op]
        config = converter(part, JSON, plain, [s for s in ("input", "output") if s not in sides])
        config |= converter(part, self.class_name, own, sides)
        [result] = probe.run(config | (TO_TOPIC_U if op == "copy" else {}), [message])
        if isinstance(result, Rejected) and not _blames_json(case):
            assert result.stage.split(".")[0] in sides, f"JsonConverter failed: {result.message}"
        return result

    def check(self, case, probe, stand_in):
        part = "key" if case.get("key") else "value"
        for given in case.get("given", []):
            stand_in.add(**{"type": self.schema_type} | given)
        if case["op"] == "write":
            envelope = case["envelope"]
            message = _message(part, None if envelope is None else json.dumps(envelope))
        else:
            message = _message(part, _bytes(case["bytes"]), case.get("headers"))
        want = self.departures.get(f"{case['op']}:{case['name']}", case.get("want", ""))
        recorded = want if isinstance(want, dict) else case.get("want", {})
        result = self._run(case, case["op"], probe, stand_in, message, "payload" not in recorded)

        if callable(want):
            want(result, stand_in)
        elif isinstance(want, str):
            assert isinstance(result, Rejected), result
            assert want in result.message
        elif isinstance(result, Rejected):
            pytest.fail(f"rejected: {result.message} {result.hint}")
        elif case["op"] == "read":
            got = getattr(result, part)
            unordered = case.get("unordered")
            expected = want["payload" if "payload" in want else "envelope"]
            assert _comparable(got and json.loads(got), unordered) == _comparable(
                expected, unordered
            )
        else:
            self._check_written(case, part, result, want, probe, stand_in)

    def _check_written(self, case, part, result, want, probe, stand_in):
        assert [_registration(each) for each in stand_in.posted] == [
            _registration(each) for each in want.get("registered", [])
        ]
        expected = _message(part, _bytes(want["bytes"]), want.get("headers"))
        assert result.headers == expected.headers
        got = getattr(result, part)
        if case.get("unordered"):
            assert sorted(got) == sorted(getattr(expected, part))
            expected.topic = result.topic
            read = [self._run(case, "read", probe, stand_in, each) for each in (result, expected)]
            ours, theirs = (_comparable(json.loads(getattr(each, part)), True) for each in read)
            assert ours == theirs
        else:
            assert (None if got is None else got.hex()) == want["bytes"]
