"""Each bundled connector under --once: a run moves what is there, and the next what is new."""

import sqlite3
from contextlib import closing

import pytest
from confluent_kafka import TopicPartition

from harness import JSON_CONVERTER, Record, unique
from mirror import Route

NEVER = 3_600_000


@pytest.fixture
def job(new_worker):
    """Nothing ends or commits a run but the connectors' own word."""
    return new_worker({"offset.flush.interval.ms": NEVER})


def connector(class_name, settings):
    patient = {"trigger.idle.ms": NEVER} if "Sink" not in class_name else {}
    return {"name": unique(), "connector.class": class_name} | patient | settings


def sqlite(path, text):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        return database.execute(text).fetchall()


@pytest.mark.parametrize("mode", ["incrementing", "timestamp", "bulk"])
def test_jdbc(job, broker, postgres, mode):
    database, prefix, copy = postgres.create_database(), unique("p")[:-1] + "_", job.folder / "copy"
    for table in "ab":
        broker.create_topic(prefix + table)
        columns = "id serial PRIMARY KEY, at timestamp NOT NULL DEFAULT localtimestamp"
        postgres.sql(f"CREATE TABLE {table} ({columns})", database=database)
    common = {"value.converter": JSON_CONVERTER, "tasks.max": 2}
    reading = {
        "connection.url": postgres.jdbc_url(database),
        "connection.user": postgres.user,
        "mode": mode,
        "incrementing.column.name": "id" if mode == "incrementing" else None,
        "timestamp.column.name": "at" if mode == "timestamp" else None,
        "topic.prefix": prefix,
        "poll.interval.ms": NEVER,
    }
    writing = {"connection.url": f"jdbc:sqlite:{copy}", "auto.create": True, "topics": prefix + "a"}
    source = connector("JdbcSourceConnector", common | reading)
    sink = connector("JdbcSinkConnector", common | writing)
    stored, copied = 0, []
    for count in (2500, 2):
        insert = f"INSERT INTO a (id) SELECT generate_series({stored + 1}, {stored + count})"
        postgres.sql(insert, database=database)
        copied += range(1 if mode == "bulk" else stored + 1, stored + count + 1)
        stored += count
        assert job.once(source, sink) == 0
        assert sorted(n for (n,) in sqlite(copy, f'SELECT id FROM "{prefix}a"')) == sorted(copied)


def test_mirror(job, broker):
    topic, east, group = broker.create_topic(partitions=2), unique("east"), unique("group")
    common = {
        "source.cluster.alias": east,
        "target.cluster.alias": unique("west"),
        "source.cluster.bootstrap.servers": broker.address,
        "target.cluster.bootstrap.servers": broker.address,
    }
    copying = {"topics": topic, "topics.exclude": ".*heartbeats", "replication.factor": 1}
    connectors = [
        connector(f"Mirror{kind}Connector", common | own | {f"{log}.topic.replication.factor": 1})
        for kind, log, own in (
            ("Source", "offset-syncs", copying | {"heartbeats.replication.enabled": False}),
            ("Checkpoint", "checkpoints", {"topics": topic, "groups": group}),
            ("Heartbeat", "heartbeats", {}),
        )
    ]
    for turn in (1, 2):
        broker.produce(topic, [Record("v", partition=number % 2) for number in range(1000)])
        with closing(broker.consumer({"group.id": group})) as reader:
            reader.commit(offsets=[TopicPartition(topic, 0, 500 * turn)], asynchronous=False)
        assert job.once(*connectors) == 0
        assert len(broker.values(f"{east}.{topic}")) == 1000 * turn
        assert len(broker.values(f"{east}.checkpoints.internal")) == turn
        assert sum(east.encode() in each.key for each in broker.consume("heartbeats")) == turn


def test_a_named_input_that_is_missing_fails_the_run(job, broker, topic):
    database, absent = job.folder / "database", unique("absent")
    sqlite(database, "CREATE TABLE present (id integer PRIMARY KEY)")
    reading = {"connection.url": f"jdbc:sqlite:{database}", "mode": "bulk", "topic.prefix": "p"}
    tables = connector("JdbcSourceConnector", reading | {"table.whitelist": f"present,{absent}"})
    route = Route(broker, broker)
    for config, words in (
        (tables, f'table.whitelist names "{absent}"'),
        (route.copier(f"{topic},{absent}"), f'`topics` names "{absent}"'),
        (route.copier(f"{absent}.*"), "no topic of the source cluster matches"),
    ):
        assert job.once(config) == 4
        assert words in job.log
