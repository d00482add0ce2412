"""JsonConverter beside Java's: the same bytes, but for the differences that are listed here."""

import json
from random import Random

import pytest

import json_cases
from json_cases import LOGICAL
from oracle import JSON, Failed, Message, Rejected, converter

pytest_plugins = ["oracle"]

PLAIN = {"schemas.enable": False}
REJECTED = Rejected("input.value.converter")
UNWRITABLE = Rejected("output.value.converter")
DECIMAL = {"type": "bytes", "name": LOGICAL + "Decimal", "parameters": {"scale": "2"}}
TIER = {"field": "tier", "type": "string", "optional": True, "default": "basic"}
CUSTOMER = {"type": "struct", "fields": [TIER]}


def sides(reading, writing):
    return converter("value", JSON, reading, "input") | converter("value", JSON, writing, "output")


def envelope(schema, payload):
    schema = {"type": schema} if isinstance(schema, str) else schema
    return f'{{"schema":{json.dumps(schema)},"payload":{payload}}}'


def values(results):
    return [each if isinstance(each, Rejected) else each.value for each in results]


@pytest.fixture
def agree(probe, oracle):
    def check(config, records):
        results = probe.run(config, records)
        for record, ours, javas in zip(records, results, oracle.run(config, records), strict=True):
            assert ours == javas, record
        return values(results)

    return check


@pytest.mark.parametrize("writing", [PLAIN, {}], ids=["plain", "envelope"])
def test_schemaless_documents(agree, writing):
    random = Random(1)
    documents = [json_cases.dump(random, json_cases.schemaless(random)) for _ in range(600)]
    assert REJECTED not in agree(sides(PLAIN, writing), documents * 2)


@pytest.mark.parametrize("replace", [True, False])
@pytest.mark.parametrize("decimals", ["BASE64", "numeric"])
@pytest.mark.parametrize("enveloped", [True, False])
def test_envelopes(agree, replace, decimals, enveloped):
    options = {"replace.null.with.default": replace, "decimal.format": decimals}
    config = sides(options, options | {"schemas.enable": enveloped})
    records = list(json_cases.envelopes(Random(f"{replace}{decimals}{enveloped}"), 200))
    rejected = agree(config, records).count(REJECTED)
    assert rejected == 0 if replace else 0 < rejected < len(records) / 2


def test_schemas_outlive_a_small_cache(probe):
    records = list(json_cases.envelopes(Random(2), 50))
    expected = probe.run(sides({}, {}), records)
    probe.open(converter("value", JSON, {"schemas.cache.size": 1}))
    batches = [probe.send(records[at : at + 7]) for at in range(0, len(records), 7)]
    assert sum(batches, []) == expected


def test_keys_and_headers(agree):
    config = converter("key", JSON, PLAIN) | converter("header", JSON)
    headers = [("a", envelope("int8", 1)), ("a", envelope(DECIMAL, 1.25)), ("b", None)]
    agree(config, [Message(key='{"id":1,"region":"eu","day":2}', headers=headers), Message()])


def test_odd_plain_input(agree):
    good = [None, "", " \n", "null", "\ufeff[1]", "007", "-0", "-0.0", "1E+2", '{"":1,"":2}']
    good += ["[" * 900 + "]" * 900, '"\\u0000\\/"', "1.7976931348623157e308", "4.9e-324"]
    bad = ["NaN", "+1", ".5", "1.", "-", "[1,]", "{a:1}", "'a'", '"\t"', b'"\xff"', "tru", "/**/1"]
    bad += ["[" * 1001 + "]" * 1001, "1" * 1001, '{"a":1', '"\\q"']
    assert REJECTED not in agree(sides(PLAIN, PLAIN), good)
    assert agree(sides(PLAIN, PLAIN), bad) == [REJECTED] * len(bad)


def test_odd_envelopes(agree):
    good = [
        envelope(None, "null"),
        envelope(None, '{"a":1}'),
        envelope({"type": "int8", "optional": True}, "null"),
        envelope({"type": "int8", "optional": "yes", "name": 1, "version": "2", "x": []}, 1),
        envelope({"type": "int8", "optional": True, "default": None}, 1),
        envelope({"type": "array", "items": {"type": "int8"}, "default": [1]}, "null"),
        envelope("int32", "1e3"),
        envelope("double", 9007199254740993),
        '{"payload":1,"schema":null,"payload":2}',
    ]
    bad = ["", "null", "[]", '{"schema":null}', '{"schema":null,"payload":1,"x":1}']
    bad += [envelope(schema, 1) for schema in ["float64", "array", "map", "struct", {}, 5]]
    bad += [
        envelope("string", "null"),
        envelope("bytes", '"YQ"'),
        envelope(CUSTOMER, "[]"),
        envelope(DECIMAL, '""'),
        envelope(DECIMAL | {"parameters": {"scale": 2}}, 1),
        envelope({"type": "int32", "name": LOGICAL + "Time"}, 86_400_001),
        envelope({"type": "struct", "fields": [TIER, TIER]}, "{}"),
        envelope({"type": "struct", "fields": [TIER | {"field": ""}]}, "{}"),
        envelope({"type": "struct", "fields": [{"type": "int8"}]}, "{}"),
    ]
    assert REJECTED not in agree(sides({}, {}), good)
    assert agree(sides({}, {}), bad) == [REJECTED] * len(bad)


# The schema, the payload, what Java makes of it, and what Culvert does.
DIFFERENCES = [
    ("int8", "300", b"44", REJECTED),
    ("int32", "1.9", b"1", REJECTED),
    ("int32", '"5"', b"0", REJECTED),
    ("boolean", "1", b"false", REJECTED),
    ({"type": "string", "optional": True}, "5", b"null", REJECTED),
    ({"type": "array", "items": {"type": "int8"}}, "5", b"[]", REJECTED),
    ("double", '"NaN"', b"0.0", b'"NaN"'),
    ("float", "1e39", b'"Infinity"', REJECTED),
    (None, "1e999", b'"Infinity"', REJECTED),
    (None, "1e-999", b"0.0", REJECTED),
    (None, "18446744073709551615", b"-1", b"18446744073709551615"),
    (None, '"\\ud800"', b'"\\uD800"', REJECTED),
    (DECIMAL, "1.5", UNWRITABLE, b'"AJY="'),
    (CUSTOMER, '{"tier":null}', b'{"tier":"basic"}', b'{"tier":null}'),
    (CUSTOMER | {"default": {"tier": "gold"}}, "null", REJECTED, b'{"tier":"gold"}'),
]


@pytest.mark.parametrize(("schema", "payload", "javas", "ours"), DIFFERENCES)
def test_deliberate_difference(probe, oracle, schema, payload, javas, ours):
    case = sides({}, PLAIN), [envelope(schema, payload)]
    assert values(oracle.run(*case)) == [javas]
    assert values(probe.run(*case)) == [ours]


def test_text_after_the_value_is_not_dropped(probe, oracle):
    case = sides(PLAIN, PLAIN), ["404 not found", '{"a":1}\n{"a":2}']
    assert values(oracle.run(*case)) == [b"404", b'{"a":1}']
    assert values(probe.run(*case)) == [REJECTED, REJECTED]


def test_plain_json_names_schemas_enable_and_a_tombstone_passes(probe):
    plain, tombstone = probe.run(sides({"schemas.enable": True}, {}), ['{"n":1}', None])
    assert "schemas.enable" in plain.message
    assert "value.converter.schemas.enable=false" in plain.hint
    assert tombstone == Message(None)


@pytest.mark.parametrize("side", ["input", "output"])
def test_an_explicit_null_takes_the_default_only_on_request(probe, side):
    records = [envelope(CUSTOMER, '{"tier":null}'), envelope(CUSTOMER, "{}")]
    assert values(probe.run(sides({}, PLAIN), records)) == [b'{"tier":null}', b'{"tier":"basic"}']
    config = sides({}, PLAIN) | {f"{side}.value.converter.replace.null.with.default": True}
    assert values(probe.run(config, records)) == [b'{"tier":"basic"}'] * 2


def test_decimal_formats(agree):
    records = [envelope(DECIMAL, "12.34"), envelope(DECIMAL, '"BNI="')]
    assert agree(sides({}, PLAIN), records) == [b'"BNI="'] * 2
    assert agree(sides({}, PLAIN | {"decimal.format": "NUMERIC"}), records) == [b"12.34"] * 2
    assert agree(sides({}, PLAIN), [envelope(DECIMAL, "1.234")]) == [UNWRITABLE]


def test_schema_content(agree):
    content = {"schema.content": CUSTOMER}
    records = ['{"tier":"gold","more":1}', '{"schema":1,"tier":"x"}', "{}", None, "5", ""]
    assert agree(sides(content, content), records).count(REJECTED) == 2
    assert REJECTED not in agree(sides(content | PLAIN, {}), records)
    assert agree(sides({"schema.content": ""}, PLAIN), [envelope("int8", 1)]) == [b"1"]


def test_schema_content_refuses_an_envelope(probe, oracle):
    case = sides({"schema.content": CUSTOMER}, PLAIN), [envelope(CUSTOMER, '{"tier":"gold"}')]
    assert values(oracle.run(*case)) == [b'{"tier":"basic"}']
    assert "Remove value.converter.schema.content" in probe.run(*case)[0].hint


@pytest.mark.parametrize(
    "options",
    [
        {"schema.content": '{"type":'},
        {"schema.content": '{"type":"record"}'},
        {"decimal.format": "HEX"},
        {"schemas.enable": "maybe"},
    ],
)
def test_bad_settings(probe, oracle, options):
    with pytest.raises(Failed):
        oracle.open(sides(options, {}))
    with pytest.raises(Failed, match=f"CONFIG.*{next(iter(options))}"):
        probe.open(sides(options, {}))
