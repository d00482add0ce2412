"""ApplySchema takes plain JSON and delimited text through AvroConverter and a real registry."""

import datetime
import decimal
import io
import json
import uuid

import fastavro
import pytest

from harness import file_source
from oracle import JSON, Failed, Message, Rejected, converter
from transform_cases import chain

pytest_plugins = ["oracle", "registry"]

APPLY = "culvert.transforms.ApplySchema"
AVRO = "io.confluent.connect.avro.AvroConverter"
STRING = "org.apache.kafka.connect.storage.StringConverter"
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

    def open(self, settings, source=(STRING, {}), output=None):
        config = converter("value", *source, side="input") | chain((APPLY, settings))
        self.probe.open(config | converter("value", AVRO, self.address | (output or {}), "output"))
        return self

    def send(self, *texts):
        """What another Avro library reads from each result."""
        results = self.probe.send([Message(text, topic=self.topic) for text in texts])
        return [
            read_avro(self.registry, each.value) if getattr(each, "value", None) else each
            for each in results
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
    flow.open(flow.own_subject, output={"auto.register.schemas": False, "use.latest.version": True})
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


def test_a_subject_that_cannot_serve_fails_the_task(flow, registry):
    with pytest.raises(Failed, match=f'CONFIG.*schema.subject "{flow.subject}"'):
        flow.open(flow.own_subject).send("{}")
    registry.register(flow.subject, 'syntax = "proto3"; message M { int32 a = 1; }', "PROTOBUF")
    with pytest.raises(Failed, match=r"CONFIG.*PROTOBUF"):
        flow.open(flow.own_subject).send("{}")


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
