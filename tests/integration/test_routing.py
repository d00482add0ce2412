"""Topics, keys and partitions that records choose; how sources send; where sinks start."""

import json
import random
from datetime import UTC, datetime

import pytest
from confluent_kafka.admin import ConfigResource, NewPartitions

from harness import (
    BUILD,
    JSON_CONVERTER,
    ROOT,
    Record,
    file_sink,
    file_source,
    read_lines,
    unique,
    wait_equal,
    wait_lines,
    wait_until,
)
from harness.trouble import trouble_source

PLUGINS = {"plugin.path": f"{BUILD}/test/plugins/trouble,{BUILD}/test/plugins/example"}
PARTITIONER = "producer.override.partitioner.class"
CHANGES = {"send.changed.only": "true"}
# A line is a key, a space and a value; - stands for null.
SPLIT = {
    "transforms": "split,key,bare,value",
    "transforms.split.type": "culvert.transforms.Select",
    "transforms.split.select": "nullif(substr(value, 1, instr(value, ' ') - 1), '-') AS k, "
    "nullif(substr(value, instr(value, ' ') + 1), '-') AS v",
    "transforms.key.type": "org.apache.kafka.connect.transforms.ValueToKey",
    "transforms.key.fields": "k",
    "transforms.value.type": "org.apache.kafka.connect.transforms.ExtractField$Value",
    "transforms.value.field": "v",
    "transforms.bare.type": "org.apache.kafka.connect.transforms.ExtractField$Key",
    "transforms.bare.field": "k",
}


@pytest.fixture(scope="module")
def worker(new_module_worker):
    return new_module_worker(PLUGINS).start()


def pairs(records):
    return [f"{(each.key or b'-').decode()} {(each.value or b'-').decode()}" for each in records]


def append(path, lines):
    with path.open("a") as writer:
        writer.write("".join(line + "\n" for line in lines))


def send(worker, name, path, lines):
    """Appends lines to a source's file, and waits until its offset has passed them."""
    append(path, lines)
    end = [{"position": path.stat().st_size}]
    wait_equal(lambda: [each["offset"] for each in worker.offsets(name)], end)


def test_the_samples_route_orders_to_new_topics_and_archive_them(new_worker, broker):
    converters = {f"{part}.converter": JSON_CONVERTER for part in ("key", "value")}
    job = new_worker(converters | {f"{key}.schemas.enable": False for key in converters})
    stem = unique("orders")
    orders = [(1, "EU", "paid"), (2, "us", "paid"), (3, "eu", "open"), (1, "EU", "paid")]
    rows = [{"id": n, "region": region, "status": s, "total": 12} for n, region, s in orders]
    job.write("orders.jsonl", "\r\n".join(map(json.dumps, rows)))
    renamed = {"orders": f"topic={stem}", "archive": f"topics.regex={stem}[.].*\nname={stem}"}
    samples = [
        job.write(
            f"{name}.properties", (ROOT / f"config/route-{name}.properties").read_text() + end
        )
        for name, end in renamed.items()
    ]

    assert job.once(*samples) == 0
    assert "no effect" not in job.log
    for region, number in (("eu", 1), ("us", 2)):
        topic = f"{stem}.{region}"
        [record] = broker.consume(topic)
        assert record.key == b'"%s|%d"' % (region.encode(), number)
        assert json.loads(record.value) == {"id": str(number), "region": region, "cents": 1200}
        assert broker.partitions(topic) == [0, 1, 2]
        [reply] = broker.admin.describe_configs([ConfigResource("topic", topic)]).values()
        retention = reply.result()["retention.ms"]
        assert (retention.value, retention.is_default) == ("604800000", False)
        [line] = (line for line in read_lines(job.folder / "archive.txt") if topic in line)
        assert line.endswith(f"key={region}|{number}, topic={topic}, offset=0}}")


def test_metadata_of_a_topic_that_a_source_reads(worker, broker, topic):
    origin = broker.create_topic(None, 2, {"message.timestamp.type": "LogAppendTime"})
    broker.produce(origin, [Record("v", "k", [("trace", b"t1")], partition=1)])
    columns = "CAST(key AS STRING), value, topic, partition, offset, timestamp, timestamp_type"
    worker.create(
        {
            "connector.class": "culvert.TopicSource",
            "source.topics": origin,
            "topic": topic,
            "source.key.converter": "ByteArrayConverter",
            "value.converter": JSON_CONVERTER,
            "value.converter.schemas.enable": "false",
            "transforms": "s",
            "transforms.s.type": "culvert.transforms.Select",
            "transforms.s.select": f"{columns}, headers",
        }
    )
    assert json.loads(broker.values(topic, 1)[0]) == {
        "key": "k",
        "value": "v",
        "topic": origin,
        "partition": 1,
        "offset": 0,
        "timestamp": broker.consume(origin)[0].timestamp,
        "timestamp_type": "LogAppendTime",
        "headers": {"trace": "t1"},
    }


def test_a_partitioner_plugin_places_records_in_a_topic_made_on_demand(worker, broker):
    topic, path = unique(), worker.write(unique(), "")
    settings = {
        PARTITIONER: "RangePartitioner",
        "partitioner.width": "10",
        "topic.creation.default.partitions": "3",
        "topic.creation.default.replication.factor": "1",
    }
    name = worker.create(file_source(path, topic, SPLIT | settings))
    send(worker, name, path, [f"{number} v" for number in range(100)] + ["- keyless"])
    records = broker.consume(topic, 101)
    placed = {int(each.key): each.partition for each in records if each.key}
    assert placed == {number: number // 10 % 3 for number in range(100)}
    assert "partitioner" not in worker.log.replace(PARTITIONER, "")

    append(path, ["5 before", "five bad", "6 after"])
    assert "its key is not a number" in worker.wait_failed(name)
    assert len(broker.consume(topic, 102)) == 102


@pytest.mark.parametrize(
    ("connector", "settings", "message"),
    [
        (file_source, {PARTITIONER: "com.example.Mine"}, "no partitioner on plugin.path is named"),
        (file_source, {PARTITIONER: "Range", "partitioner.width": "0"}, "partitioner.width"),
        (file_source, {"trigger.interval.ms": "5m"}, "trigger.interval.ms"),
        (file_sink, {"start.from": "yesterday"}, "Give earliest, latest, a time"),
        (file_sink, {"start.from": "1700000000"}, "milliseconds since 1970"),
    ],
)
def test_mistakes_are_refused_by_name(worker, connector, settings, message):
    config = connector(worker.folder / "file", "topic", settings)
    response = worker.post("/connectors", {"name": config["name"], "config": config})
    assert response.status_code == 400
    assert message in response.json()["message"]


def test_a_synchronous_source_has_each_batch_acknowledged_before_its_next_poll(
    worker, broker, topic
):
    journal = worker.folder / unique()
    settings = {"count": 40, "per.poll": 4, "journal": journal, "journal.polls": "true"}
    slow = {"send.synchronous": "true", "producer.override.linger.ms": 600_000}
    worker.create(trouble_source(topic, settings | slow))
    wait_until(lambda: "committed 40" in read_lines(journal), "the last commit")
    want = []
    for number in range(40):
        want += [f"polled {number}"] * (number % 4 == 0) + [f"acked {number} at {number}"]
    assert [line for line in read_lines(journal) if not line.startswith("committed")] == want


def test_only_changes_are_sent_and_offsets_pass_the_rest(worker, broker, topic):
    path = worker.write(unique(), "")
    name = worker.create(file_source(path, topic, SPLIT | CHANGES))
    send(worker, name, path, ["a 1", "b 1", "a 1", "a 2", "a 1", "- x", "- x", "b -", "b -"])
    send(worker, name, path, ["a 1", "b 1", "b 1"])
    assert pairs(broker.consume(topic)) == ["a 1", "b 1", "a 2", "a 1", "- x", "- x", "b -", "b 1"]


def changes_of(lines):
    last, changes = {}, []
    for line in lines:
        key, value = line.split()
        changes += [line] * (last.get(key) != value)
        last[key] = value
    return changes


@pytest.mark.parametrize("remembered", [3000, 100])
def test_a_small_memory_repeats_records_but_loses_no_change(worker, broker, topic, remembered):
    chance, path = random.Random(7), worker.write(unique(), "")
    lines = [f"k{chance.randrange(3000)} {chance.random() < 0.1}" for _ in range(30_000)]
    bound = {"send.changed.max.keys": str(remembered)}
    send(worker, worker.create(file_source(path, topic, SPLIT | CHANGES | bound)), path, lines)
    sent = pairs(broker.consume(topic))
    assert changes_of(sent) == changes_of(lines)
    assert (sent == changes_of(lines)) == (remembered == 3000)
    assert len(sent) < len(lines)


def test_a_value_that_kafka_refused_does_not_count_as_sent(worker, broker):
    """The same key and value are refused or not, by their timestamps."""
    origin = broker.create_topic()
    topic = broker.create_topic(settings={"message.timestamp.before.max.ms": 86_400_000})
    relay = {"connector.class": "culvert.TopicSource", "source.topics": origin, "topic": topic}
    stale = [Record("1", key, timestamp=1) for key in "abc"]
    broker.produce(origin, [*stale, Record("1", "a"), Record("1", "a"), Record("2", "c")])
    name = worker.create(relay | CHANGES | {"errors.tolerance": "all"})
    broker.consume(topic, 2)
    broker.produce(origin, [Record("1", "a"), Record("2", "c"), Record("1", "b")])
    assert sorted(pairs(broker.consume(topic, 3))) == ["a 1", "b 1", "c 2"]
    wait_equal(lambda: worker.progress(name)[0]["skipped"], 3)


def test_no_change_is_lost_to_kill_9(new_worker, broker, topic):
    worker, chance = new_worker({"offset.flush.interval.ms": 20}), random.Random(9)
    lines = [f"k{chance.randrange(50)} {number // 2000}" for number in range(60_000)]
    source = file_source(worker.write("lines", ""), topic, SPLIT | CHANGES)
    worker.start(source)
    send(worker, source["name"], worker.folder / "lines", lines[:10_000])
    append(worker.folder / "lines", lines[10_000:])
    worker.kill()
    assert worker.once(source) == 0
    sent = pairs(broker.consume(topic))
    assert set(sent) == set(lines)
    assert dict(map(str.split, sent)) == dict(map(str.split, lines))


HOUR = 3_600_000
NOON = int(datetime.now(UTC).replace(minute=0, second=0, microsecond=0).timestamp()) * 1000 - HOUR


@pytest.mark.parametrize(
    ("start", "want"),
    [
        ("Earliest", ["early", "late", "old", "sharp"]),
        ("latest", []),
        (str(NOON), ["late", "sharp"]),
        (datetime.fromtimestamp(NOON / 1000 + 1, UTC).isoformat(), ["late"]),
    ],
    ids=["earliest", "latest", "milliseconds", "iso"],
)
def test_a_sink_starts_where_it_is_told_and_then_resumes(new_worker, broker, start, want):
    job, topic = new_worker({"consumer.auto.offset.reset": "none"}), broker.create_topic(None, 3)
    times = [("early", 0, -1), ("sharp", 0, 0), ("late", 0, 5000), ("old", 1, -HOUR)]
    broker.produce(topic, [Record(v, partition=p, timestamp=NOON + t) for v, p, t in times])
    sink = file_sink(job.folder / "copy", topic, {"start.from": start, "tasks.max": 2})
    assert job.once(sink) == 0
    assert sorted(read_lines(job.folder / "copy")) == want

    broker.produce(topic, [Record("next", partition=p, timestamp=NOON - 9) for p in range(3)])
    assert job.once(sink) == 0
    assert read_lines(job.folder / "copy")[len(want) :] == ["next"] * 3


def test_latest_skips_nothing_that_comes_after_the_start(worker, broker, topic):
    broker.produce(topic, ["old"])
    copy = worker.folder / unique()
    name = worker.create(file_sink(copy, topic, {"start.from": "latest"}))
    worker.wait_running(name)
    broker.produce(topic, ["new"])
    assert wait_lines(copy, 1) == ["new"]

    worker.call("PUT", f"/connectors/{name}/stop")
    worker.wait_state(name, "STOPPED", 0)
    broker.admin.create_partitions([NewPartitions(topic, 2)])[topic].result()
    wait_equal(lambda: broker.partitions(topic), [0, 1])
    broker.produce(topic, [Record("in a new partition", partition=1)])
    worker.call("PUT", f"/connectors/{name}/resume")
    assert wait_lines(copy, 2) == ["new", "in a new partition"]
