"""What the benchmark runs, and what Culvert aims for."""

from dataclasses import dataclass

from harness import JSON_CONVERTER, STRING_CONVERTER

# A format's converter settings, where "" is the class and the rest are its options.
FORMATS = {
    "string": {"": STRING_CONVERTER},
    "json": {"": JSON_CONVERTER, ".schemas.enable": False},
    "envelope": {"": JSON_CONVERTER, ".schemas.enable": True},
    "avro": {"": "io.confluent.connect.avro.AvroConverter"},
    "protobuf": {"": "io.confluent.connect.protobuf.ProtobufConverter"},
}
REGISTRY_FORMATS = {"avro", "protobuf"}

_PACKAGE = "org.apache.kafka.connect.transforms"
TRANSFORMS = {
    "transforms": "replace,mask,insert",
    "transforms.replace.type": f"{_PACKAGE}.ReplaceField$Value",
    "transforms.replace.exclude": "paid",
    "transforms.replace.renames": "customer:customer_name",
    "transforms.mask.type": f"{_PACKAGE}.MaskField$Value",
    "transforms.mask.fields": "email",
    "transforms.insert.type": f"{_PACKAGE}.InsertField$Value",
    "transforms.insert.static.field": "origin",
    "transforms.insert.static.value": "web",
}


@dataclass(frozen=True)
class Pipeline:
    """One connector. Each side is a format in a topic, or None for lines in a file."""

    reads: str | None
    writes: str | None
    transforms: bool = False


@dataclass(frozen=True)
class Workload:
    title: str
    pipeline: Pipeline
    target: float  # Times Java's records per CPU-second.
    memory_target: float | None = None  # Java's memory over Culvert's.
    bare_target: float | None = None  # Culvert's share of the bare loop's figure.
    # What Java runs instead, where it lacks the converter. Culvert's output must then be
    # the orders themselves, in the format that it writes.
    baseline: Pipeline | None = None


_JSON_TO_JSON = Pipeline("json", "json")
_ENVELOPES_TO_JSON = Pipeline("envelope", "json")

WORKLOADS = {
    "source": Workload("File to topic, strings", Pipeline(None, "string"), 4.5, 5, 0.8),
    "sink": Workload("Topic to file, strings", Pipeline("string", None), 3, 5, 0.8),
    "envelopes": Workload("Topic to file, JSON envelopes", Pipeline("envelope", None), 7, 5),
    "transforms": Workload("Topic to topic, three transforms", Pipeline("json", "json", True), 6),
    "avro-json": Workload("Avro to JSON", Pipeline("avro", "json"), 8, baseline=_JSON_TO_JSON),
    "json-avro": Workload(
        "JSON envelopes to Avro", Pipeline("envelope", "avro"), 8, baseline=_ENVELOPES_TO_JSON
    ),
    "protobuf-json": Workload(
        "Protobuf to JSON", Pipeline("protobuf", "json"), 8, baseline=_JSON_TO_JSON
    ),
    "json-protobuf": Workload(
        "JSON envelopes to Protobuf",
        Pipeline("envelope", "protobuf"),
        8,
        baseline=_ENVELOPES_TO_JSON,
    ),
}

BASELINE_NOTE = (
    "Confluent's converters are not on Maven Central, so here Java runs JsonConverter on both "
    "sides, which costs no more than they do. It reads schemaless JSON in place of Avro or "
    "Protobuf, or else the same envelopes as Culvert, and writes schemaless JSON."
)

# By the number of idle file sources: how many times less Culvert should take than Java.
AT_REST = {
    "rest-1": (1, {"memory": 10, "healthy": 20, "first_record": 3}),
    "rest-50": (50, {"memory": 2}),
}
