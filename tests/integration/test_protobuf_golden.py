"""ProtobufConverter against what Confluent's own converter did."""

from registry.golden import Golden, payload_is

pytest_plugins = ["oracle", "registry"]

DEPARTURES = {
    "write:time/root": "not org.apache.kafka.connect.data.Timestamp",
    "write:decimal/root": "not org.apache.kafka.connect.data.Decimal",
    "write:latest-foreign/other-numbers": {"bytes": "000000000100" + "0a03616e6e" + "1001"},
    "write:latest-foreign/unknown-message": 'no message "com.acme.User"',
    "read:proto2/group": payload_is({"b": 1, "res": None}),
    "read:well-known/date-year-1": payload_is({"ts": None, "d": -719162, "t": None}),
}
GOLDEN = Golden(
    "protobuf", "PROTOBUF", "io.confluent.connect.protobuf.ProtobufConverter", DEPARTURES
)


@GOLDEN.each_case
def test_golden(case, probe, stand_in):
    GOLDEN.check(case, probe, stand_in)
