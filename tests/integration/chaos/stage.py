"""The servers, workers and connectors that faults are aimed at.

file -> topic -> topic in Avro -> table        table -> topic, by change capture
              -> bucket                        table -> topic, by polling
              -> file                          file -> topic that gets recreated -> file
"""

import json
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass

import requests

from harness import Broker, Worker, file_sink, file_source, wait_until
from harness.cluster import EXACTLY_ONCE, Cluster
from harness.postgres import Postgres
from harness.trouble import TROUBLE_PLUGINS, trouble_sink
from registry.stand_in import StandIn
from s3.sinks import s3_sink
from s3.store import Bucket, Minio

from . import stations
from .checker import tally

MODES = ("standalone", "distributed", "exactly-once")
SESSION = {"session.timeout.ms": 2000, "heartbeat.interval.ms": 200}
SETTINGS = TROUBLE_PLUGINS | {f"consumer.{key}": value for key, value in SESSION.items()}
SETTINGS |= {
    "consumer.isolation.level": "read_committed",
    "task.restart.backoff.ms": 100,
    "task.restart.backoff.max.ms": 1000,
}
BROKER_SETTINGS = {"group.min.session.timeout.ms": 1000, "auto.create.topics.enable": "false"}
JSON = {"": "JsonConverter", ".schemas.enable": "false"}


@dataclass
class Lane:
    """One connector, and what it promises about the way from `source` to `output`."""

    config: dict
    source: object
    output: object
    exactly_once: bool

    @property
    def name(self):
        return self.config["name"]


def converter(key, options):
    return {key + suffix: value for suffix, value in options.items()}


class Stage(ExitStack):
    def __init__(self, folder, mode):
        super().__init__()
        self.folder, self.mode, self.lanes, self.origins = folder, mode, {}, []

    @property
    def has_transactions(self):
        return self.mode == "exactly-once"

    def keep(self, part):
        return self.enter_context(closing(part))

    def add(self, name, config, source, output, exactly_once=False):
        self.lanes[name] = Lane(config | {"name": name}, source, output, exactly_once)

    def origin(self, origin):
        self.origins.append(self.keep(origin))
        return origin

    def topic(self, *decode):
        return self.keep(stations.Topic(self.broker, *decode))

    def start(self, planted=False):
        """With `planted`, one more sink commits what it has not written."""
        self.broker = self.keep(Broker.launch(self.folder / "broker", BROKER_SETTINGS))
        self.postgres = self.keep(Postgres()).start()
        self.minio = self.keep(Minio(self.folder / "minio")).start()
        self.registry = StandIn().start()  # The real one forgets its schemas when it stops.
        self.callback(self.registry.stop)
        self._lay_file_lanes()
        self._lay_table_lanes()
        if planted:
            lines, out = self.lanes["file-source"].output, stations.File(self.folder / "planted")
            self.add("planted", trouble_sink(out.path, lines.name, {"fault": "early"}), lines, out)
        env = self.minio.worker_env()
        if self.mode == "standalone":
            self.workers = [
                self.keep(Worker(self.broker, self.folder / "worker", SETTINGS, env=env))
            ]
            self.launch(self.workers[0])
        else:
            mode = EXACTLY_ONCE if self.has_transactions else {}
            cluster = self.keep(Cluster(self.broker, self.folder, SETTINGS | SESSION | mode))
            self.workers = [cluster.add(env=env) for _ in range(3)]
            for lane in self.lanes.values():
                self.workers[0].create(lane.config)
        return self

    def launch(self, worker):
        configs = [lane.config for lane in self.lanes.values()]
        worker.start(*configs if self.mode == "standalone" else (), wait=False)

    def _lay_file_lanes(self):
        exact = self.has_transactions
        for prefix in ("", "renewed-"):
            origin, lines = (
                self.origin(stations.GrowingFile(self.folder / f"{prefix}in")),
                self.topic(),
            )
            out = stations.File(self.folder / f"{prefix}out")
            self.add(
                f"{prefix}file-source", file_source(origin.path, lines.name), origin, lines, exact
            )
            self.add(f"{prefix}file-sink", file_sink(out.path, lines.name), lines, out)

        lines, rows = self.lanes["file-source"].output, self.topic(stations.from_avro)
        avro = converter(
            "value.converter", {"": "AvroConverter", ".schema.registry.url": self.registry.url}
        )
        copy = {
            "connector.class": "culvert.TopicSource",
            "source.topics": lines.name,
            "topic": rows.name,
            "transforms": "type",
            "transforms.type.type": "culvert.transforms.ApplySchema",
            "transforms.type.schema.content": json.dumps(stations.ROW),
        }
        self.add(
            "topic-source",
            copy | converter("source.value.converter", JSON) | avro,
            lines,
            rows,
            exact,
        )

        table = stations.Table(self.postgres)
        jdbc = {
            "connector.class": "JdbcSinkConnector",
            "topics": rows.name,
            "table.name.format": table.name,
        }
        self.add("jdbc-sink", jdbc | self._database() | avro, rows, table)

        bucket = Bucket(self.minio)
        s3 = s3_sink(bucket, lines.name, {"flush.size": 100})
        self.add("s3-sink", s3, lines, stations.Objects(bucket), exactly_once=True)

    def _database(self):
        return {"connection.url": self.postgres.jdbc_url(), "connection.user": self.postgres.user}

    def _lay_table_lanes(self):
        table = self.origin(stations.GrowingTable(self.postgres))
        changes, polled = self.topic(stations.from_change), self.topic()
        capture = {
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "database.hostname": "127.0.0.1",
            "database.port": str(self.postgres.port),
            "database.user": self.postgres.user,
            "database.dbname": "postgres",
            "plugin.name": "pgoutput",
            "topic.prefix": "chaos",
            "table.include.list": f"public.{table.name}",
            "transforms": "route",
            "transforms.route.type": "RegexRouter",
            "transforms.route.regex": ".*",
            "transforms.route.replacement": changes.name,
        }
        poll = {
            "connector.class": "JdbcSourceConnector",
            "mode": "incrementing",
            "incrementing.column.name": "n",
            "query": f"SELECT n FROM {table.name}",
            "topic.prefix": polled.name,
            "poll.interval.ms": "100",
        }
        plain, exact = converter("value.converter", JSON), self.has_transactions
        self.add("change-capture", capture | plain, table, changes, exact)
        self.add("jdbc-source", poll | self._database() | plain, table, polled, exact)

    def ask(self, method, path, body=None):
        """Tries the workers in turn, until one does it."""

        def done():
            for worker in self.workers:
                with suppress(requests.RequestException):
                    if (reply := worker.request(method, path, body, timeout=30)).ok:
                        return reply
            return None

        return wait_until(done, f"{method} {path}")

    def await_report(self, name, text):
        """Until a connector's status or progress has `text` in it."""

        def report():
            paths = (f"/connectors/{name}/{part}" for part in ("status", "progress"))
            return "".join(self.ask("GET", path).text for path in paths)

        wait_until(lambda: text in report(), lambda: f"{text} in {report()}")

    def await_flow(self):
        """Until records yet to be made have passed every connector. Returns their numbers."""
        marks = {origin: origin.count for origin in self.origins}
        for lane in self.lanes.values():
            marks[lane.output] = marks[lane.source]
            self.await_number(lane, marks[lane.output])
        assert all(worker.running for worker in self.workers), "a worker has ended by itself"
        return marks

    def await_number(self, lane, number):
        wait_until(
            lambda: lane.output.last() >= number,
            lambda: f"record {number}: {self.ask('GET', f'/connectors/{lane.name}/status').text}",
        )

    def tallies(self):
        """By lane: how many records count, and what became of them.

        The latest do not count, since a sink may be waiting to fill an object.
        """
        marks, results = self.await_flow(), {}
        with ExitStack() as stillness:
            for origin in self.origins:
                stillness.enter_context(origin.lock)
            for name, lane in self.lanes.items():
                arrived, sent = lane.output.numbers(), lane.source.numbers()
                count = marks[lane.output]
                latest = {number for number in sent if number >= count}
                counted = ([n for n in numbers if n not in latest] for numbers in (sent, arrived))
                results[name] = (count, tally(*counted))
        return results
