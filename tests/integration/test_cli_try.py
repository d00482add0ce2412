"""culvert try."""

import base64
import json
import socket

import pytest

from harness import free_port, unique, write_properties
from harness.cli import HOSTILE, culvert
from registry.avro import AVRO, record

pytest_plugins = ["registry"]

JSON = {"value.converter": "JsonConverter", "value.converter.schemas.enable": "false"}
SINK = JSON | {"name": "a", "connector.class": "FileStreamSink", "topics": "orders"}
SOURCE = JSON | {"name": "a", "connector.class": "FileStreamSource", "topic": "lines"}
STEPS = {
    "transforms": "gone,mask,route",
    "transforms.gone.type": "Filter",
    "transforms.gone.predicate": "marked",
    "transforms.mask.type": "MaskField$Value",
    "transforms.mask.fields": "card",
    "transforms.route.type": "RegexRouter",
    "transforms.route.regex": "(.*)",
    "transforms.route.replacement": "eu.$1",
    "predicates": "marked",
    "predicates.marked.type": "HasHeaderKey",
    "predicates.marked.name": "skip",
}


@pytest.fixture
def attempt(tmp_path):
    def run(config, stdin, *words, worker=None, **options):
        files = [write_properties(tmp_path / "worker", worker)] if worker else []
        files.append(write_properties(tmp_path / "connector", config))
        return culvert("try", *files, *words, stdin=stdin, cwd=tmp_path, **options)

    return run


def last(shown, part="value"):
    return shown["stages"][-1][part]


def test_standard_input_may_be_a_socket(attempt):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(b'{"card":"4111"}\n')
        ours.shutdown(socket.SHUT_WR)
        assert ["value", '{"card":"4111"}'] in attempt(SINK | STEPS, theirs).rows


def test_each_stage_shows_what_it_changed(attempt, tmp_path):
    lines = '\ufeff{"card":"4111"}\r\n\r\noops\r\n{"card":7}'
    outcome = attempt(SINK | STEPS | {"file": "out"}, lines, status=4)
    assert outcome.rows[:8] == [
        ["Line 1"],
        ["read", "topic", "orders"],
        ["value", '{"card":"4111"}'],
        ["decoded", "value", '{"card":"4111"}'],
        ["transforms.gone", "(unchanged)"],
        ["transforms.mask", "value", '{"card":""}'],
        ["transforms.route", "topic", "eu.orders"],
        [""],
    ]
    assert outcome.rows[8] == ["Line 3"]
    assert outcome.rows[11][:2] == ["decoded", "rejected"]
    assert "StringConverter" in outcome.rows[11][2]
    assert outcome.rows[-1] == ["2 passed, 0 dropped, 1 rejected."]
    assert outcome.err == ""
    assert not (tmp_path / "out").exists()


def test_whole_records(attempt):
    lines = """{"key": "k", "value": {"card": 1.50}, "headers": {"h": null}, "timestamp": 5}
        {"value": "{}", "headers": {"skip": "1"}}
        {"value": null, "topic": "other", "partition": 3}
        {"value": {"base64": "AAAAAAc="}}"""
    outcome = attempt(SINK | STEPS, lines, "--format", "records", "--json", status=4)
    whole, skipped, tombstone, framed = outcome.json_lines
    read = whole["stages"][0]
    assert (read["key"]["data"], read["value"]["data"]) == ("k", '{"card": 1.50}')
    assert (read["headers"], read["timestamp"]) == ([{"name": "h", "value": None}], 5)
    assert (skipped["line"], skipped["fate"], skipped["at"]) == (2, "dropped", "transforms.gone")
    assert [last(tombstone, part) for part in ("topic", "partition", "value")] == [
        "eu.other",
        3,
        None,
    ]
    assert "schema id 7" in framed["error"]
    assert "key.converter is not set" in outcome.err


def test_a_source_takes_strings_or_structures(attempt):
    as_text = attempt(SOURCE, '{"n":1}', "--json")
    assert last(as_text.json)["data"] == r'"{\"n\":1}"'
    assert "--format json" in as_text.err
    assert last(attempt(SOURCE, '{"n": 1}', "--json", "--format", "json").json)["data"] == '{"n":1}'
    typed = json.dumps({"schema": {"type": "int8"}, "payload": 7})
    enveloping = SOURCE | {"value.converter.schemas.enable": "true"}
    shown = attempt(enveloping, typed, "--json", "--format", "json", "--schemas").json
    assert json.loads(shown["stages"][0]["value"]["schema"])["type"] == "int8"
    assert last(shown)["data"] == '{"schema":{"type":"int8","optional":false},"payload":7}'


def test_only_a_sink_may_route_to_a_name_that_kafka_refuses(attempt):
    steps = STEPS | {"transforms": "route", "transforms.route.replacement": "eu/$1"}
    said = attempt(SOURCE | steps, "1", status=3).err
    assert 'line 1: "eu/lines" is not a valid topic name' in said
    assert attempt(SINK | steps, "1").rows[-1] == ["1 passed, 0 dropped, 0 rejected."]


def test_a_topic_source_decodes_and_encodes(attempt):
    copy = SOURCE | {"connector.class": "culvert.TopicSource", "source.topics": "from"}
    shown = attempt(copy | {"source.value.converter": "StringConverter"}, "hi", "--json").json
    assert [(each["stage"], each["value"]["data"]) for each in shown["stages"]] == [
        ("read", "hi"),
        ("decoded", '"hi"'),
        ("encoded", '"hi"'),
    ]
    assert (shown["origin"]["topic"], last(shown, "topic")) == ("from", "lines")


def test_the_workers_converters_and_providers_apply(attempt):
    worker = {"bootstrap.servers": "127.0.0.1:1", "offset.storage": "memory"}
    worker |= {"key.converter": "StringConverter", "value.converter": "StringConverter"}
    worker |= {"config.providers": "env", "config.providers.env.class": "EnvVarConfigProvider"}
    source = SOURCE | dict.fromkeys(JSON) | {"transforms": "x", "transforms.x.type": "InsertHeader"}
    source |= {"transforms.x.header": "h", "transforms.x.value.literal": "${env:SECRET}"}
    outcome = attempt(source, "plain", "--json", worker=worker, env={"SECRET": "hunter2"})
    assert last(outcome.json)["data"] == "plain"
    assert "${env:SECRET}" in outcome.out
    assert "hunter2" not in outcome.out + outcome.err


def test_a_registry_is_read_and_never_written(attempt, registry):
    topic, schema = unique("try"), json.dumps(record("User", id="long"))
    avro = dict.fromkeys(JSON) | {"value.converter": AVRO}
    avro["value.converter.schema.registry.url"] = registry.url
    fields = [{"field": "id", "type": "int64"}]
    line = json.dumps(
        {"schema": {"type": "struct", "name": "User", "fields": fields}, "payload": {"id": 3}}
    )
    words = ("--topic", topic, "--json")
    refused = attempt(SOURCE | avro, line, *words, "--format", "json", status=4)
    assert "auto.register.schemas is false" in refused.err
    assert f"{topic}-value" not in registry.call("GET", "/subjects")

    framed = b"\0" + registry.register(f"{topic}-value", schema).to_bytes(4, "big") + b"\x06"
    line = json.dumps({"value": {"base64": base64.b64encode(framed).decode()}})
    assert (
        last(attempt(SINK | avro, line, *words, "--format", "records").json)["data"] == '{"id":3}'
    )


def test_an_outage_is_not_waited_out(attempt):
    avro = dict.fromkeys(JSON) | {"value.converter": AVRO, "errors.retry.timeout": -1}
    avro["value.converter.schema.registry.url"] = f"http://127.0.0.1:{free_port()}"
    avro["value.converter.retries.wait.ms"] = 1
    assert "line 1" in attempt(SOURCE | avro, "x", status=2).err


def test_records_stay_text(attempt):
    line = json.dumps({"value": "a\u009b\u202e\nLine 2", "headers": {HOSTILE: HOSTILE}})
    outcome = attempt(SINK | {"value.converter": "StringConverter"}, line, "--format", "records")
    assert r"a\u009b\u202e\nLine 2" in outcome.out
    assert r"\x1b[2J" in outcome.out
    assert ["value", '"aaaa... (102 bytes)'] in attempt(SOURCE, "a" * 100, "--bytes", 5).rows


@pytest.mark.parametrize(
    ("form", "lines", "said"),
    [
        ("text", "\n", "no record"),
        ("text", b"caf\xe9", "UTF-8"),
        ("text", "1\n" * 10001, "10000 records"),
        ("json", "1\n{", "line 2"),
        ("records", '{"vaule": 1}', "Did you mean value?"),
        ("records", "[1]", "a JSON object"),
        ("records", '{"partition": -1}', '"partition"'),
        ("records", '{"headers": 1}', '"headers"'),
        ("records", '{"key": {"base64": "*"}}', "not base64"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_samples_are_refused(attempt, form, lines, said):
    outcome = attempt(SINK, lines, "--format", form, status=3)
    assert (said in outcome.err, outcome.out) == (True, "")


def test_mistakes_in_the_configuration_are_named(attempt):
    assert "Did you mean" in attempt(SINK | {"value.converter": "Jsno"}, "1", status=3).err
    assert "line 6: warning" in attempt(SINK | {"transforms.x.type": "Filter"}, "1").err
    assert "comes first" in attempt(SINK, "1", worker=SINK, status=1).err
