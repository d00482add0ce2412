"""ApplySchema takes plain JSON and delimited text through the converters of a real registry."""

import datetime
import decimal
import io
import json
import uuid

import fastavro
import pytest
from google.protobuf.json_format import ParseDict

from harness import file_source
from oracle import JSON, Failed, Message, Rejected, converter
from registry.json_schema import JSON_SCHEMA
from registry.protobuf import PROTOBUF, classes, protoc
from transform_cases import chain

pytest_plugins = ["oracle", "registry"]

APPLY = "culvert.transforms.ApplySchema"
AVRO = "io.confluent.connect.avro.AvroConverter"
STRING = "org.apache.kafka.connect.storage.StringConverter"
LATEST = {"auto.register.schemas": False, "use.latest.version": True}
INFER = {"schema.infer": True}
SALE = {
    "type": "record",
    "name": "Sale",
    "namespace": "shop",
    "fields": [
        {"name": "id", "type": "int"},
        {"name": "buyer", "type": ["null", "string"], "default": None},
        {
            "name": "price",
            "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
        },
        {"name": "day", "type": {"type": "int", "logicalType": "date"}},
    ],
}
SOLD = {
    "id": 7,
    "buyer": "Ng, Ann",
    "price": decimal.Decimal("12.30"),
    "day": datetime.date(2024, 2, 29),
}
SALE_JSON = '{"day":"2024-02-29","price":12.3,"id":"7","buyer":"Ng, Ann"}'
SALE_ROW = '7,"Ng, Ann",12.3,2024-02-29'


def record(*fields, name="R"):
    listed = [{"name": each, "type": "long"} for each in fields]
    return json.dumps({"type": "record", "name": name, "fields": listed})


def read_avro(registry, framed):
    schema = registry.call("GET", f"/schemas/ids/{int.from_bytes(framed[1:5])}")["schema"]
    return fastavro.schemaless_reader(io.BytesIO(framed[5:]), json.loads(schema))


class Flow:
    """Text in, ApplySchema, Avro out, for a topic of its own."""

    def __init__(self, probe, registry):
        self.probe, self.registry = probe, registry
        self.topic = f"t{uuid.uuid4().hex}"
        self.subject = f"{self.topic}-value"
        self.address = {"schema.registry.url": registry.url}
        self.own_subject = self.address | {"schema.subject": "${topic}-value"}

    def open(self, settings, source=(STRING, {}), output=None, to=AVRO):
        config = converter("value", *source, side="input") | chain((APPLY, settings))
        self.probe.open(config | converter("value", to, self.address | (output or {}), "output"))
        return self

    def results(self, *texts):
        return self.probe.send([Message(text, topic=self.topic) for text in texts])

    def send(self, *texts):
        """What another Avro library reads from each result."""
        return [
            read_avro(self.registry, each.value) if getattr(each, "value", None) else each
            for each in self.results(*texts)
        ]

    def demand_backward(self):
        self.registry.set_compatibility(self.subject, "BACKWARD_TRANSITIVE")

    def versions(self):
        return len(self.registry.versions(self.subject))


@pytest.fixture
def flow(probe, registry):
    return Flow(probe, registry)


@pytest.mark.parametrize(
    ("source", "settings", "text"),
    [
        ((STRING, {}), {}, SALE_JSON),
        (("org.apache.kafka.connect.converters.ByteArrayConverter", {}), {}, SALE_JSON),
        ((JSON, {"schemas.enable": False}), {}, SALE_JSON),
        ((STRING, {}), {"text.format": "delimited"}, SALE_ROW),
        (("culvert.DelimitedConverter", {}), {}, SALE_ROW),
        (("culvert.DelimitedConverter", {"columns": "id,buyer,price,day"}), {}, SALE_ROW),
    ],
    ids=["json text", "json bytes", "map", "line", "array of cells", "struct of cells"],
)
def test_a_given_schema(flow, source, settings, text):
    flow.open(settings | {"schema.content": json.dumps(SALE)}, source)
    good, bad, tombstone = flow.send(text, text.replace("12.3", "12.345"), None)
    assert good == SOLD
    assert bad == Rejected("transforms.t0")
    assert '"price"' in bad.message
    assert "12.345" not in bad.message
    assert tombstone.value is None


def test_a_subject_with_a_reference(flow, registry):
    registry.register(flow.topic, record("n", name="Inner"))
    outer = {"type": "record", "name": "Outer", "fields": [{"name": "in", "type": "Inner"}]}
    subject = f"{flow.topic}-outer"
    registry.register(subject, json.dumps(outer), references=[("Inner", flow.topic, 1)])
    flow.open(flow.address | {"schema.subject": subject})
    assert flow.send('{"in":{"n":"1"}}') == [{"in": {"n": 1}}]


def test_the_subjects_own_version_is_written(flow, registry):
    registry.register(flow.subject, json.dumps(SALE))
    flow.open(flow.own_subject, output=LATEST)
    assert flow.send(SALE_JSON) == [SOLD]
    assert flow.versions() == 1


def test_a_misfit_fetches_the_latest_version_unless_one_is_set(flow, registry):
    source = flow.address | {"schema.subject": flow.topic}
    registry.register(flow.topic, record("a"))
    assert flow.open(source).send('{"a":1}') == [{"a": 1}]
    registry.register(flow.topic, record("a", "b"))
    assert flow.send('{"a":1}', '{"a":1,"b":2}') == [{"a": 1}, {"a": 1, "b": 2}]
    flow.open(source | {"schema.subject.version": 1})
    assert flow.send('{"a":1}', '{"a":1,"b":2}') == [{"a": 1}, Rejected("transforms.t0")]


def test_a_row_of_another_width_fetches_the_latest_version(flow, registry):
    rows = {"schema.subject": flow.topic, "text.format": "delimited", "header": "skip"}
    registry.register(flow.topic, record("a", "b"))
    assert flow.open(flow.address | rows).send("1,2") == [{"a": 1, "b": 2}]
    registry.register(flow.topic, record("a", "b", "c"))
    old, header, new, bad = flow.send("1,2", "a,b,c", "1,2,3", "1,2,3,4")
    assert (old, header, new) == ({"a": 1, "b": 2}, None, {"a": 1, "b": 2, "c": 3})
    assert "4, not 3" in bad.message


def test_a_subject_that_cannot_serve_fails_the_task(flow, registry):
    with pytest.raises(Failed, match=f'CONFIG.*schema.subject "{flow.subject}"'):
        flow.open(flow.own_subject).send("{}")
    two = 'syntax = "proto3"; message M { int32 a = 1; } message N { int32 b = 1; }'
    registry.register(flow.subject, two, "PROTOBUF")
    with pytest.raises(Failed, match=r"CONFIG.*transforms.t0.schema.message"):
        flow.open(flow.own_subject).send("{}")


PAYMENT_PROTO = """// A payment.
syntax = "proto3";
package shop;
import "google/protobuf/timestamp.proto";
message Card { string last = 1; }
message Payment {
  uint32 id = 4;
  State state = 2;
  oneof by { Card card = 7; string iban = 8; }
  map<string, int64> fees = 9;
  google.protobuf.Timestamp at = 10;
  enum State { NEW = 0; DONE = 1; }
}
"""


@pytest.mark.parametrize("source", ["schema.subject", "schema.content", "schema.file"])
def test_a_protobuf_schema(flow, registry, tmp_path, source):
    id = registry.register(flow.subject, PAYMENT_PROTO, "PROTOBUF")
    path = tmp_path / "payment.proto"
    path.write_text(PAYMENT_PROTO, "utf-8-sig", newline="\r\n")
    given = {
        "schema.subject": flow.subject,
        "schema.content": PAYMENT_PROTO,
        "schema.file": str(path),
    }
    flow.open(flow.address | {source: given[source]}, output=LATEST, to=PROTOBUF)
    good = {"id": 2**32 - 1, "state": "DONE", "card": {"last": "42"}, "fees": {"vat": 3}}
    good["at"] = "2024-02-29T00:00:00Z"
    paid, *bad = flow.results(
        *map(json.dumps, [good, good | {"iban": "x"}, {"state": "LOST"}, {"n": 1}])
    )
    assert paid.value[:7] == b"\0" + id.to_bytes(4) + b"\2\2"
    payment = classes(protoc({"p.proto": PAYMENT_PROTO}))("shop.Payment")
    assert payment.FromString(paid.value[7:]) == ParseDict(good, payment())
    for result, reason in zip(bad, ["oneof", "enum", "no such field"], strict=True):
        assert reason in result.message
    assert flow.versions() == 1


def event(kind, **properties):
    listed = {"kind": {"const": kind}} | properties
    return {"type": "object", "title": kind, "properties": listed, "required": ["kind"]}


TICKET = {
    "type": "object",
    "title": "Ticket",
    "properties": {
        "id": {"type": "integer"},
        "note": {"type": "string"},
        "size": {"type": "number", "default": 1.5},
        "labels": {"type": "object", "additionalProperties": {"type": "string"}},
        "last": {"oneOf": [event(kind, n={"type": "integer"}) for kind in ("Opened", "Closed")]},
        "extra": {},
    },
    "required": ["id", "extra"],
}


@pytest.mark.parametrize("source", ["schema.subject", "schema.content"])
def test_a_json_schema(flow, registry, source):
    registry.register(flow.topic, json.dumps(TICKET), "JSON")
    given = flow.topic if source == "schema.subject" else json.dumps(TICKET)
    settings = flow.address | {source: given}
    full = '{"id":1,"note":"n","size":2.0,"labels":{"a":"b"},"last":{"kind":"Closed","n":2},'
    full += '"extra":{"x":[0.12345678901234567890123,"y",null]}}'
    flow.open(settings, to=JSON_SCHEMA)
    same, sparse, bad = flow.results(full, '{"id":"2","extra":null}', '{"extra":1}')
    assert same.value[5:].decode() == full
    assert (
        sparse.value[5:]
        == b'{"id":2,"note":null,"size":1.5,"labels":null,"last":null,"extra":null}'
    )
    assert 'field "id": it is required' in bad.message

    [typed] = flow.open(settings, output={"schemas.enable": False}, to=JSON).results(full)
    assert list(json.loads(typed.value)["last"].values()) == [None, {"kind": "Closed", "n": 2}]


def test_rows_follow_the_order_of_a_json_schemas_properties(flow):
    columns = {"zone": {"type": "string"}, "id": {"type": "integer"}, "a": {"type": "boolean"}}
    settings = {"schema.content": json.dumps({"properties": columns}), "text.format": "delimited"}
    assert flow.open(settings).send("eu,7,true") == [{"zone": "eu", "id": 7, "a": True}]


@pytest.mark.parametrize("to", [PROTOBUF, JSON_SCHEMA])
def test_inference_carries_on_from_a_subject_of_another_format(flow, registry, to):
    first = '{"n":0.5,"ship":{"zip":1},"tags":["a"]}'
    [before] = flow.open(INFER | flow.own_subject, to=to).results(first)
    flow.open(INFER | flow.own_subject, to=to)
    assert flow.results('{"tags":["a"],"ship":{"zip":1},"n":0.5}') == [before]
    assert flow.versions() == 1
    [wider] = flow.results('{"new":true,"n":1,"ship":{"city":"x"}}')
    assert flow.versions() == 2
    if to == PROTOBUF:
        text = registry.latest(flow.subject)["schema"]
        assert "bool new = 4;" in text and "string city = 2;" in text
    else:
        assert wider.value[5:] == b'{"n":1.0,"ship":{"zip":null,"city":"x"},"tags":null,"new":true}'


def test_inferred_schemas_are_accepted_as_successors(flow, registry):
    flow.open(INFER).send('{"n":1,"none":null,"ship":{"zip":1}}')
    flow.demand_backward()
    flow.send(*(json.dumps({"n": i, "ship": {}}) for i in range(200)))
    assert flow.versions() == 1
    wider = flow.send('{"n":0.5}', '{"none":"x"}', '{"ship":{"geo":{"lat":1}},"tags":[{"k":true}]}')
    assert flow.versions() == 2
    assert wider[2] == {
        "n": None,
        "ship": {"zip": None, "geo": {"lat": 1}},
        "none": None,
        "tags": [{"k": True}],
    }
    assert list(wider[2]) == ["n", "ship", "none", "tags"]
    assert flow.send('{"ship":{"zip":1.5,"more":{}}}', '{"n":"x"}')[1] == Rejected("transforms.t0")
    assert flow.versions() == 3


def test_inference_carries_on_from_the_subject(flow):
    """Starting afresh would narrow n to an integer, which the registry refuses."""
    flow.open(INFER | flow.own_subject).send('{"n":0.5,"ship":{"zip":1},"tags":["a"]}')
    flow.demand_backward()
    flow.open(INFER | flow.own_subject)
    assert flow.send('{"n":1}') == [{"n": 1.0, "ship": None, "tags": None}]
    assert flow.versions() == 1
    assert list(flow.send('{"new":1,"n":1}')[0]) == ["n", "ship", "tags", "new"]
    assert flow.versions() == 2
    [refused] = flow.open(INFER).send('{"n":1}')
    assert refused == Rejected("output.value.converter")


def test_inference_takes_up_what_another_task_has_registered(flow, registry):
    flow.open(INFER | flow.own_subject).send('{"n":1}')
    flow.demand_backward()
    theirs = json.loads(registry.latest(flow.subject)["schema"])
    theirs["fields"][0]["type"] = ["null", "double"]
    theirs["fields"].append({"name": "theirs", "type": ["null", "string"], "default": None})
    registry.register(flow.subject, json.dumps(theirs))
    assert flow.send('{"n":2,"ours":3}') == [{"n": 2.0, "theirs": None, "ours": 3}]


def test_an_outage_rejects_nothing(probe, stand_in):
    stand_in.add("s", record("a"))
    settings = {"schema.registry.url": stand_in.url, "schema.subject": "s", "max.retries": 0}
    config = converter("value", JSON, {"schemas.enable": False}) | chain((APPLY, settings))
    assert probe.run(config, ['{"a":1}'])[0].value == b'{"a":1}'
    stand_in.add("s", record("a", "b"))
    stand_in.stop()
    assert probe.send(['{"a":2}'])[0].value == b'{"a":2}'
    with pytest.raises(Failed, match=r"^RETRY"):
        probe.send(['{"a":1,"b":2}'])
    stand_in.start()
    assert probe.send(['{"a":1,"b":2}'])[0].value == b'{"a":1,"b":2}'


def test_a_csv_file_reaches_a_topic_as_avro(new_worker, broker, topic, registry):
    worker = new_worker()
    text = "\ufeffid,buyer,price,day\r\n" + f"{SALE_ROW}\r\n\r\n8,,5,\r\n"
    rows = {"text.format": "delimited", "header": "skip", "columns": "id,buyer,price,day"}
    settings = chain((APPLY, INFER | rows), ("MaskField$Value", {"fields": "buyer"}))
    settings |= {"value.converter": AVRO, "value.converter.schema.registry.url": registry.url}
    worker.start(file_source(worker.write("sales.csv", text), topic, settings))
    assert [read_avro(registry, value) for value in broker.values(topic, 2)] == [
        SOLD | {"buyer": "", "price": 12.3},
        {"id": 8, "buyer": None, "price": 5.0, "day": None},
    ]
