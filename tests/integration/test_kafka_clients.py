"""Client settings, topic creation and the offset file, on a real broker and beside Java."""

import json
import re
import socket
from collections import Counter
from itertools import groupby

import pytest
from confluent_kafka.admin import ConfigResource

from harness import file_sink, file_source, unique, wait_equal, wait_lines
from harness.waiting import DEADLINE

# Each line becomes a key, as the text Struct{line=...}.
KEYED = {
    "transforms": "wrap,key",
    "transforms.wrap.type": "org.apache.kafka.connect.transforms.HoistField$Value",
    "transforms.wrap.field": "line",
    "transforms.key.type": "org.apache.kafka.connect.transforms.ValueToKey",
    "transforms.key.fields": "line",
}


def position(worker, name):
    return [entry["offset"]["position"] for entry in worker.offsets(name)]


def test_java_and_culvert_take_turns(broker, new_worker, tmp_path):
    """With one offset file and one topic, no line is sent twice and no key changes partition."""
    path, topic = tmp_path / 'in "ü".txt', broker.create_topic(partitions=7)
    source = file_source(path, topic, KEYED | {"name": unique('turns "é😀"')})
    shared = {"offset.storage.file.filename": tmp_path / "offsets"}
    keys = [f"key-{'x' * (number % 9)}{number}" for number in range(100)]
    for turn, java in enumerate([False, True, False], 1):
        with path.open("a") as file:
            file.writelines(key + "\n" for key in keys)
        worker = new_worker(shared, java=java, env={"LC_ALL": "C.UTF-8"}).start(source)
        worker.wait_running(source["name"])
        wait_equal(lambda w=worker: position(w, source["name"]), [path.stat().st_size])
        worker.stop()
        records = broker.consume(topic, turn * len(keys))
        assert len(records) == turn * len(keys)
        assert len({(record.key, record.partition) for record in records}) == len(keys)
    assert {record.partition for record in records} == set(range(7))


def test_a_damaged_offset_file_stops_the_worker(new_worker, topic):
    worker = new_worker()
    source = file_source(worker.write("in.txt", "a\n"), topic)
    worker.start(source).wait_running(source["name"])
    wait_equal(lambda: position(worker, source["name"]), [2])

    rival = new_worker({"offset.storage.file.filename": worker.folder / "offsets"})
    assert rival.start(wait=False).wait_exit() != 0
    assert "another worker is using it" in rival.log

    worker.stop()
    worker.write("offsets", (worker.folder / "offsets").read_bytes()[:-5])
    assert worker.start(source, wait=False).wait_exit() != 0
    assert "is damaged: it is cut short" in worker.log


def topic_setting(broker, topic, name):
    (reply,) = broker.admin.describe_configs([ConfigResource("topic", topic)]).values()
    return reply.result(DEADLINE)[name].value


def test_topic_creation_groups(broker, worker):
    rules = {
        "default.partitions": 2,
        "default.replication.factor": -1,
        "default.retention.ms": 1234567,
        "groups": "wide,short",
        "wide.include": "wide-.*",
        "wide.exclude": "wide-not-.*",
        "wide.partitions": 5,
        "short.include": "short-.*,wide-.*",
        "short.retention.ms": 7654321,
    }
    rules = {f"topic.creation.{key}": str(value) for key, value in rules.items()}
    existing = broker.create_topic(unique("wide"), 3)
    week = "604800000"
    for topic, partitions, retention in [
        (unique("wide"), 5, week),
        (unique("wide-not"), 2, "7654321"),
        (unique("a-short"), 2, "1234567"),
        (existing, 3, week),
    ]:
        name = worker.create(file_source(worker.write(topic, "a\n"), topic, rules))
        assert broker.values(topic, 1) == [b"a"]
        wait_equal(lambda t=topic: len(broker.partitions(t)), partitions)
        assert topic_setting(broker, topic, "retention.ms") == retention
        worker.remove(name)


@pytest.mark.parametrize(
    ("key", "value", "reason"),
    [("replication.factor", "3", "number of brokers"), ("retention.mss", "1", "retention.mss")],
)
def test_a_topic_that_cannot_be_created_fails_the_task(worker, key, value, reason):
    rules = {"partitions": "1", "replication.factor": "1", key: value}
    rules = {f"topic.creation.default.{name}": text for name, text in rules.items()}
    topic = unique()
    trace = worker.wait_failed(worker.create(file_source(worker.write(topic, "a\n"), topic, rules)))
    assert f'could not create topic "{topic}"' in trace and reason in trace


def test_the_allowlist_policy(broker, new_worker, topic):
    policy = "connector.client.config.override."
    worker = new_worker({policy + "policy": "Allowlist", policy + "allowlist": "group.id"}).start()
    output, group = worker.folder / "out.txt", unique("group")
    config = file_sink(output, topic, {"consumer.override.max.poll.records": "1"})
    reply = worker.post("/connectors", {"name": config["name"], "config": config})
    assert reply.status_code == 400
    assert "The 'Allowlist' policy does not allow 'max.poll.records'" in reply.json()["message"]

    broker.produce(topic, ["a"])
    worker.create(file_sink(output, topic, {"consumer.override.group.id": group}))
    wait_equal(lambda: broker.committed(group), {(topic, 0): 1})


@pytest.mark.parametrize(
    ("isolation", "lines"), [(None, ["aborted", "kept"]), ("read_committed", ["kept"])]
)
def test_sinks_read_uncommitted_unless_told(broker, worker, topic, isolation, lines):
    producer = broker.producer({"transactional.id": unique()})
    producer.init_transactions(DEADLINE)
    producer.list_topics(topic, DEADLINE)
    producer.begin_transaction()
    producer.produce(topic, b"aborted")
    producer.flush(DEADLINE)
    producer.abort_transaction(DEADLINE)
    broker.produce(topic, ["kept"])
    output = worker.folder / topic
    override = {"consumer.override.isolation.level": isolation} if isolation else {}
    worker.create(file_sink(output, topic, override))
    assert wait_lines(output, len(lines)) == lines


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_compression_reaches_the_broker(broker, worker, codec):
    """Only a compressed batch is small enough for this topic."""
    topic = broker.create_topic(settings={"max.message.bytes": "20000"})
    line = json.dumps(["same"] * 10_000)
    settings = {"producer.override.compression.type": codec, "producer.override.acks": "1"}
    worker.create(file_source(worker.write(topic, line + "\n"), topic, settings))
    assert broker.values(topic, 1) == [line.encode()]


def test_round_robin_ignores_keys(broker, worker):
    topic = broker.create_topic(partitions=3)
    partitioner = "org.apache.kafka.clients.producer.RoundRobinPartitioner"
    settings = KEYED | {"producer.override.partitioner.class": partitioner}
    worker.create(file_source(worker.write(topic, "same\n" * 30), topic, settings))
    assert Counter(record.partition for record in broker.consume(topic, 30)) == {
        0: 10,
        1: 10,
        2: 10,
    }


def test_an_outage_is_logged_once(new_worker, topic):
    worker = new_worker().start()
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(DEADLINE)
        address = f"127.0.0.1:{server.getsockname()[1]}"
        away = {"consumer.override.bootstrap.servers": address}
        worker.create(file_sink(worker.folder / "out.txt", topic, away))
        for _ in range(6):
            server.accept()[0].close()
    (warning,) = re.findall(r"(?:WARN|ERROR).*culvert\.kafka.*", worker.log)
    assert f"the Kafka broker at {address}" in warning


def test_records_without_a_key_stay_together_and_reach_every_partition(worker, broker, tmp_path):
    topic, path = broker.create_topic(partitions=3), tmp_path / "lines"
    path.write_text("".join(f"{number:0100}\n" for number in range(5000)))
    worker.create(file_source(path, topic, {"producer.override.batch.size": 10_000}))
    records = sorted(broker.consume(topic, 5000), key=lambda record: record.value)
    runs = [partition for partition, _ in groupby(record.partition for record in records)]
    assert set(runs) == {0, 1, 2} and len(runs) < 100
