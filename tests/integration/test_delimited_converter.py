"""culvert.DelimitedConverter, with Python's csv module as a second opinion."""

import csv
import io
import json
from random import Random

import pytest

from harness import file_sink, read_lines, wait_equal
from json_cases import LOGICAL
from oracle import JSON, Failed, Message, converter

pytest_plugins = ["oracle"]

DELIMITED = "culvert.DelimitedConverter"
PLAIN = {"schemas.enable": False}
COLUMNS = {"columns": "id,name"}
ANN = b'{"id":"1","name":"Ann"}'


def reading(options):
    to_json = converter("value", JSON, PLAIN, "output")
    return converter("value", DELIMITED, options, "input") | to_json


def writing(options, source=PLAIN):
    from_json = converter("value", JSON, source, "input")
    return from_json | converter("value", DELIMITED, options, "output")


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|", "§"])
def test_agrees_with_pythons_csv(probe, delimiter):
    random = Random(delimiter)
    rows = [
        ["".join(random.choices(',;\t|§" \r\nabé', k=random.randrange(5))) for _ in range(3)]
        for _ in range(300)
    ]
    options = {"delimiter": delimiter, "null.text": "NULL"}

    def line(row):
        out = io.StringIO()
        csv.writer(out, delimiter=delimiter).writerow(row)
        return out.getvalue()

    assert [json.loads(each.value) for each in probe.run(reading(options), map(line, rows))] == rows
    written = probe.run(writing(options), map(json.dumps, rows))
    assert list(csv.reader((each.value.decode() for each in written), delimiter=delimiter)) == rows


@pytest.mark.parametrize(
    ("options", "row", "expected"),
    [
        ({}, '1,,""', b'["1",null,""]'),
        (COLUMNS, None, None),
        (COLUMNS, "\ufeff1,Ann\r\n\r\n", ANN),
        (COLUMNS, '"1", "Ann"\r', ANN),
        (COLUMNS | {"trim": True}, " 1 , Ann ", ANN),
        (COLUMNS | {"delimiter": "; "}, "1;Ann", ANN),
        (COLUMNS | {"delimiter": "TAB"}, "1\tAnn", ANN),
        (COLUMNS | {"delimiter": "\\t"}, "1\tAnn", ANN),
        (COLUMNS | {"delimiter": "space"}, "1 Ann", ANN),
        (COLUMNS | {"delimiter": "::", "quote": "'"}, "1::'Ann'", ANN),
        ({"quote": "", "null.text": "\\N"}, '"a,\\N,', b'["\\"a",null,""]'),
        ({"header": "each", "trim": True}, "\ufeffid, name\r\n1, Ann\r\n", ANN),
        (COLUMNS | {"header": "each"}, "ID,Name\n1,Ann", ANN),
    ],
)
def test_reads(probe, options, row, expected):
    assert probe.run(reading(options), [row, row]) == [Message(expected)] * 2


def test_header_rows_and_blank_lines_are_dropped_wherever_they_come(probe):
    rows = ["1,Ann", '\ufeff"ID",Name\r', "", "\r", "1,Ann", "id,name"]
    results = probe.run(reading(COLUMNS | {"header": "skip"}), rows)
    assert results == [Message(ANN), None, None, None, Message(ANN), None]


def test_a_blank_key_keeps_its_record(probe):
    config = converter("key", DELIMITED, COLUMNS)
    assert probe.run(config, [Message(b"v", key=b"")]) == [Message(b"v", key=None)]


@pytest.mark.parametrize(
    ("options", "row", "cause"),
    [
        (COLUMNS, "1;Ann", "value.converter.delimiter=;"),
        (COLUMNS, '"1"\t"Ann"', "value.converter.delimiter=tab"),
        (COLUMNS, "Customers", "has 1 field, but there are 2 columns"),
        (COLUMNS, "1,Ann,Lee", "needs quotes"),
        (COLUMNS, '1,"Ann', "column 2 is malformed"),
        (COLUMNS, "1,Ann\n2,Bo", "more than one row"),
        (COLUMNS, "1,Zoë".encode("latin-1"), "not UTF-8"),
        ({}, "1,Ann".encode("utf-16"), "not UTF-8"),
        (COLUMNS | {"header": "skip"}, "name,id", "header row differs"),
        (COLUMNS | {"header": "each"}, "name,id\nAnn,1", "header row differs"),
        (COLUMNS | {"header": "skip"}, "id, name", "value.converter.trim=true"),
        ({"header": "each"}, "1,Ann", "one line"),
        ({"header": "each"}, "id,id\n1,2", "in the header row"),
    ],
)
def test_refuses_to_read(probe, options, row, cause):
    [rejected] = probe.run(reading(options), [row])
    assert cause in f"{rejected.message} {rejected.hint}"


@pytest.mark.parametrize(
    ("options", "value", "expected"),
    [
        ({}, None, None),
        ({}, '"a,b"', b'"a,b"'),
        ({}, '[1,2.5,true,null,"",{"a":[1]}]', b'1,2.5,true,,"","{""a"":[1]}"'),
        (COLUMNS, '{"name":"Ann","id":1}', b"1,Ann"),
        (COLUMNS | {"null.text": "NULL"}, '{"name":"NULL"}', b'NULL,"NULL"'),
        (COLUMNS | {"header": "each", "delimiter": "tab"}, '[1,"Ann"]', b"id\tname\n1\tAnn"),
    ],
)
def test_writes(probe, options, value, expected):
    assert probe.run(writing(options), [value]) == [Message(expected)]


def test_writes_structs_and_logical_types(probe):
    fields = [
        {
            "field": "sum",
            "type": "bytes",
            "name": LOGICAL + "Decimal",
            "parameters": {"scale": "2"},
        },
        {"field": "day", "type": "int32", "name": LOGICAL + "Date"},
        {"field": "at", "type": "int64", "name": LOGICAL + "Timestamp"},
        {"field": "raw", "type": "bytes"},
    ]
    source = {"schema.content": {"type": "struct", "fields": fields}}
    records = ['{"sum":"BNI=","day":-165,"at":86400000,"raw":"YQ=="}']
    [row] = probe.run(writing({"header": "each"}, source), records)
    assert row.value == b"sum,day,at,raw\n12.34,1969-07-20,1970-01-02T00:00:00.000Z,YQ=="
    [row] = probe.run(writing({"columns": "raw,new,day,sum,at"}, source), records)
    assert row.value == b"YQ==,,1969-07-20,12.34,1970-01-02T00:00:00.000Z"


@pytest.mark.parametrize(
    ("options", "value", "cause"),
    [
        ({}, '{"id":1}', "List the columns in value.converter.columns"),
        (COLUMNS, '{"id":1,"age":2}', 'field "age" has no column'),
        (COLUMNS, '"1,Ann"', "StringConverter"),
        (COLUMNS | {"quote": ""}, '{"name":"Lee, Ann"}', 'column "name": without quotes'),
        ({}, "[]", "at least one field"),
    ],
)
def test_refuses_to_write(probe, options, value, cause):
    [rejected] = probe.run(writing(options), [value])
    assert cause in f"{rejected.message} {rejected.hint}"


@pytest.mark.parametrize(
    "options",
    [
        {"delimiter": ""},
        {"delimiter": "\n"},
        {"quote": ","},
        {"quote": "«"},
        {"null.text": "a,b"},
        {"header": "skip"},
        {"columns": "a,a"},
    ],
)
def test_bad_settings(probe, options):
    with pytest.raises(Failed, match=f"CONFIG.*{next(iter(options))}"):
        probe.open(reading(options))


@pytest.mark.parametrize("options", [COLUMNS, {}], ids=["struct", "array"])
def test_apply_schema_types_the_fields(probe, options):
    fields = [{"field": "id", "type": "int32"}, {"field": "name", "type": "string"}]
    typed = {
        "transforms": "t",
        "transforms.t.type": "culvert.transforms.ApplySchema$Value",
        "transforms.t.schema.content": {"type": "struct", "fields": fields},
    }
    assert probe.run(reading(options) | typed, ["1,Ann"]) == [Message(b'{"id":1,"name":"Ann"}')]


def test_a_sink_commits_past_dropped_lines(broker, topic, new_worker, tmp_path):
    broker.produce(topic, [b"id,name", b"1,Ann", b""])
    settings = {
        "value.converter": DELIMITED,
        "value.converter.columns": "id,name",
        "value.converter.header": "skip",
    }
    sink = file_sink(tmp_path / "out", topic, settings)
    new_worker({"offset.flush.interval.ms": 100}).start(sink)
    wait_equal(lambda: broker.committed(f"connect-{sink['name']}"), {(topic, 0): 3})
    assert read_lines(tmp_path / "out") == ["Struct{id=1,name=Ann}"]


@pytest.mark.parametrize("prefix", ["value.converter", "transforms.t"])
def test_a_header_in_another_order_is_never_tolerated(broker, topic, new_worker, tmp_path, prefix):
    broker.produce(topic, [b"name,name", b"name,id", b"Ann,1"])
    reader = {"value.converter": DELIMITED}
    if prefix == "transforms.t":
        reader = {
            "transforms": "t",
            "transforms.t.type": "culvert.transforms.ApplySchema",
            "transforms.t.text.format": "delimited",
            "transforms.t.schema.infer": "true",
        }
    rows = {f"{prefix}.columns": "id,name", f"{prefix}.header": "skip", "errors.tolerance": "all"}
    sink = file_sink(tmp_path / "out", topic, reader | rows)
    assert f"{prefix}.columns" in new_worker().start(sink).wait_failed(sink["name"])
    wait_equal(lambda: broker.committed(f"connect-{sink['name']}"), {(topic, 0): 1})
    assert len(read_lines(tmp_path / "out")) == 1
