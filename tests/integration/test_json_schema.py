"""JsonSchemaConverter on a real registry, beside confluent-kafka's serializers, and its rules."""

import json

import pytest
from confluent_kafka.schema_registry import (
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    topic_subject_name_strategy,
)
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from harness import JSON_CONVERTER, file_sink, unique, wait_lines
from oracle import JSON, Failed, Message, Rejected, converter
from registry.avro import AVRO, LOGICAL, SUBJECTS, envelope, every_type
from registry.json_schema import JSON_SCHEMA, copying, frame, object_of, reading, writing
from registry.protobuf import PROTOBUF

pytest_plugins = ["oracle", "registry"]

DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
LATEST = {"auto.register.schemas": False, "use.latest.version": True}
OPTIONAL = {"use.optional.for.nonrequired": True}
VALIDATE = {"json.fail.invalid.schema": True}
NULL = {"type": "null"}


class Topic:
    """A new topic's values, through Culvert and through confluent-kafka, which validates them."""

    def __init__(self, probe, url):
        self.probe, self.url, self.name = probe, url, unique("topic")
        self.subject = f"{self.name}-value"
        self.client = SchemaRegistryClient({"url": url})
        self.context = SerializationContext(self.name, MessageField.VALUE)
        self.settings = {"subject.name.strategy": topic_subject_name_strategy}

    def run(self, config, values):
        return self.probe.run(config, [Message(value, topic=self.name) for value in values])

    def write(self, *envelopes, options=None):
        results = self.run(writing(self.url, options), envelopes)
        return [getattr(each, "value", each) for each in results]

    def read(self, *framed, options=None):
        results = self.run(reading(self.url, options), framed)
        return [each if isinstance(each, Rejected) else json.loads(each.value) for each in results]

    def python_write(self, schema, datum, references=()):
        given = Schema(json.dumps(schema), "JSON", [SchemaReference(*r) for r in references])
        return JSONSerializer(given, self.client, conf=self.settings)(datum, self.context)

    def python_read(self, framed):
        deserializer = JSONDeserializer(
            None, schema_registry_client=self.client, conf=self.settings
        )
        return deserializer(framed, self.context)


@pytest.fixture
def real(probe, registry):
    return Topic(probe, registry.url)


@pytest.fixture
def values(probe, stand_in):
    """On the stand-in; `given` registers a schema for the topic and returns its id."""
    topic = Topic(probe, stand_in.url)
    topic.given = lambda schema: stand_in.add(topic.subject, json.dumps(schema), "JSON")["id"]
    return topic


def branch(value):
    """The position and the value of a union's one branch."""
    [found] = [(i, each) for i, each in enumerate(value.values()) if each is not None]
    return found


# With a real registry


def test_python_reads_every_connect_type(real, registry):
    payload = {"id": -(2**63), "name": "Zoë 😀\0", "small": -8, "flag": True, "ratio": 0.5}
    payload |= {"score": 1e300, "raw": "AP8=", "note": None, "day": -1, "clock": 1000, "at": 1500}
    payload |= {"price": "+y4=", "homes": [{"zip": 150}], "tags": {"a": 1}, "by_id": [[7, "x"]]}
    record = envelope(payload, "shop.User", **every_type())
    [framed] = real.write(record, options=VALIDATE)
    assert real.python_read(framed) == payload | {"by_id": [{"key": 7, "value": "x"}]}
    assert real.read(framed, options=VALIDATE) == [payload | {"price": -12.34}]
    assert real.write(record) == [framed]
    assert registry.versions(real.subject) == [1]

    options = {"decimal.format": "numeric", "object.additional.properties": False}
    assert real.python_read(*real.write(record, options=options))["price"] == -12.34


def test_what_python_writes_is_read_and_copied(real, registry):
    money = unique("money")
    registry.register(money, json.dumps(object_of(cents="integer") | {"title": money}), "JSON")
    schema = object_of(
        color={"enum": ["RED", "GREEN"]},
        cost={"$ref": "money.json"},
        either={
            "oneOf": [NULL, {"type": "integer"}, {"type": "array", "items": {"type": "string"}}]
        },
        at={"type": "string", "format": "date-time"},
        note={"type": ["string", "null"]},
        free={},
        children={"type": "array", "items": {"$ref": "#"}, "default": []},
    ) | {"title": "Node", "required": ["color"]}
    leaf = {"color": "RED", "either": 2**53 + 1, "free": {"a": [1, 2.5, None, "é"]}}
    node = {"color": "GREEN", "cost": {"cents": 5}, "either": ["x"], "at": "2024-02-29T00:00:00Z"}
    framed = real.python_write(schema, node | {"children": [leaf]}, [("money.json", money, 1)])

    [read] = real.read(framed, options=OPTIONAL | VALIDATE)
    assert (read["cost"], read["note"], branch(read["either"])) == ({"cents": 5}, None, (1, ["x"]))
    assert branch(read["children"][0]["either"]) == (0, 2**53 + 1)

    [copy] = real.run(copying(real.url, OPTIONAL), [framed])
    nulls = dict.fromkeys(schema["properties"])
    children = [nulls | leaf | {"children": []}]
    assert json.loads(copy.value[5:]) == nulls | node | {"children": children}


def test_an_incompatible_schema_fails_with_the_registrys_reason(real, registry):
    real.write(envelope({"id": 1}))
    registry.set_compatibility(real.subject, "BACKWARD")
    bad, good = real.write(envelope({"id": "x"}), envelope({"id": 2}))
    assert "409" in bad.message and "incompatible" in bad.message.lower()
    assert real.read(good) == [{"id": 2}]


@pytest.mark.parametrize("strategy", ["RecordNameStrategy", "TopicRecordNameStrategy"])
def test_event_types_by_record_name(real, registry, strategy):
    space = unique("events")
    options = {"value.subject.name.strategy": SUBJECTS + strategy}
    events = [({"id": 1}, "Created"), ({"why": "w"}, "Deleted"), ({"id": 2}, "Created")]
    framed = real.write(*[envelope(e, f"{space}.{name}") for e, name in events], options=options)
    assert real.read(*framed, options=options) == [event for event, _ in events]
    topic = f"{real.name}-" if strategy.startswith("Topic") else ""
    assert registry.versions(f"{topic}{space}.Deleted") == [1]


def test_event_types_by_a_union_of_references(real, registry):
    user, created, deleted = (unique(name) for name in ("user", "created", "deleted"))
    closed = {"additionalProperties": False}
    registry.register(user, json.dumps(object_of(id="integer") | {"title": user}), "JSON")
    for name, more in [(created, {"n": "integer"}), (deleted, {"why": "string"})]:
        schema = object_of(by={"$ref": "user.json"}, **more) | closed | {"title": name}
        registry.register(name, json.dumps(schema), "JSON", [("user.json", user, 1)])
    union = DRAFT_7 | {"oneOf": [{"$ref": f"{name}.json"} for name in (created, deleted)]}
    references = [(f"{name}.json", name, 1) for name in (created, deleted)]
    id = registry.register(real.subject, json.dumps(union), "JSON", references)

    by = {"type": "struct", "fields": [{"field": "id", "type": "int64"}]}
    events = [{"by": {"id": 1}, "n": 3}, {"by": {"id": 2}, "why": "w"}]
    envelopes = [envelope(each, by=by) for each in [*events, {"by": {"id": 3}, "other": 1}]]
    options = LATEST | VALIDATE | {"object.additional.properties": False}
    *framed, stranger = real.write(*envelopes, options=options)
    assert [each[:5] for each in framed] == [frame(id, b"")] * 2
    assert "none of its alternatives" in stranger.message
    assert [real.python_read(each) for each in framed] == events
    assert [branch(each) for each in real.read(*framed)] == list(enumerate(events))
    assert [each.value for each in real.run(copying(real.url, options), framed)] == framed


def test_records_go_through_a_topic(worker, broker, registry, topic, tmp_path):
    source, queue = broker.create_topic(), broker.create_topic()
    broker.produce(source, [envelope({"id": n, "name": "é"}) for n in (1, 2)])
    own = {"value.converter": JSON_SCHEMA, "value.converter.schema.registry.url": registry.url}
    config = {"connector.class": "culvert.TopicSource", "source.topics": source, "topic": topic}
    worker.create(config | own | {"source.value.converter": JSON_CONVERTER})
    first, _ = broker.values(topic, 2)
    broker.produce(topic, [first[:-1], first])

    own |= {"errors.tolerance": "all", "errors.deadletterqueue.topic.name": queue}
    worker.create(file_sink(tmp_path / "out", topic, own))
    assert wait_lines(tmp_path / "out", 3) == [f"Struct{{id={n},name=é}}" for n in (1, 2, 1)]
    assert broker.values(queue, 1) == [first[:-1]]


# Reading other producers' schemas


def kinded(kind, **properties):
    return object_of(kind={"const": kind}, **properties)


@pytest.mark.parametrize(
    "branches, document, position",
    [
        ([{"type": "integer"}, {"type": "number"}], 1.5, 1),
        ([{"type": "number"}, {"type": "integer"}], 1, 0),
        ([{"type": "number"}, {"type": "integer"}], 2**53 + 1, 1),
        ([{"type": "integer", "connect.type": "int8"}, {"type": "integer"}], 300, 1),
        ([{"type": "number"}, {"type": "string"}], "NaN", 1),
        ([{"type": "string"}, {"type": "boolean"}], False, 1),
        ([{"const": "a"}, {"const": "b"}], "b", 0),
        ([object_of(a="integer"), object_of(a="integer", b="integer")], {"a": 1, "b": 2}, 1),
        ([object_of(a="integer", b="integer"), object_of(a="integer")], {"a": 1}, 1),
        ([kinded("on", n="integer"), kinded("off", n="integer")], {"kind": "off", "n": 1}, 1),
    ],
)
def test_the_branch_of_a_union(values, branches, document, position):
    [read] = values.read(frame(values.given({"anyOf": branches}), document))
    assert branch(read) == (position, document)


@pytest.mark.parametrize(
    "reference",
    [
        "#/definitions/a~1b%20c",
        "#/definitions/list/anyOf/1",
        "#count",
        "https://shop.example/schemas/order.json#count",
        "../schemas/inner.json",
        "common.json#/$defs/count",
        "https://shop.example/schemas/common.json#/$defs/count",
        "urn:shop:count",
    ],
)
def test_references_are_followed(values, stand_in, reference):
    count = {"type": "integer", "connect.type": "int8"}
    common = {"$id": "https://shop.example/schemas/common.json", "$defs": {"count": count}}
    references = []
    for name, schema in {"common.json": common, "urn:shop:count": count}.items():
        stand_in.add(name, json.dumps(schema), "JSON")
        references.append({"name": name, "subject": name, "version": 1})
    definitions = {"a/b c": count, "list": {"anyOf": [NULL, count]}}
    definitions |= {"x": count | {"$id": "#count"}, "y": count | {"$id": "inner.json"}}
    schema = object_of(n={"$ref": reference}) | {"definitions": definitions}
    schema["$id"] = "https://shop.example/schemas/order.json"
    id = stand_in.add(values.subject, json.dumps(schema), "JSON", references)["id"]
    fits, too_large = values.read(frame(id, {"n": 1}), frame(id, {"n": 300}))
    assert fits == {"n": 1} and "range of int8" in too_large.message


def test_a_url_is_never_fetched(values, new_stand_in):
    other = new_stand_in()
    [result] = values.read(frame(values.given(object_of(a={"$ref": other.url + "/a.json"})), {}))
    assert other.url in result.message and "schema reference" in result.hint
    assert not other.requests


@pytest.mark.parametrize(
    "schema, reason",
    [
        ({"$ref": "#"}, "refers to nothing but itself"),
        (object_of(a="null"), 'field "a": a value that can only be null'),
        (object_of(a="text"), '"type" names no type'),
        (object_of(a="array"), 'field "a": an array or a map needs one schema'),
        (object_of(a={"enum": [{}]}), "an enum of objects"),
        ({"properties": []}, '"properties" must be an object'),
        ({"oneOf": [1]}, '"oneOf"'),
    ],
)
def test_a_schema_without_a_connect_type_fails_its_records(values, schema, reason):
    [result] = values.read(frame(values.given(schema), {}))
    assert reason in result.message


@pytest.mark.parametrize("either", [False, True], ids=["plain", "with a union"])
@pytest.mark.parametrize(
    "body, reason",
    [
        (b"", ""),
        (b'{"s":"secret', ""),
        (b'{"s":"\xff"}', "UTF-8"),
        (b'{"s":"a","x":' + b"[" * 100_000, "nested"),
        (b'{"s":"a","n":1e999999999}', 'field "n"'),
        (b'{"s":"a","n":1.5}', 'field "n"'),
        (b'{"s":["secret"]}', 'field "s": the schema says string, but the JSON has an array'),
        (b'{"s":null}', 'field "s": the value is null'),
        (b'{"n":1}', "value.converter.use.optional.for.nonrequired=true"),
    ],
    ids=range(9),
)
def test_bad_bytes_fail_only_their_record(values, either, body, reason):
    n = {"type": ["null", "integer", *["boolean"] * either]}
    id = values.given(object_of(s="string", n=n))
    good = frame(id, {"s": "a"})
    before, bad, after = values.read(good, frame(id, body), good)
    assert reason in bad.message + bad.hint and "secret" not in bad.message
    assert before == after == {"s": "a", "n": None}


def test_an_explicit_null_stays_null_and_an_absent_field_takes_its_default(values):
    tier = {"type": "string", "optional": True, "default": "basic"}
    [framed] = values.write(envelope({"tier": None}, tier=tier))
    assert framed[5:] == b'{"tier":null}'
    assert values.read(framed, framed[:5] + b"{}") == [{"tier": None}, {"tier": "basic"}]


def test_a_decimal_keeps_every_digit(values):
    decimal = {"type": "number", "title": LOGICAL + "Decimal", "connect.type": "bytes"}
    id = values.given(object_of(d=decimal | {"connect.parameters": {"scale": "2"}}))
    bodies = [b'{"d":10.5}', b'{"d":123456789012345678901234567890.125}']
    results = values.run(reading(values.url), [frame(id, body) for body in bodies])
    assert [each.value for each in results] == bodies


def test_a_title_beside_a_reference_names_the_subject(values, stand_in):
    schema = {
        "$ref": "#/definitions/a",
        "title": "Outer",
        "definitions": {"a": object_of(n="integer")},
    }
    id = stand_in.add("Outer", json.dumps(schema), "JSON")["id"]
    options = {"value.subject.name.strategy": SUBJECTS + "RecordNameStrategy"}
    assert values.read(frame(id, {"n": 1}), options=options) == [{"n": 1}]


def test_modern_drafts_can_be_read_as_draft_7(values):
    schema = object_of(a="integer") | {"dependentRequired": {"a": ["b"]}}
    id = values.given(schema | {"$schema": "https://json-schema.org/draft/2020-12/schema"})
    record = frame(id, {"a": 1})
    assert 'field "b"' in values.read(record, options=VALIDATE)[0].message
    assert values.read(record, options=VALIDATE | {"ignore.modern.dialects": True}) == [{"a": 1}]


@pytest.mark.parametrize("other", [AVRO, PROTOBUF])
def test_unions_and_enums_cross_to_another_format_and_back(values, other):
    schema = object_of(
        u={"oneOf": [{"type": "string"}, {"type": "integer"}]}, e={"enum": ["A", "B"]}
    )
    documents = [{"u": "s", "e": "B"}, {"u": 7, "e": "A"}]
    id = values.given(schema | {"title": "Pick"})
    options = {"schema.registry.url": values.url, "generalized.sum.type.support": True}
    there = converter("value", JSON_SCHEMA, options, "input") | converter(
        "value", other, options, "output"
    )
    back = converter("value", other, options, "input") | converter(
        "value", JSON_SCHEMA, options, "output"
    )
    crossed = values.run(there, [frame(id, each) for each in documents])
    returned = values.run(back, [each.value for each in crossed])
    # As in Java, Protobuf renames the union's field.
    got = [list(json.loads(each.value[5:]).values()) for each in returned]
    assert got == [list(each.values()) for each in documents]


# Writing


@pytest.mark.parametrize(
    "id, reason",
    [
        ({"type": "number"}, None),
        ({"type": ["null", "integer"]}, None),
        ({"anyOf": [{"type": "string"}, {"type": "integer"}]}, None),
        ({}, None),
        ({"type": "string"}, "another type"),
        ({"type": "integer", "minimum": 0}, "limits"),
        ({"enum": [1]}, "fewer values"),
        (False, "forbids"),
    ],
)
def test_the_latest_schema_must_read_the_records_own(values, id, reason):
    given = values.given(object_of(id=id))
    [result] = values.write(envelope({"id": 1}), options=LATEST)
    if reason:
        assert 'field "id"' in result.message and reason in result.message
        assert "value.converter.latest.compatibility.strict" in result.hint
    else:
        assert result == frame(given, b'{"id":1}')


def test_a_record_without_a_schema_is_pointed_to_apply_schema(values):
    config = writing(values.url) | converter("value", JSON, {"schemas.enable": False}, "input")
    assert "ApplySchema" in values.run(config, ['{"id":1}'])[0].hint


def test_a_union_with_two_values_is_refused(values):
    fields = [{"field": name, "type": "int32", "optional": True} for name in "ab"]
    union = {"type": "struct", "name": "io.confluent.connect.json.OneOf", "fields": fields}
    [result] = values.write(envelope({"u": {"a": 1, "b": 2}}, u=union))
    assert 'field "u": the union has a value in more than one' in result.message


def test_a_setting_that_is_not_implemented_is_refused(values):
    with pytest.raises(Failed, match=r"CONFIG.*preserve.additional.properties"):
        values.read(options={"preserve.additional.properties": True})
