"""json.fail.invalid.schema, judged by Python's jsonschema on generated schemas and documents."""

import json
from random import Random

import pytest
from jsonschema import validators

from oracle import Rejected, converter
from registry.json_schema import JSON_SCHEMA, copying, frame, object_of

pytest_plugins = ["oracle", "registry"]

DRAFTS = {
    4: "http://json-schema.org/draft-04/schema#",
    7: "http://json-schema.org/draft-07/schema#",
    2019: "https://json-schema.org/draft/2019-09/schema",
    2020: "https://json-schema.org/draft/2020-12/schema",
}
NAMES = ["a", "b", "ab", "é"]
NUMBERS = [-2, 0, 1, 2, 2.0, 2.5, 6, 0.25]
SCALARS = [None, True, False, "", "a", "ab", "😀😀", "ba", *NUMBERS]
TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]


def document(random, depth=2):
    kind, size = random.randrange(3 if depth else 1), random.randrange(4)
    if kind == 0:
        return random.choice(SCALARS)
    if kind == 1:
        return [document(random, depth - 1) for _ in range(size)]
    return {name: document(random, depth - 1) for name in random.sample(NAMES, size)}


def keywords(random, draft, depth):
    """For each keyword of the draft, a function that makes a value for it."""

    def one():
        return schema(random, draft, depth - 1)

    def some():
        return [one() for _ in range(random.randint(1, 3))]

    def names():
        return random.sample(NAMES, random.randint(1, 2))

    def by_name(make):
        return lambda: {name: make() for name in names()}

    def among(*choices):
        return lambda: random.choice(choices)

    makers = {
        "type": lambda: random.sample(TYPES, random.randint(1, 5)),
        "enum": lambda: [document(random, 1) for _ in range(12)],
        "multipleOf": among(2, 0.5, 1.5),
        "pattern": among("^a", "a$", "^..$"),
        "uniqueItems": among(True),
        "required": names,
    }
    makers |= dict.fromkeys(["minimum", "maximum"], among(*NUMBERS))
    counts = [end + what for end in ("min", "max") for what in ("Length", "Items", "Properties")]
    makers |= dict.fromkeys(counts, among(1, 2))
    bounds = ["exclusiveMinimum", "exclusiveMaximum"]
    makers |= dict.fromkeys(bounds, among(True) if draft == 4 else among(*NUMBERS))
    if draft > 4:
        makers["const"] = among(*SCALARS)
    if draft > 7:
        makers |= {"dependentRequired": by_name(names), "maxContains": among(1)}
    if depth == 0:
        return makers

    makers |= dict.fromkeys(["allOf", "anyOf", "oneOf"], some)
    makers |= dict.fromkeys(["not", "items", "additionalProperties"], one)
    makers |= {"properties": by_name(one), "patternProperties": by_name(one)}
    makers["$ref"] = among("#/definitions/shared")
    if draft > 4:
        makers |= dict.fromkeys(["contains", "propertyNames", "if", "then", "else"], one)
    if draft <= 7:
        makers["dependencies"] = by_name(lambda: random.choice([one, names])())
        makers |= {"items": lambda: random.choice([one, some])()}
    else:
        makers["dependentSchemas"] = by_name(one)
    if draft == 2020:
        makers |= {"prefixItems": some, "unevaluatedItems": one, "unevaluatedProperties": one}
    return makers


def schema(random, draft, depth):
    if draft > 4 and depth < 2 and random.randrange(8) == 0:
        return random.choice([True, False])
    makers = keywords(random, draft, depth)
    return {word: makers[word]() for word in random.sample(list(makers), 2 + 2 * depth)}


@pytest.fixture
def judge(probe, stand_in):
    """Reads documents as any JSON, and writes them under a schema that is validated."""
    anything = stand_in.add("topic-value", "{}", "JSON")["id"]

    def run(given, documents):
        stand_in.versions[1:] = []
        options = {"use.schema.id": stand_in.add("given", json.dumps(given), "JSON")["id"]}
        options |= {"auto.register.schemas": False, "id.compatibility.strict": False}
        options["json.fail.invalid.schema"] = True
        config = copying(stand_in.url) | converter("value", JSON_SCHEMA, options, "output")
        return probe.run(config, [frame(anything, each) for each in documents])

    return run


@pytest.mark.parametrize("draft", DRAFTS)
def test_agrees_with_pythons_validator(judge, draft):
    random, verdicts = Random(draft), []
    for _ in range(80):
        given = schema(random, draft, 2) | {"$schema": DRAFTS[draft]}
        given["definitions"] = {"shared": schema(random, draft, 0)}
        oracle = validators.validator_for(given)(given)
        documents = [document(random) for _ in range(25)]
        for each, result in zip(documents, judge(given, documents), strict=True):
            verdicts.append(oracle.is_valid(each))
            assert verdicts[-1] != isinstance(result, Rejected), (given, each, result)
            assert not verdicts[-1] or json.loads(result.value[5:]) == each
    assert 0.2 < sum(verdicts) / len(verdicts) < 0.8


@pytest.mark.parametrize(
    "format, good, bad",
    [
        ("date", "2024-02-29", "2023-02-29"),
        ("date-time", "2024-02-29T23:59:59.123456+05:30", "2024-02-29 23:59:59"),
        ("time", "23:59:59Z", "24:00:00Z"),
        ("email", "ann+x@shop.example", "ann at shop.example"),
        ("hostname", "a-1.shop.example", "-a.example"),
        ("ipv4", "192.0.2.255", "192.0.2.256"),
        ("ipv6", "2001:db8::1", "2001:db8::1::2"),
        ("uri", "https://shop.example/a%20b?c#d", "/a"),
        ("uri-reference", "../a", "a b"),
        ("json-pointer", "/a/~0", "/~2"),
        ("relative-json-pointer", "1/a", "/a"),
        ("regex", "a+", "a("),
    ],
)
def test_formats_are_checked_up_to_draft_7(judge, format, good, bad):
    for draft, refused in [(7, True), (2020, False)]:
        results = judge({"$schema": DRAFTS[draft], "format": format}, [good, 1, bad])
        assert [isinstance(each, Rejected) for each in results] == [False, False, refused]


def test_numbers_are_compared_exactly(judge):
    given = {"multipleOf": 0.01, "maximum": 2**53}
    results = judge(given, [b"19.99", b"19.999", b"9007199254740992", b"9007199254740993"])
    assert [isinstance(each, Rejected) for each in results] == [False, True, False, True]


def test_the_error_names_the_field_and_the_keyword_but_no_data(judge):
    line = {"oneOf": [{"type": "null"}, object_of(sku={"maxLength": 3})]}
    given = object_of(lines={"items": line}, tags={"additionalProperties": {"type": "integer"}})
    long, keyed = judge(given, [{"lines": [None, {"sku": "secret"}]}, {"tags": {"secret": "x"}}])
    assert 'field "lines[1].sku": the value breaks the schema\'s "maxLength"' in long.message
    assert "json.fail.invalid.schema" in long.hint
    assert "secret" not in long.message + keyed.message
