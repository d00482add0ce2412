"""JsonSchemaConverter against what Confluent's own converter did."""

import json

from jsonschema import Draft7Validator

from registry.golden import Golden, payload_is
from registry.json_schema import JSON_SCHEMA

pytest_plugins = ["oracle", "registry"]


def valid_and_recursive(result, stand_in):
    assert result.value == b"\0\0\0\0\2" + b'{"next":{"next":null,"v":2},"v":1}'
    schema = json.loads(stand_in.posted[0]["schema"])
    Draft7Validator.check_schema(schema)
    for last, valid in [(1, True), ("one", False)]:
        node = {"next": None, "v": last}
        for _ in range(5):
            node = {"next": node, "v": 0}
        assert Draft7Validator(schema).is_valid(node) == valid


DEPARTURES = {
    "read:mismatch/wrong-types": 'field "a": the schema says int64, but the JSON has a string',
    "read:mismatch/overflow": 'field "a": the number is beyond the range of int8',
    # The converter reads 10.5 as Java does, and JsonConverter then writes it exactly, as 10.50.
    "read:decimal/other-scale": payload_is({"m": "BBo="}),
    "copy:copy/recursive": valid_and_recursive,
}
GOLDEN = Golden("json-schema", "JSON", JSON_SCHEMA, DEPARTURES)


@GOLDEN.each_case
def test_golden(case, probe, stand_in):
    GOLDEN.check(case, probe, stand_in)
