"""Transactions' boundaries, a connector's own offset topic, and zombies."""

import json
import signal

import pytest
from confluent_kafka import KafkaException

from harness import file_source, read_lines, unique, wait_equal, wait_until
from harness.cluster import EXACTLY_ONCE
from harness.trouble import TROUBLE_PLUGINS, numbers, trouble_source
from harness.waiting import DEADLINE

UNCOMMITTED = {"isolation.level": "read_uncommitted"}


@pytest.fixture(scope="module")
def cluster(new_module_cluster):
    cluster = new_module_cluster(TROUBLE_PLUGINS | EXACTLY_ONCE | {"task.restart.backoff.ms": 50})
    cluster.grow(2)
    return cluster


@pytest.fixture
def worker(cluster):
    """`run` creates connectors at a follower."""
    return cluster.members[1]


def positions(cluster, name):
    return [entry["offset"]["position"] for entry in cluster.members[0].offsets(name)]


def runs(records):
    """The sizes of the transactions: a marker leaves a gap in the offsets after each."""
    sizes = [1]
    for before, record in zip(records, records[1:], strict=False):
        sizes[-1:] = [sizes[-1] + 1] if record.offset == before.offset + 1 else [sizes[-1], 1]
    return sizes


def test_by_default_transactions_end_between_polls(cluster, run, broker, topic):
    name = run(trouble_source(topic, {"count": 60, "per.poll": 5, "pause.ms": 100}))
    records = broker.consume(topic, 60)
    assert numbers(record.value for record in records) == [*range(60)]
    assert len(runs(records)) > 1 and all(size % 5 == 0 for size in runs(records))
    wait_equal(lambda: positions(cluster, name), [60])


def test_an_interval_keeps_records_and_offsets_back_together(cluster, run, broker, topic, tmp_path):
    journal = tmp_path / "journal"
    settings = {
        "transaction.boundary": "interval",
        "transaction.boundary.interval.ms": 600_000,
        "producer.override.transaction.timeout.ms": 800_000,
        "journal": journal,
    }
    name = run(trouble_source(topic, settings))
    broker.consume(topic, 3, UNCOMMITTED)
    assert broker.values(topic) == [] and positions(cluster, name) == []
    assert read_lines(journal) == []
    interval = {"transaction.boundary.interval.ms": "100", "count": "9"}
    cluster.members[0].call("PATCH", f"/connectors/{name}/config", interval)
    assert numbers(broker.values(topic, 9)) == [*range(9)]
    wait_until(lambda: "committed 9" in read_lines(journal), "the plugin to be told")


def test_a_connector_commits_and_aborts_its_own_transactions(cluster, run, broker, topic):
    settings = {"transaction.boundary": "connector", "count": 14, "transaction": 4, "aborted": 1}
    name = run(trouble_source(topic, settings))
    broker.consume(topic, 14, UNCOMMITTED)
    wait_equal(lambda: positions(cluster, name), [12])
    cluster.members[0].call("PUT", f"/connectors/{name}/stop")
    cluster.members[0].wait_state(name, "STOPPED", tasks=0)
    assert numbers(broker.values(topic, 8)) == [0, 1, 2, 3, 8, 9, 10, 11]
    assert positions(cluster, name) == [12]


def test_the_topic_source_ends_its_own_transactions(run, broker, topic):
    source = broker.create_topic()
    broker.produce(source, ["a", "b"])
    config = {"name": unique(), "connector.class": "culvert.TopicSource", "topic": topic}
    run(config | {"source.topics": source, "transaction.boundary": "connector"})
    assert broker.values(topic, 2) == [b"a", b"b"]


def test_a_value_in_an_aborted_transaction_does_not_count_as_sent(cluster, run, broker, topic):
    settings = {"transaction.boundary": "connector", "count": 12, "transaction": 4, "aborted": 0}
    all_alike = {
        "transforms": "key,value",
        "transforms.key.type": "culvert.transforms.SetKey",
        "transforms.key.mode": "constant",
        "transforms.key.constant": "k",
        "transforms.value.type": "culvert.transforms.Select",
        "transforms.value.select": "1 AS one",
    }
    name = run(trouble_source(topic, settings | all_alike | {"send.changed.only": "true"}))
    wait_equal(lambda: positions(cluster, name), [12])
    assert broker.values(topic, 1) == [b"Struct{one=1}"]


@pytest.mark.parametrize(
    "asked", [{"exactly.once.support": "required"}, {"transaction.boundary": "connector"}]
)
def test_what_a_connector_cannot_promise_is_refused(cluster, topic, asked):
    config = trouble_source(topic, asked | {"fault": "inexact"})
    reply = cluster.members[1].post("/connectors", {"name": config["name"], "config": config})
    assert reply.status_code == 400 and "does not support" in reply.json()["message"]


def test_requiring_it_of_a_cluster_without_it_is_refused(new_cluster, topic, tmp_path):
    config = file_source(tmp_path / "in.txt", topic, {"exactly.once.support": "required"})
    reply = new_cluster().add().post("/connectors", {"name": config["name"], "config": config})
    assert reply.status_code == 400 and "exactly.once.source.support" in reply.json()["message"]


def test_a_connector_moves_to_an_offset_topic_of_its_own(cluster, run, broker, topic, tmp_path):
    path, own, worker = tmp_path / "in.txt", unique("offsets"), cluster.members[1]
    path.write_text("a\n")
    name = run(file_source(path, topic, {"exactly.once.support": "required"}))
    wait_equal(lambda: positions(cluster, name), [2])
    worker.call("PATCH", f"/connectors/{name}/config", {"offsets.storage.topic": own})
    wait_until(lambda: broker.partitions(own), "the connector's offset topic")
    with path.open("a") as file:
        file.write("b\n")
    assert broker.values(topic, 2) == [b"a", b"b"]
    [record] = broker.consume(own, 1)
    assert json.loads(record.key) == [name, {"filename": str(path)}]
    assert json.loads(record.value) == {"position": 4}
    wait_until(
        lambda: (record.key.decode(), {"position": 4}) in cluster.records("offset"), "a copy"
    )

    worker.call("PUT", f"/connectors/{name}/stop")
    worker.wait_state(name, "STOPPED", tasks=0)
    worker.call("DELETE", f"/connectors/{name}/offsets")
    assert positions(cluster, name) == []
    worker.call("PUT", f"/connectors/{name}/resume")
    assert broker.values(topic, 4) == [b"a", b"b", b"a", b"b"]


def test_the_producer_of_a_task_that_is_no_more_is_fenced(cluster, run, broker, topic):
    name = run(trouble_source(topic, {"tasks.max": 3, "streams": 1}))
    broker.consume(topic, 9)
    zombie = broker.producer({"transactional.id": f"{cluster.group}-{name}-2"})
    zombie.init_transactions(DEADLINE)
    zombie.begin_transaction()
    zombie.produce(topic, "9:9")
    zombie.flush(DEADLINE)
    cluster.members[1].call("PATCH", f"/connectors/{name}/config", {"tasks.max": "1"})
    fenced = (f"tasks-fencing-{name}", {"task-count": 1})
    wait_until(lambda: fenced in cluster.records("config"), "the fencing")
    with pytest.raises(KafkaException, match="(?i)fenced"):
        zombie.commit_transaction(DEADLINE)
    assert b"9:9" not in broker.values(topic)


def test_a_record_that_kafka_refuses_commits_nothing_after_it(cluster, run, broker, tmp_path):
    topic, path = broker.create_topic(settings={"max.message.bytes": "2000"}), tmp_path / "in.txt"
    path.write_text("a\n" + "x" * 5000 + "\nb\n")
    name = run(file_source(path, topic))
    assert "max.message.bytes" in cluster.members[1].wait_failed(name)
    assert (broker.values(topic), positions(cluster, name)) in [([], []), ([b"a"], [2])]


def test_a_runner_that_wakes_as_a_zombie_writes_nothing(cluster, run, broker, topic):
    count = 4000
    name = run(trouble_source(topic, {"count": count, "per.poll": 2, "pause.ms": 2}))
    owner = cluster.wait_placed(name)[1]
    broker.consume(topic, 10)
    family = owner.family()
    for process in family:
        process.send_signal(signal.SIGSTOP)
    try:
        cluster.wait_placed(name, on=[member for member in cluster.running if member is not owner])
    finally:
        for process in reversed(family):
            process.send_signal(signal.SIGCONT)
    wait_equal(lambda: positions(cluster, name), [count])
    assert numbers(broker.values(topic, count)) == [*range(count)]
