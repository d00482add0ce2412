"""AvroConverter against what Confluent's own converter did."""

import json

from registry.golden import Golden

pytest_plugins = ["oracle", "registry"]


def branch_in_its_own_field(result, stand_in):
    union = json.loads(result.value)["payload"]["u"]
    assert union == {f"connect_union_field_{n}": "s" if n == 2 else None for n in range(1, 5)}


def sign_extended(result, stand_in):
    assert result.value.hex() == "0000000002" + "61626364" + "ffffff6a"
    decimal = json.loads(stand_in.posted[0]["schema"])["fields"][1]["type"]
    assert (decimal["type"], decimal["size"], decimal["scale"]) == ("fixed", 4, 2)


DEPARTURES = {
    "write:latest/has-more-fields": {"bytes": "00000000020206616e6e00"},
    "write:same-name/two-shapes": 'both named "N"',
    "write:same-name/two-entry-shapes": 'both named "io.confluent.connect.avro.MapEntry"',
    "write:latest-foreign/fields-swapped": {"bytes": "000000000102420241"},
    "read:union-generalized/with-null": branch_in_its_own_field,
    "read:root/nullable-holding-null": {
        "envelope": {"schema": {"type": "string", "optional": True}, "payload": None}
    },
    "read:wire/invalid-utf8": 'field "s": a string is not UTF-8',
    "copy:copy/fixed": sign_extended,
}
GOLDEN = Golden("avro", "AVRO", "io.confluent.connect.avro.AvroConverter", DEPARTURES)


@GOLDEN.each_case
def test_golden(case, probe, stand_in):
    GOLDEN.check(case, probe, stand_in)
