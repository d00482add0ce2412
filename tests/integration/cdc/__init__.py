"""What the tests of change capture share."""

import json
import subprocess
from functools import cache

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


def capture(postgres, database, settings=None):
    """A connector's configuration. Its unique name is also its slot and its topic.prefix."""
    name = unique("cdc").replace("-", "_")
    config = {
        "name": name,
        "connector.class": CONNECTOR,
        "topic.prefix": name,
        "slot.name": name,
        "plugin.name": "pgoutput",
        "database.hostname": "127.0.0.1",
        "database.port": postgres.port,
        "database.user": postgres.user,
        "database.dbname": database,
    } | (settings or {})
    return {key: value for key, value in config.items() if value is not None}


def signal(postgres, database, kind, data=None):
    row = [unique("signal"), kind, data if isinstance(data, str) else data and json.dumps(data)]
    postgres.sql("INSERT INTO signals VALUES (%s, %s, %s)", row, database)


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


def log_end(postgres):
    return int(postgres.sql("SELECT pg_current_wal_flush_lsn() - '0/0'")[0][0])


def wait_caught_up(worker, name, postgres):
    """Waits until Culvert has stored an offset past all that has been committed."""
    end = log_end(postgres)
    return wait_offset(worker, name, lambda o: o.get("lsn_commit", 0) >= end, f"position {end}")


def events(records):
    """The values of schemaless records, less the tombstones."""
    return [json.loads(record.value) for record in records if record.value]


def replay(records):
    """The rows that a consumer holds after applying these records, in the order of their `id`."""
    rows = {}
    for event in events(records):
        if event["op"] == "d":
            rows.pop(event["before"]["id"], None)
        else:
            rows[event["after"]["id"]] = tuple(event["after"].values())
    return sorted(rows.values())
