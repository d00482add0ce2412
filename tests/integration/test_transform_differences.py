"""Where the transforms differ from Java's on purpose: what each of the two does."""

import json

import pytest

from oracle import Rejected
from transform_cases import (
    chain,
    converters,
    decimal,
    envelope,
    field,
    logical,
    nested,
    optional,
    records,
    refusal,
    struct,
    unscaled,
)

pytest_plugins = ["oracle"]

REFUSED = object()
V2 = {"field.syntax.version": "V2"}
TIER = envelope(struct(optional("tier", "string", default="basic")), {"tier": None})
PRICE = envelope(struct(decimal("n", 2)), {"n": unscaled(1234)})
HOMELESS = envelope(struct(nested("a", field("b", "int8"), optional=True)), {"a": None})


def outcome(pipeline, step, value):
    """The value that comes out, without its schema."""
    schemas = isinstance(value, dict) and "schema" in value
    [result] = pipeline.run(converters(schemas) | chain(step), records([value]))
    if isinstance(result, Rejected):
        assert not result.stage.startswith("input"), result
        return REFUSED
    out = result.value and json.loads(result.value)
    return out["payload"] if schemas else out


def cast(spec):
    return ("Cast$Value", {"spec": spec})


def read(pattern):
    return ("TimestampConverter$Value", {"format": pattern, "target.type": "unix"})


def write(pattern):
    return ("TimestampConverter$Value", {"format": pattern, "target.type": "string"})


def mask(**settings):
    return ("MaskField$Value", {"fields": "n"} | settings)


def replace(**settings):
    return ("ReplaceField$Value", settings)


def timestamp(number):
    return envelope(struct(logical("t", "Timestamp")), {"t": number})


CASES = {
    "an integer does not wrap": (cast("int8"), 300, 44, REFUSED),
    "a double does not saturate": (cast("int32"), 1e10, 2**31 - 1, REFUSED),
    "a float does not overflow": (cast("float32"), 1e39, "Infinity", REFUSED),
    "other text is not false": (cast("boolean"), "yes", False, REFUSED),
    "a timestamp at midnight is still one": (
        cast("t:string"),
        timestamp(86400000),
        {"t": "1970-01-02"},
        {"t": "1970-01-02T00:00:00.000Z"},
    ),
    "a timestamp before 1970 keeps its day": (
        cast("t:string"),
        timestamp(-1),
        {"t": "23:59:59.999Z"},
        {"t": "1969-12-31T23:59:59.999Z"},
    ),
    "a whole date can be cast": (
        cast("string"),
        envelope(logical("t", "Date"), 1),
        REFUSED,
        "1970-01-02",
    ),
    "flattened names may not collide": (
        ("Flatten$Value", {}),
        {"a": {"b": 1}, "a.b": 2},
        {"a.b": 2},
        REFUSED,
    ),
    "a rename may not overwrite": (replace(renames="a:b"), {"a": 1, "b": 2}, {"b": 2}, REFUSED),
    "a rename takes no excluded value": (
        replace(renames="a:b", exclude="a"),
        envelope(struct(field("a", "int8"), field("b", "int8")), {"a": 1, "b": 2}),
        {"b": 1},
        {"b": 2},
    ),
    "blacklist counts": (replace(blacklist="a"), {"a": 1, "b": 2}, {"a": 1, "b": 2}, {"b": 2}),
    "whitelist counts": (replace(whitelist="a"), {"a": 1, "b": 2}, {"a": 1, "b": 2}, {"a": 1}),
    "a masked decimal keeps its scale": (mask(), PRICE, REFUSED, {"n": unscaled(0)}),
    "so does a replaced one": (mask(replacement="1"), PRICE, REFUSED, {"n": unscaled(100)}),
    "a replacement does not wrap": (
        mask(replacement="300"),
        envelope(struct(field("n", "int8")), {"n": 1}),
        {"n": 44},
        REFUSED,
    ),
    "MaskField passes a tombstone": (mask(), None, REFUSED, None),
    "ValueToKey passes a tombstone": (("ValueToKey", {"fields": "a"}), None, REFUSED, None),
    "HeaderFrom passes a tombstone": (
        ("HeaderFrom$Value", {"fields": "a", "headers": "a", "operation": "move"}),
        None,
        REFUSED,
        None,
    ),
    "a field under a null is null": (
        ("ExtractField$Value", V2 | {"field": "a.b"}),
        HOMELESS,
        REFUSED,
        None,
    ),
    "paths are not only ExtractField's": (
        replace(exclude="a.b", **V2),
        {"a": {"b": 1}},
        {"a": {"b": 1}},
        {"a": {}},
    ),
    "microseconds are read as such": (read("ss.SSSSSS"), "01.123456", 124456, 1123),
    "tenths are read as such": (read("ss.SSS"), "01.5", 1005, 1500),
    "microseconds are written as such": (write("ss.SSSSSS"), 1123, "01.000123", "01.123000"),
    "a short fraction keeps its zeros": (write("ss.S"), 1005, "01.5", "01.005"),
    "February has no 31st": (read("MM-dd"), "02-31", 61 * 86400000, REFUSED),
    "a 12-hour clock has no 13": (read("hh"), "13", 13 * 3600000, REFUSED),
    "a weekday must be the date's": (read("E MM-dd"), "Mon 01-01", 0, REFUSED),
    "a zone is not ignored": (read("HH:mm"), "09:00+09:00", 9 * 3600000, REFUSED),
    "nor are its minutes": (read("HH:mmX"), "09:30+09:30", 1800000, 0),
    "a zone has several spellings": (read("HH:mmZ"), "09:00+09:00", REFUSED, 0),
    "an ambiguous zone is unknown": (read("HH z"), "09 IST", 7 * 3600000, REFUSED),
    "a week year is not a year": (read("YYYY-MM-dd"), "1970-06-15", -4 * 86400000, REFUSED),
    "seconds do not saturate": (
        ("TimestampConverter$Value", {"target.type": "unix", "unix.precision": "seconds"}),
        2**62,
        (2**63 - 1) // 1000,
        REFUSED,
    ),
}
NULL_KEEPERS = [
    cast("tier:string"),
    replace(),
    mask(),
    ("Flatten$Value", {}),
    ("InsertField$Value", {"topic.field": "t"}),
    ("SetSchemaMetadata$Value", {"schema.name": "x"}),
    ("TimestampConverter$Value", {"field": "t", "target.type": "unix"}),
]


@pytest.mark.parametrize(("step", "value", "java", "ours"), CASES.values(), ids=CASES)
def test_difference(probe, oracle, step, value, java, ours):
    assert outcome(oracle, step, value) == java
    assert outcome(probe, step, value) == ours


@pytest.mark.parametrize("step", NULL_KEEPERS, ids=lambda step: step[0])
def test_an_explicit_null_stays(probe, oracle, step):
    assert outcome(oracle, step, TIER)["tier"] == "basic"
    assert outcome(probe, step, TIER)["tier"] is None


def test_an_explicit_null_stays_when_it_is_read(probe, oracle):
    config = converters(True) | chain(
        ("ValueToKey", {"fields": "tier"}),
        ("HeaderFrom$Value", {"fields": "tier", "headers": "tier", "operation": "copy"}),
        ("ExtractField$Value", {"field": "tier"}),
    )
    for pipeline, want in ((oracle, "basic"), (probe, None)):
        [result] = pipeline.run(config, records([TIER]))
        parts = (result.key, result.headers[-1][1], result.value)
        assert [json.loads(part)["payload"] for part in parts] == [{"tier": want}, want, want]


def test_a_header_literal_is_not_rewritten(probe, oracle):
    config = converters(False) | chain(("InsertHeader", {"header": "h", "value.literal": "007"}))
    for pipeline, want in ((oracle, 7), (probe, "007")):
        [result] = pipeline.run(config, records([1]))
        assert json.loads(result.headers[-1][1])["payload"] == want


@pytest.mark.parametrize(
    ("name", "settings", "culprit"),
    [
        ("RegexRouter", {"regex": "(.*)", "replacement": "$2"}, "replacement"),
        ("TimestampRouter", {"timestamp.format": "q"}, "timestamp.format"),
        ("InsertField$Value", {"offset.field": "o"}, "offset.field"),
    ],
)
def test_a_setting_that_fails_every_record_is_refused(probe, oracle, name, settings, culprit):
    config = converters(False) | chain((name, settings))
    assert oracle.run(config, records([{}]), sink=False) == [Rejected("transforms.t0")]
    assert culprit in refusal(probe, config, sink=False).message


@pytest.mark.parametrize(
    ("step", "value", "want"),
    [
        (
            ("Flatten$Value", {}),
            {"p": {"a": None, "b": 2}, "t": [1, 2]},
            b'{"p.a":null,"p.b":2,"t":[1,2]}',
        ),
        (("ExtractField$Value", {"field": "a.b"}), {"a": {"b": 5}, "a.b": 9}, b"9"),
        (("ExtractField$Value", V2 | {"field": "a.b"}), {"a": {"b": 5}, "a.b": 9}, b"5"),
    ],
)
def test_dots_in_names_are_no_difference(probe, oracle, step, value, want):
    for pipeline in (probe, oracle):
        assert pipeline.run(converters(False) | chain(step), records([value]))[0].value == want
