"""What the tests of change capture share."""

import json
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from threading import Event

import psycopg

from harness import JSON_CONVERTER, ROOT, unique, wait_until

CONNECTOR = "io.debezium.connector.postgresql.PostgresConnector"
PLAIN_JSON = {
    "key.converter": JSON_CONVERTER,
    "key.converter.schemas.enable": False,
    "value.converter": JSON_CONVERTER,
    "value.converter.schemas.enable": False,
}
SIGNALS = "CREATE TABLE signals (id text PRIMARY KEY, type text NOT NULL, data text)"


@cache
def debezium_path():
    """A plugin.path for Java Connect."""
    launcher = ROOT / "scripts/java-kafka/debezium"
    return subprocess.run([launcher], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


class Database:
    """A new database on a server."""

    def __init__(self, server):
        self.server, self.name = server, server.create_database()

    def connect(self, autocommit=True):
        return self.server.connect(self.name, autocommit)

    def sql(self, text, parameters=None):
        return self.server.sql(text, parameters, self.name)

    def copy(self, target, lines):
        """Rows of one COPY share their positions in the log."""
        with self.connect() as session, session.cursor().copy(f"COPY {target} FROM STDIN") as copy:
            copy.write("".join(f"{line}\n" for line in lines))

    def config(self, settings=None):
        """A connector's configuration. Its unique name is also its slot and its topic.prefix."""
        name = unique("cdc").replace("-", "_")
        config = {
            "name": name,
            "connector.class": CONNECTOR,
            "topic.prefix": name,
            "slot.name": name,
            "plugin.name": "pgoutput",
            "database.hostname": "127.0.0.1",
            "database.port": self.server.port,
            "database.user": self.server.user,
            "database.dbname": self.name,
        } | (settings or {})
        return {key: value for key, value in config.items() if value is not None}

    def signal(self, kind, data=None):
        text = data if isinstance(data, str) else data and json.dumps(data)
        self.sql("INSERT INTO signals VALUES (%s, %s, %s)", [unique("signal"), kind, text])

    def log_end(self):
        return int(self.sql("SELECT pg_current_wal_flush_lsn() - '0/0'")[0][0])


class Capture:
    """A connector for the table t, which starts with the ids from 1 to `rows`."""

    def __init__(self, db, broker, settings=None, rows=0):
        self.db, self.broker = db, broker
        db.sql("CREATE TABLE t (id int PRIMARY KEY, n int)")
        self.insert(1, rows)
        quick = {"errors.retry.delay.max.ms": 200}
        self.config = db.config(PLAIN_JSON | quick | (settings or {}))
        self.name = self.config["name"]
        self.topic = broker.create_topic(f"{self.name}.public.t")

    def insert(self, first, last=None):
        bounds = [first, first if last is None else last]
        self.db.sql("INSERT INTO t SELECT generate_series(%s::int, %s::int), 0", bounds)

    def events(self, count=0):
        return events(self.broker.consume(self.topic, count))

    def changes(self, count=0):
        """Each as its operation and id, such as c1."""
        return [f"{e['op']}{(e['after'] or e['before'])['id']}" for e in self.events(count)]

    def confirmed(self):
        query = "SELECT confirmed_flush_lsn - '0/0' FROM pg_replication_slots WHERE slot_name = %s"
        return self.db.sql(query, [self.name])[0][0]

    def sender(self, column):
        """From pg_stat_replication; None while the slot is not being read."""
        query = f"SELECT {column} FROM pg_stat_replication WHERE application_name = %s"
        return next((row[0] for row in self.db.sql(query, [self.name])), None)

    def catch_up(self, worker):
        """Waits until Culvert has stored an offset past all that has been committed."""
        end = self.db.log_end()
        wait_offset(worker, self.name, lambda o: o.get("lsn_commit", 0) >= end, f"position {end}")

    def stop(self, worker):
        worker.call("PUT", f"/connectors/{self.name}/stop")
        worker.wait_state(self.name, "STOPPED", tasks=0)
        wait_until(lambda: not self.sender("pid"), "the slot to be free")

    def resume(self, worker, settings=None):
        if settings:
            worker.call("PATCH", f"/connectors/{self.name}/config", settings)
        worker.call("PUT", f"/connectors/{self.name}/resume")

    def check_replay(self, worker):
        """A consumer that applies every change must end up with the table."""
        self.insert(-1)
        self.catch_up(worker)
        rows = {}
        for event in self.events():
            if event["op"] == "d":
                rows.pop(event["before"]["id"], None)
            else:
                rows[event["after"]["id"]] = event["after"]["n"]
        assert sorted(rows.items()) == self.db.sql("SELECT * FROM t ORDER BY id")


@contextmanager
def churn(db, ids=2000):
    """Changes the table t for the length of a `with` block, through any outage. Two sessions take
    turns, so that their changes are not in the log in the order of their commits."""
    stopping, below = Event(), random.Random(1).randrange

    def change(session, parity):
        key, other = (2 * below(ids // 2) + parity for _ in range(2))
        statements = [
            f"INSERT INTO t VALUES ({key}, 0) ON CONFLICT (id) DO UPDATE SET n = t.n + 1",
            f"DELETE FROM t WHERE id = {key}",
            f"UPDATE t SET id = {other} WHERE id = {key} AND {other} NOT IN (SELECT id FROM t)",
        ]
        session.execute(statements[below(4) % 3])

    def write():
        while not stopping.wait(0.01):
            with suppress(psycopg.OperationalError), db.connect(False) as a, db.connect(False) as b:
                while not stopping.wait(0.005):
                    for session, parity in ((a, 0), (b, 1), (a, 0), (b, 1)):
                        change(session, parity)
                    b.commit()
                    a.commit() if below(8) else a.rollback()

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        try:
            yield
        finally:
            stopping.set()
        writer.result()


def transform(kind, settings):
    own = {f"transforms.t.{key}": value for key, value in settings.items()}
    return {"transforms": "t", "transforms.t.type": f"io.debezium.transforms.{kind}"} | own


def offset(worker, name):
    """The stored offset; empty while there is none."""
    response = worker.get(f"/connectors/{name}/offsets")
    return next((each["offset"] for each in response.ok and response.json()["offsets"] or []), {})


def wait_offset(worker, name, test, what):
    def reached():
        status = worker.status(name) or {"tasks": []}
        assert not any(task["state"] == "FAILED" for task in status["tasks"]), status
        stored = offset(worker, name)
        return stored and test(stored) and stored

    return wait_until(reached, lambda: f"{what}, got {offset(worker, name)}")


def wait_snapshot(worker, name):
    return wait_offset(worker, name, lambda o: o.get("snapshot_completed", True), "the snapshot")


def runner_pid(worker, name):
    return worker.call("GET", f"/connectors/{name}/progress")["runners"][0]["pid"]


def events(records):
    """The values of schemaless records, less the tombstones."""
    return [json.loads(record.value) for record in records if record.value]
