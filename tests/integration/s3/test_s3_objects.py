"""The S3 sink: what objects are called, when they close, and which settings it refuses."""

import gzip
import json
from datetime import UTC, datetime

import pytest

from harness import JSON_CONVERTER, ROOT, Record, wait_equal

from .sinks import (
    AVRO,
    CLASS,
    NO_KEYS,
    SCHEDULED,
    WITH_SCHEMAS,
    by_field,
    envelope,
    key_of,
    lines,
    numbered,
    partitioner,
    queue,
    rejections,
    s3_sink,
    struct,
)
from .store import KEY, SECRET, Bucket


def at(text):
    return int(datetime.fromisoformat(text).timestamp() * 1000)


def test_the_sample_runs(own_worker, minio, broker, topic):
    bucket = Bucket(minio, "lake")
    local = (
        f"topics={topic}\nname={topic}\nstore.url={minio.url}\nrotate.schedule.interval.ms=300\n"
    )
    keys = f"aws.access.key.id={KEY}\naws.secret.access.key={SECRET}\n"
    worker = own_worker(
        settings={"value.converter": JSON_CONVERTER, "value.converter.schemas.enable": False}
    )
    text = (ROOT / "config/s3-sink.properties").read_text()
    broker.produce(topic, [Record('"é"', timestamp=at("2024-01-31T23:59:58Z"))])
    worker.start(worker.write("sample.properties", text + local + keys))
    [(key, content)] = bucket.wait(1).items()
    assert key == key_of(topic, 0, "year=2024/month=01/day=31/hour=23", ".json.gz")
    assert gzip.decompress(content).decode() == '"é"\n'


def test_objects_have_javas_names_and_only_they_are_committed(sink, worker, broker, bucket):
    topic = broker.create_topic(partitions=2)
    values = numbered(range(7))
    broker.produce(topic, [Record(v, partition=p) for p in (0, 1) for v in values[: 7 - 3 * p]])
    name = sink({"topics": topic, "flush.size": 3})
    want = {
        key_of(topic, 0): lines(values[:3]),
        key_of(topic, 3): lines(values[3:6]),
        key_of(topic, 0, "partition=1", partition=1): lines(values[:3]),
    }
    wait_equal(lambda: worker.progress(name)[0]["records"], 11)
    worker.call("PUT", f"/connectors/{name}/stop")
    worker.wait_state(name, "STOPPED", 0)
    wait_equal(lambda: broker.committed(f"connect-{name}"), {(topic, 0): 6, (topic, 1): 3})
    assert bucket.wait(3) == want
    assert "set rotate.schedule.interval.ms and timezone" in worker.log

    broker.produce(topic, [Record(value, partition=1) for value in values[4:6]])
    worker.call("PUT", f"/connectors/{name}/resume")
    assert bucket.wait(4) == want | {
        key_of(topic, 3, "partition=1", partition=1): lines(values[3:6])
    }


def test_names_follow_the_settings_and_stay_unique_under_routing(sink, broker, topic, bucket):
    other = broker.create_topic()
    for name in topic, other:
        broker.produce(name, [envelope(struct({"t": "string"}, name="shop.Order"), {"t": name})])
    router = {
        "transforms": "merge",
        "transforms.merge.type": "org.apache.kafka.connect.transforms.RegexRouter",
        "transforms.merge.regex": ".*",
        "transforms.merge.replacement": "all",
    }
    names = {"topics.dir": "", "file.delim": "#", "filename.offset.zero.pad.width": 2}
    affix = {"s3.schema.partition.affix.type": "PREFIX"}
    sink({"topics": f"{topic},{other}"}, WITH_SCHEMAS, router, names, affix)
    assert bucket.wait(2) == {
        f"all/schema_name=shop.Order/partition=0/{name}#0#00.json": lines([f'{{"t":"{name}"}}'])
        for name in (topic, other)
    }


def test_a_quiet_topic_is_uploaded_on_schedule(sink, broker, topic, bucket):
    broker.produce(topic, numbered(range(3)))
    name = sink(SCHEDULED, {"rotate.schedule.interval.ms": 2000})
    wait_equal(lambda: broker.committed(f"connect-{name}"), {(topic, 0): 3})
    assert bucket.wait(1) == {key_of(topic, 0): lines(numbered(range(3)))}


def test_a_null_fails_the_task_unless_it_is_ignored(sink, worker, broker, topic, bucket):
    broker.produce(topic, ['{"n":1}', None, '{"n":2}'])
    name = sink({"flush.size": 2, "errors.tolerance": "all"})
    assert "behavior.on.null.values" in worker.wait_failed(name)
    assert bucket.keys() == []
    assert broker.committed(f"connect-{name}").get((topic, 0), 0) == 0

    sink({"flush.size": 2, "behavior.on.null.values": "ignore"})
    assert bucket.wait(1) == {key_of(topic, 0): b'{"n":1}\n{"n":2}\n'}

    sink({"behavior.on.null.values": "ignore", "topics.dir": "queued"}, queue(topic))
    assert list(rejections(broker, topic, 1)) == [1]


def test_nothing_after_a_bad_record_is_written(sink, worker, broker, topic, bucket):
    broker.produce(topic, ['{"f":1}', '{"f":1}', '{"f":1}', '{"f":[]}', '{"f":1}', '{"f":1}'])
    name = sink(by_field("f"), {"flush.size": 2})
    assert "partition.field.name" in worker.wait_failed(name)
    assert bucket.keys() == [key_of(topic, 0, "f=1")]
    assert broker.committed(f"connect-{name}") == {(topic, 0): 2}


def test_fields_make_folders_and_stay_data(sink, broker, topic, bucket):
    folders = {
        "x": "x",
        "2024/01": "2024/01",
        "a b+c=d&e?f#g%41é'<": "a b+c=d&e?f#g%41é'<",
        "../../../other": "..%2F..%2F..%2Fother",
        "a//b/": "a%2F%2Fb%2F",
        "a\\..": "a%5C..",
        "line\r\n\0": "line%0D%0A%00",
        "": "",
        None: "null",
    }
    schema = struct({"n": "int8", "in": struct({"b": "boolean"}), "s": "string?"})
    rows = [{"n": -1, "in": {"b": True}, "s": text} for text in [*folders, "x"]]
    bad = [
        envelope(schema, rows[0] | {"s": "x" * 300}),
        envelope(struct({"n": "int8"}), {"n": 1}),
        envelope({"type": "string"}, "text"),
    ]
    broker.produce(topic, [*bad, *(envelope(schema, row) for row in rows)])
    sink(by_field("n,in.b,s"), WITH_SCHEMAS, queue(topic), {"flush.size": len(rows)})
    objects = bucket.wait(len(folders))
    assert {key: list(map(json.loads, text.splitlines())) for key, text in objects.items()} == {
        key_of(topic, len(bad) + i, f"n=-1/in.b=true/s={folder}"): [r for r in rows if r["s"] == s]
        for i, (s, folder) in enumerate(folders.items())
    }
    reasons = rejections(broker, topic, 3)
    assert "a folder with over 255" in reasons[0]
    assert 'no field "in.b"' in reasons[1] and 'no field "n"' in reasons[2]


def test_open_objects_can_be_limited(sink, broker, topic, bucket):
    broker.produce(topic, [json.dumps({"f": letter}) for letter in "abacdc"])
    sink(by_field("f"), {"flush.size": 4, "partitioner.max.open.files": 2})
    assert list(bucket.wait(2)) == [key_of(topic, 0, "f=a"), key_of(topic, 1, "f=b")]


def test_time_makes_folders_and_closes_objects(sink, broker, topic, bucket):
    """30 December 2024 is in the first week of 2025, which Joda's YYYY does not care about."""
    times = [
        at("2024-12-30T10:00:00Z"),
        "2024-12-30T15:39:59.999999+05:30",
        str(at("2024-12-30T10:10:00Z")),  # Ten minutes after the first.
        "tomorrow",
        "2024-12-30 10:05:00",
        "2024-12-30T09:00:00Z",  # Earlier, but in another folder.
        "2025-01-01",
    ]
    values = [json.dumps({"at": {"time": time}}, separators=(",", ":")) for time in times]
    broker.produce(topic, values)
    time = {
        "path.format": "'y'=YYYY/'m'=MM/dd/HH-mm/",
        "partition.duration.ms": 3600000,
        "timezone": "Asia/Kolkata",
        "locale": "de-DE",
        "timestamp.extractor": "RecordField",
        "timestamp.field": "at.time",
        "rotate.interval.ms": 600000,
    }
    sink(partitioner("TimeBased", time), queue(topic), {"flush.size": 100})
    assert bucket.wait(3) == {
        key_of(topic, 0, "y=2024/m=12/30/15-00"): lines(values[:2]),
        key_of(topic, 2, "y=2024/m=12/30/15-00"): lines([values[2], values[4]]),
        key_of(topic, 5, "y=2024/m=12/30/14-00"): lines([values[5]]),
    }
    assert "timestamp.field" in rejections(broker, topic, 1)[3]


def test_the_wall_clock_is_the_default_time(sink, broker, topic, bucket):
    broker.produce(topic, [Record("1", timestamp=1)])
    days = [datetime.now(UTC)]
    sink(partitioner("Daily", {"timezone": "UTC"}))
    [key] = bucket.wait(1)
    days.append(datetime.now(UTC))
    assert key in [key_of(topic, 0, f"{day:year=%Y/month=%m/day=%d}") for day in days]


OLD = struct({"n": "int32", "gone": "string"}, name="Row", version=1)
NEW = struct(
    {"tier": {"type": "string", "default": "basic"}, "n": "int32", "note": "string?"},
    name="Row",
    version=2,
)
NEW["fields"].append({"field": "gone", "type": "string", "optional": True, "default": "-"})
OLD_ROW, NEW_ROW = {"n": 1, "gone": "g"}, {"tier": "t", "n": 2, "note": "x", "gone": "h"}
AS_NEW = {"tier": "basic", "n": 1, "note": None, "gone": "g"}


@pytest.mark.parametrize(
    ("compatibility", "want"),
    [
        ("NONE", {0: [OLD_ROW], 1: [NEW_ROW], 2: [OLD_ROW], 3: [NEW_ROW]}),
        ("BACKWARD", {0: [OLD_ROW], 1: [NEW_ROW, AS_NEW, NEW_ROW]}),
    ],
)
def test_a_schema_that_does_not_fit_closes_objects(
    sink, broker, topic, bucket, compatibility, want
):
    pair = [envelope(OLD, OLD_ROW), envelope(NEW, NEW_ROW)]
    broker.produce(topic, [*pair, *pair, envelope(None, "last")])
    sink(WITH_SCHEMAS, {"flush.size": 100, "schema.compatibility": compatibility})
    objects = bucket.wait(len(want))
    assert {key: list(map(json.loads, text.splitlines())) for key, text in objects.items()} == {
        key_of(topic, offset): rows for offset, rows in want.items()
    }


HOURS = {"partition.duration.ms": 3600000, "timezone": "UTC"}
PROVIDER = "s3.credentials.provider."


def test_wrong_settings_are_refused_by_name(worker, bucket):
    """Validation connects to nothing."""
    cases = [
        ("s3.bucket.name", {"s3.bucket.name": "s3://lake/raw"}, "topics.dir"),
        ("s3.region", {"s3.region": "localhost/"}, "eu-west-1"),
        ("store.url", {"store.url": "ftp://127.0.0.1"}, "http://"),
        ("store.url", {"store.url": "http://me:hidden@127.0.0.1"}, "no user"),
        ("store.url", NO_KEYS, "worker's file"),
        ("flush.size", {"flush.size": None}, "Missing"),
        ("s3.part.size", {"s3.part.size": 1000}, "5242880"),
        ("format.class", {"format.class": "com.example.OrcFormat"}, "ParquetFormat"),
        ("parquet.codec", {"parquet.codec": "lzo"}, "snappy"),
        (
            "s3.compression.type",
            {"s3.compression.type": "gzip", "format.class": AVRO},
            "avro.codec",
        ),
        ("behavior.on.null.values", {"behavior.on.null.values": "write"}, "store.kafka.keys"),
        ("partitioner.class", {"partitioner.class": "com.example.Mine"}, "FieldPartitioner"),
        ("partition.field.name", partitioner("Field"), "needs"),
        ("timezone", {"rotate.schedule.interval.ms": 1000}, "needs timezone"),
        ("timezone", partitioner("Daily", {"timezone": "Mars/Olympus"}), "Mars/Olympus"),
        ("path.format", partitioner("TimeBased", HOURS | {"path.format": "year=YYYY"}), "quotes"),
        ("locale", partitioner("TimeBased", HOURS | {"path.format": "MMM", "locale": "fr"}), "en"),
        ("aws.secret.access.key", {"aws.secret.access.key": None}, "both"),
        (PROVIDER + "class", {PROVIDER + "class": "com.example.Vault"}, "com.example.Vault"),
        ("s3.sse.kms.key.id", {"s3.sse.kms.key.id": "key"}, "aws:kms"),
        ("s3.sse.customer.key", {"s3.sse.customer.key": "hidden"}, "base64"),
    ]
    for key, settings, words in cases:
        path = f"/connector-plugins/{CLASS}/config/validate"
        reply = worker.call("PUT", path, s3_sink(bucket, "unused", settings))
        values = [each["value"] for each in reply["configs"]]
        errors = {value["name"]: " ".join(value["errors"]) for value in values if value["errors"]}
        assert list(errors) == [key] and words in errors[key], (settings, errors)
        assert "hidden" not in errors[key]
