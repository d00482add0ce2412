"""Kafka's transforms and predicates give the same bytes as Java's, and refuse the same records."""

import random

import pytest

from oracle import Failed, Message, Rejected
from transform_cases import (
    PACKAGE,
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

BASICS = {"name": "shop.Order", "version": 2, "doc": "An order.", "parameters": {"a": "b"}}
ORDER_FIELDS = [
    field("id", "int64"),
    field("count", "int16", default=1, doc="How many."),
    optional("tier", "string", default="7"),
    optional("note", "string"),
    field("ratio", "double"),
    field("paid", "boolean"),
    field("blob", "bytes"),
    decimal("price", 2),
    logical("day", "Date"),
    logical("clock", "Time"),
    logical("at", "Timestamp", optional=True, default=1700000000001),
    field("tags", "array", items={"type": "string"}),
    nested(
        "ship",
        field("city", "string"),
        optional("zip", "int32", default=9),
        nested("geo", field("lat", "float"), name="Geo"),
        optional=True,
    ),
]
ORDER = {
    "id": 77,
    "count": 3,
    "tier": "12",
    "note": "5",
    "ratio": -2.75,
    "paid": True,
    "blob": "AQID",
    "price": unscaled(-1299),
    "day": 19700,
    "clock": 3723004,
    "at": 1700000000123,
    "tags": ["a", "b"],
    "ship": {"city": "Köln", "zip": None, "geo": {"lat": 1.5}},
}
NULLS = ORDER | {"tier": None, "note": None, "at": None, "ship": None}
STRUCTS = [
    envelope(struct(*ORDER_FIELDS, **BASICS), ORDER),
    envelope(struct(*ORDER_FIELDS, **BASICS), NULLS),
    envelope(struct(*ORDER_FIELDS[::-1], optional=True), ORDER),
    envelope(struct(field("id", "int32")), {"id": 1}),
    envelope({"type": "string"}, "text"),
    envelope({"type": "map", "keys": {"type": "string"}, "values": {"type": "int8"}}, {"id": 1}),
]
MAPS = [ORDER, NULLS, ORDER, {"id": 1}, {}, {"": {"x": 1}, "y": {}}, "text", 5, [1]]

FIELD_TRANSFORMS = [
    ("Cast", {"spec": "id:int8,count:string,tier:INT32, note : float64,ratio:int16,paid:int64"}),
    ("Cast", {"spec": "id:boolean,ratio:float32,paid:string,blob:string,absent:int8,gone:int8"}),
    ("Cast", {"spec": "day:int64,clock:int64,at:float64,id:int8,id:string"}),
    ("Cast", {"spec": "day:string,clock:string,at:string,price:string"}),
    ("ExtractField", {"field": "id"}),
    ("ExtractField", {"field": "tier"}),
    ("ExtractField", {"field": "ship"}),
    ("ExtractField", {"field": "ship.zip", "field.syntax.version": "V2"}),
    ("ExtractField", {"field": "`ship`.`zip`", "field.syntax.version": "v2"}),
    ("HeaderFrom", {"fields": "id,tier,id,at", "headers": "a,b,old,c", "operation": "move"}),
    ("HeaderFrom", {"fields": "ship,price,tier", "headers": "a,a,b", "operation": "copy"}),
    ("HoistField", {"field": "wrapped.up"}),
    ("InsertField", {"static.field": "source!", "static.value": "shop"}),
    (
        "InsertField",
        {
            "topic.field": "t?",
            "partition.field": "p!",
            "offset.field": "o",
            "timestamp.field": "when",
        },
    ),
    ("MaskField", {"fields": "id,count,tier,note,ratio,paid,day,clock,at,tags,absent,gone"}),
    ("MaskField", {"fields": "id,count,tier,ratio,price", "replacement": "12.50"}),
    ("MaskField", {"fields": "note,tier", "replacement": "***"}),
    ("ReplaceField", {}),
    ("ReplaceField", {"exclude": "id,ship,absent"}),
    ("ReplaceField", {"include": "id,tier,ship", "exclude": "ship", "renames": "tier:level"}),
    ("ReplaceField", {"renames": "id:note,note:id,ship:a.b"}),
    ("SetSchemaMetadata", {"schema.name": "shop.Sale"}),
    ("SetSchemaMetadata", {"schema.version": 0}),
    ("TimestampConverter", {"field": "at", "target.type": "string", "format": "yyyy-MM-dd HH:mm"}),
    ("TimestampConverter", {"field": "at", "target.type": "unix", "unix.precision": "seconds"}),
    ("TimestampConverter", {"field": "day", "target.type": "unix"}),
    ("TimestampConverter", {"field": "tier", "target.type": "unix", "format": "d"}),
]
# These refuse the order when it is a struct.
MISFITS = [
    ("Cast", {"spec": "blob:int32"}),
    ("Cast", {"spec": "string"}),
    ("Cast", {"spec": "tags:string"}),
    ("ExtractField", {"field": "id.x", "field.syntax.version": "V2"}),
    ("ExtractField", {"field": "ship.city"}),
    ("InsertField", {"static.field": "note", "static.value": ""}),
    ("MaskField", {"fields": "blob"}),
    ("MaskField", {"fields": "id", "replacement": "***"}),
    ("MaskField", {"fields": "paid,at", "replacement": "1"}),
    ("MaskField", {"fields": "ship"}),
    ("TimestampConverter", {"field": "note", "target.type": "unix"}),
    ("TimestampConverter", {"field": "ratio", "target.type": "unix"}),
    ("TimestampConverter", {"target.type": "string", "format": "yyyy"}),
]


def name_case(case):
    return case if isinstance(case, str) else "-".join(map(str, case.values()))[:40]


@pytest.fixture
def agree(probe, oracle):
    """Compares the two, and returns the results."""

    def run(config, messages, sink=True):
        want = oracle.run(config, messages, sink)
        got = probe.run(config, messages, sink)
        for message, ours, theirs in zip(messages, got, want, strict=True):
            assert ours == theirs, f"{config}\n{message}"
            assert not getattr(theirs, "stage", "").startswith("input"), theirs
        return got

    return run


def accepted(results):
    return [each for each in results if isinstance(each, Message)]


@pytest.mark.parametrize("part", ["Key", "Value"])
@pytest.mark.parametrize(("name", "settings"), FIELD_TRANSFORMS + MISFITS, ids=name_case)
def test_field_transform(agree, name, settings, part):
    agree(converters(False) | chain((f"{name}${part}", settings)), records(MAPS))
    for replace in (True, False):
        step = (f"{name}${part}", settings | {"replace.null.with.default": replace})
        results = agree(converters(True) | chain(step), records(STRUCTS))
        assert (results[0] == Rejected("transforms.t0")) == ((name, settings) in MISFITS)


@pytest.mark.parametrize("part", ["Key", "Value"])
@pytest.mark.parametrize("delimiter", [".", "_", "", "::"])
def test_flatten(agree, part, delimiter):
    home = nested("home", field("a", "int8"), optional("b", "int8", default=2))
    sparse = struct(home | {"optional": True}, nested("empty"), optional=True)
    mapped = struct(field("m", "map", keys={"type": "string"}, values={"type": "int8"}))
    more = [envelope(sparse, {"home": None, "empty": {}}), envelope(mapped, {"m": {}})]
    step = (f"Flatten${part}", {"delimiter": delimiter, "replace.null.with.default": True})
    assert accepted(agree(converters(True) | chain(step), records([*STRUCTS, *more, None])))
    assert accepted(agree(converters(False) | chain(step), records([*MAPS, None])))


@pytest.mark.parametrize("fields", ["id", "tier,id,ship,at", "id,absent"])
@pytest.mark.parametrize("replace", [True, False])
def test_value_to_key(agree, fields, replace):
    config = chain(("ValueToKey", {"fields": fields, "replace.null.with.default": replace}))
    agree(converters(True) | config, records(STRUCTS))
    assert accepted(agree(converters(False) | config, records(MAPS)))


@pytest.mark.parametrize("part", ["Key", "Value"])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("Cast", {"spec": "id:int8"}),
        ("Cast", {"spec": "int8"}),
        ("ExtractField", {"field": "note"}),
        ("Flatten", {}),
        ("HoistField", {"field": "x"}),
        ("InsertField", {"topic.field": "t"}),
        ("ReplaceField", {"exclude": "id"}),
        ("SetSchemaMetadata", {"schema.name": "x"}),
        ("TimestampConverter", {"field": "id", "target.type": "Date"}),
    ],
    ids=name_case,
)
def test_tombstones(agree, name, settings, part):
    nulls = records([None, envelope(struct(*ORDER_FIELDS, optional=True), None)])
    results = agree(converters(True) | chain((f"{name}${part}", settings)), nulls)
    assert len(accepted(results)) == 2


def test_insert_field_in_a_source_without_coordinates(agree):
    config = chain(("InsertField$Value", {"partition.field": "p", "timestamp.field": "id"}))
    mixed = [
        message
        for partition in (None, 1, None)
        for timestamp in (None, 5)
        for message in records([{"id": 1}, {"x": 1}], partition=partition, timestamp=timestamp)
    ]
    assert len(accepted(agree(converters(False) | config, mixed, sink=False))) == len(mixed)
    lacking = records([envelope(struct(), {})], partition=None, timestamp=None)
    assert accepted(agree(converters(True) | config, lacking, sink=False))


CASTS = {
    "int8": [0, -128, 127, 1.9, -1.9, True, "-5", "+7", "007", "", " 1", "1.0", "128", "x"],
    "int16": [32767, -32768.5, "-32768", "32768"],
    "int32": [2**31 - 1, -(2**31), "2147483648"],
    "int64": [2**63 - 1, 1e18, -9.223372036854775808e18, "9223372036854775808", False],
    "float32": [16777217, 2**62 + 2**38 + 1, 0.1, 1e-60, "1.1", "1.5f", "3.4028235e38", True],
    "float64": [
        *(2**53 + 1, "1e3", " 2.5 ", ".5", "5.", "-0", "1d", "0x1.8p1", "0x10", "1e", ".", "", "+"),
        *("NaN", "-Infinity", "inf", "nan", "1,5", "1 2", "1e-400", "1\0", "1ff"),
    ],
    "boolean": [0, 2, -1, 0.5, -1.5, 1e300, "TRUE", "False", False],
    "string": [5, 1e7, 0.001, 0.0001, -1.0, True, "é"],
}


@pytest.mark.parametrize("kind", CASTS)
def test_cast_values(agree, kind):
    """The second cast shows what JSON cannot, such as NaN."""
    config = chain(("Cast$Value", {"spec": kind}), ("Cast$Value", {"spec": "string"}))
    assert accepted(agree(converters(False) | config, records(CASTS[kind])))


@pytest.mark.parametrize("kind", CASTS)
def test_cast_typed_values(agree, kind):
    numbers = [(0, 2), (99, 2), (-1299, 2), (5, 9), (12, -1), (10**25 + 1, 24)]
    values = [envelope(struct(decimal("n", s)), {"n": unscaled(n)}) for n, s in numbers]
    values += [envelope(struct(field("n", "float", default=2.5)), {"n": 0.1})]
    config = converters(True) | chain(("Cast$Value", {"spec": f"n:{kind}"}))
    assert len(accepted(agree(config, records(values)))) == len(values)
    whole = envelope({"type": "int8", "optional": True, "default": 4} | BASICS, 3)
    config = converters(True) | chain(("Cast$Value", {"spec": kind}))
    assert accepted(agree(config, records([whole])))


@pytest.mark.parametrize("precision", ["seconds", "milliseconds", "microseconds", "nanoseconds"])
@pytest.mark.parametrize("target", ["string", "unix", "Date", "Time", "Timestamp"])
def test_timestamp_conversions(agree, target, precision):
    values = [
        (field("t", "int64"), 1700000123),
        (optional("t", "int64", default=5), -1500001),
        (field("t", "string"), "1969-12-31 23:59:58.500"),
        (optional("t", "string"), None),
        (logical("t", "Date"), -3),
        (logical("t", "Time"), 3723004),
        (logical("t", "Timestamp"), 1700000000123),
    ]
    settings = {"target.type": target, "unix.precision": precision}
    settings["format"] = "yyyy-MM-dd HH:mm:ss.SSS"
    whole = [envelope(schema, value) for schema, value in values]
    config = converters(True) | chain(("TimestampConverter$Key", settings))
    assert len(accepted(agree(config, records(whole)))) == len(values)
    inside = [envelope(struct(s, optional=True, **BASICS), {"t": v}) for s, v in values]
    config = converters(True) | chain(("TimestampConverter$Value", settings | {"field": "t"}))
    assert len(accepted(agree(config, records(inside)))) == len(values)


PATTERNS = [
    "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
    "yyyyMMddHHmmssSSS",
    "EEE, d MMM yyyy HH:mm:ss Z",
    "EEEE MMMM dd yyyy G h:m:s a z",
    "y D k K 'o''clock' '' zzzz GGGG",
    "YYYY-'W'ww-u",
    "yyyy/MM W E",
    "yyyyy LLL F EEEE aaaa X XX",
    "dd.MM.yy HH:mm:ss:S",
    "yyyy年M月d日",
    "HH:mm",
    "MMM EEE",
]


@pytest.mark.parametrize("pattern", PATTERNS)
def test_date_patterns(agree, pattern):
    chance = random.Random(pattern)
    day = 86400000
    instants = [chance.randrange(-(10**12), 4 * 10**12) for _ in range(200)]
    instants += [(19720 + 365 * year + n) * day for year in range(7) for n in range(8)]
    instants += [-62135596800000, -12219292800000 - 400 * day, 0, -1, 253402300799999]
    settings = {"format": pattern, "target.type": "string"}
    config = converters(False) | chain(("TimestampConverter$Value", settings))
    written = accepted(agree(config, records(instants)))
    assert len(written) == len(instants)
    config["transforms.t0.target.type"] = "unix"
    assert len(accepted(agree(config, written))) == len(instants)


@pytest.mark.parametrize(
    ("pattern", "texts"),
    [
        ("yyyy-MM-dd", ["2024-2-9", " 2024- 02-29 ", "24-01-01", "1582-10-04", "2024/01/01", ""]),
        ("yyyyMMdd", ["2024115", "202401", "x"]),
        ("d MMM yy", ["5 january 99", "5 JAN 05", "5 Jan 2005", "5 Jan 5", "5 Foo 05"]),
        ("h:mm a", ["12:00 AM", "12:00 pm", "1:05 PM"]),
        (
            "yyyy HH Z",
            [f"2024 01 {z}" for z in ("+0930", "GMT-3:30", "GMT", "PST", "CEST", "+2400")],
        ),
        ("yyyy HHXXX", ["2024 01Z", "2024 01-08:00", "2024 01"]),
    ],
)
def test_date_spellings(agree, pattern, texts):
    settings = {"format": pattern, "target.type": "unix"}
    config = converters(False) | chain(("TimestampConverter$Value", settings))
    assert accepted(agree(config, records(texts)))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("RegexRouter", {"regex": "(.*)", "replacement": "$1-copy"}),
        ("RegexRouter", {"regex": "(.*?)", "replacement": "x"}),
        ("RegexRouter", {"regex": r"(?i)(?<db>\w+)\.(\w+)", "replacement": r"$2\$${db}"}),
        ("RegexRouter", {"regex": "orders", "replacement": ""}),
        ("TimestampRouter", {}),
        (
            "TimestampRouter",
            {"topic.format": "${timestamp}$${topic}${x}", "timestamp.format": "ww"},
        ),
        ("InsertHeader", {"header": "old", "value.literal": "text"}),
        ("InsertHeader", {"header": "n", "value.literal": "300"}),
        ("InsertHeader", {"header": "n", "value.literal": "true"}),
        ("InsertHeader", {"header": "n", "value.literal": "[1,2]"}),
        ("InsertHeader", {"header": "n", "value.literal": ""}),
        ("DropHeaders", {"headers": "a,c"}),
        ("Filter", {}),
    ],
    ids=name_case,
)
def test_topics_and_headers(agree, name, settings):
    headers = [("a", b"1"), ("b", None), ("a", b"3"), ("A", b"4"), ("c", b"")]
    messages = [
        message
        for topic in ("orders", "Shop.orders", "orders")
        for message in records([{"id": 1}, None], topic=topic, headers=headers)
    ]
    messages += records([1], timestamp=None, headers=[])
    results = agree(converters(False) | chain((name, settings)), messages)
    assert not any(isinstance(each, Rejected) for each in results[:-1])


@pytest.mark.parametrize("negate", [False, True])
@pytest.mark.parametrize("step", [("Filter", {}), ("HoistField$Key", {"field": "k"})], ids=str)
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("TopicNameMatches", {"pattern": "eu[.].*|us"}),
        ("HasHeaderKey", {"name": "a"}),
        ("RecordIsTombstone", {}),
    ],
    ids=name_case,
)
def test_predicates(agree, name, settings, step, negate):
    config = chain((step[0], step[1] | {"predicate": "p", "negate": negate}))
    config |= {"predicates": "p", "predicates.p.type": f"{PACKAGE}predicates.{name}"}
    config |= {f"predicates.p.{key}": value for key, value in settings.items()}
    values = [
        envelope({"type": "int8"}, 1),
        envelope({"type": "int8", "optional": True}, None),
        None,
    ]
    messages = [
        message
        for topic in ("eu.orders", "us.orders", "us")
        for headers in ([], [("A", b"")], [("a", None), ("b", b"")])
        for message in records(values, topic=topic, headers=headers)
    ]
    results = agree(converters(True) | config, messages)
    touched = [each is None or b'"k"' in (each.key or b"") for each in results]
    assert any(touched)
    assert not all(touched)


def test_a_chain(agree):
    config = chain(
        ("RegexRouter", {"regex": "(.*)", "replacement": "eu.$1"}),
        ("InsertField$Value", {"topic.field": "from"}),
        ("Flatten$Value", {"delimiter": "_"}),
        ("ValueToKey", {"fields": "id,from"}),
        ("ExtractField$Key", {"field": "id"}),
        ("Cast$Key", {"spec": "string"}),
        ("TimestampConverter$Value", {"field": "at", "target.type": "Date"}),
        ("TimestampConverter$Value", {"field": "at", "target.type": "string", "format": "yyyy.D"}),
        ("MaskField$Value", {"fields": "ship_city", "replacement": "?"}),
        ("ReplaceField$Value", {"exclude": "blob", "renames": "ship_geo_lat:lat"}),
        ("HeaderFrom$Value", {"fields": "from", "headers": "from", "operation": "move"}),
    )
    assert len(accepted(agree(converters(False) | config, records([ORDER, NULLS])))) == 2
    config |= {f"transforms.t{i}.replace.null.with.default": True for i in range(11)}
    assert len(accepted(agree(converters(True) | config, records(STRUCTS[:3])))) == 3


def test_random_chains_keep_the_order_of_maps(agree):
    """Names that collide in small tables, in maps of every size around a table's growth."""
    chance = random.Random(1)
    names = ["Aa", "BB", "AaAa", "BBBB", "AaBB", "é", *(f"f{i}" for i in range(45)), *"aqA1Q"]

    def some():
        return ",".join(chance.sample(names, chance.randint(1, 14)))

    def step(i):
        fields = some()
        return chance.choice(
            [
                ("ReplaceField$Value", {"exclude": some(), "renames": f"a:r{i},Aa:s{i}"}),
                ("ReplaceField$Value", {"include": fields}),
                ("MaskField$Value", {"fields": fields}),
                ("Cast$Value", {"spec": fields.replace(",", ":string,") + ":string"}),
                ("InsertField$Value", {"topic.field": chance.choice(names), "offset.field": "o"}),
                ("HeaderFrom$Value", {"fields": fields, "headers": fields, "operation": "move"}),
                ("HeaderFrom$Value", {"fields": fields, "headers": fields, "operation": "copy"}),
                ("ValueToKey", {"fields": fields}),
                ("Flatten$Value", {}),
            ]
        )

    for _ in range(60):
        maps = [dict.fromkeys(chance.sample(names, size), size) for size in [*range(28), 48, 49]]
        config = converters(False) | chain(*(step(i) for i in range(chance.randint(1, 3))))
        assert len(accepted(agree(config, records(maps + maps[5:7] * 2)))) == len(maps) + 4


def test_paths_split_as_in_java(agree, probe, oracle):
    chance = random.Random(2)
    names = ["a", "", "`", "a`", "`a", "a.a", "a`.a", "\\", "a\\`a", "a\\", ".", "`.", "a`a"]
    tree = {name: {inner: f"{name}|{inner}" for inner in names} for name in names}
    found = 0
    for _ in range(300):
        path = "".join(chance.choices(["a", "a", ".", "`", "`", "\\"], k=chance.randint(1, 7)))
        step = ("ExtractField$Value", {"field": path, "field.syntax.version": "V2"})
        config = converters(False) | chain(step)
        try:
            found += any(each.value for each in accepted(agree(config, records([tree]))))
        except Failed:
            assert "backtick" in refusal(probe, config).message
            assert "backtick" in refusal(oracle, config).message
    assert found > 30


@pytest.mark.parametrize(
    ("name", "settings", "culprit"),
    [
        ("Cast$Value", {}, "spec"),
        ("Cast$Value", {"spec": ""}, "spec"),
        ("Cast$Value", {"spec": "a:bytes"}, "spec"),
        ("Cast$Value", {"spec": "a:b:int8"}, "spec"),
        ("Cast$Value", {"spec": "int8,a:int8"}, "spec"),
        ("DropHeaders", {"headers": ""}, "headers"),
        ("ExtractField$Key", {"field": "a", "field.syntax.version": "V3"}, "field.syntax.version"),
        ("HeaderFrom$Key", {"fields": "a,b", "headers": "a", "operation": "move"}, "headers"),
        ("HeaderFrom$Key", {"fields": "a", "headers": "a", "operation": "cut"}, "operation"),
        ("InsertField$Key", {}, "static.field"),
        ("InsertField$Key", {"static.field": "a"}, "static.value"),
        ("InsertHeader", {"header": "a"}, "value.literal"),
        ("MaskField$Key", {"fields": "a", "replacement": ""}, "replacement"),
        ("MaskField$Key", {"fields": "a,,b"}, "fields"),
        ("RegexRouter", {"regex": "(", "replacement": ""}, "regex"),
        ("ReplaceField$Key", {"renames": "a"}, "renames"),
        ("ReplaceField$Key", {"renames": "a:"}, "renames"),
        ("SetSchemaMetadata$Key", {}, "schema.name"),
        ("TimestampConverter$Key", {"target.type": "string"}, "format"),
        ("TimestampConverter$Key", {"target.type": "unix", "format": "yyyy-MM-ddT"}, "format"),
        ("TimestampConverter$Key", {"target.type": "unix", "format": "'"}, "format"),
        ("TimestampConverter$Key", {"target.type": "unix", "format": "XXXX"}, "format"),
        ("ValueToKey", {"fields": ""}, "fields"),
    ],
    ids=name_case,
)
def test_bad_settings(probe, oracle, name, settings, culprit):
    assert culprit in refusal(probe, chain((name, settings))).message
    assert refusal(oracle, chain((name, settings)))
