"""What the JDBC tests share: two databases behind one interface, and JSON envelopes."""

import base64
import json
import sqlite3
from contextlib import closing
from decimal import Decimal

from harness import JSON_CONVERTER, unique

SINK = "io.confluent.connect.jdbc.JdbcSinkConnector"
SOURCE = "io.confluent.connect.jdbc.JdbcSourceConnector"
WORKER = {
    "key.converter": JSON_CONVERTER,
    "value.converter": JSON_CONVERTER,
    "task.restart.backoff.ms": 100,
    "task.restart.backoff.max.ms": 500,
}
LOGICAL = "org.apache.kafka.connect.data."


class PostgresSchema:
    """A schema of its own in the shared server."""

    def __init__(self, server):
        self.server, self.name = server, unique("s").replace("-", "_")
        server.sql(f"CREATE SCHEMA {self.name}")
        self.settings = {
            "connection.url": f"{server.jdbc_url()}?currentSchema={self.name}",
            "connection.user": server.user,
            "connection.backoff.ms": "50",
        }

    def connect(self, autocommit=True):
        connection = self.server.connect()
        connection.execute(f"SET search_path = {self.name}; SET timezone = 'UTC'")
        connection.autocommit = autocommit
        return connection

    def sql(self, text):
        with self.connect() as connection:
            cursor = connection.execute(text)
            return cursor.fetchall() if cursor.description else None

    def columns(self, table):
        """Each column's name, type and whether it is NOT NULL."""
        name = quoted(table).replace("'", "''")
        return self.sql(
            "SELECT attname, format_type(atttypid, atttypmod), attnotnull FROM pg_attribute"
            f" WHERE attrelid = to_regclass('{name}') AND attnum > 0 ORDER BY attnum"
        )


class SqliteFile:
    def __init__(self, path):
        self.path = path
        self.settings = {"connection.url": f"jdbc:sqlite:{path}", "connection.backoff.ms": "50"}

    def connect(self):
        return closing(sqlite3.connect(self.path, timeout=60, isolation_level=None))

    def sql(self, text):
        with self.connect() as connection:
            if text.startswith(("SELECT", "PRAGMA")):
                return connection.execute(text).fetchall()
            connection.executescript(text)
            return None

    def columns(self, table):
        rows = self.sql(f"PRAGMA table_info({quoted(table)})")
        return [(name, kind, bool(not_null)) for _, name, kind, not_null, *_ in rows]


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def rows(db, table="t", columns="*"):
    """In the order of the first column; none while there is no such table."""
    return db.sql(f"SELECT {columns} FROM {quoted(table)} ORDER BY 1") if db.columns(table) else []


def schema(kind, **more):
    """A trailing ? makes it optional. `kind` may be a logical type's short name."""
    optional, kind = kind.endswith("?"), kind.rstrip("?")
    carriers = {"Date": "int32", "Time": "int32", "Timestamp": "int64", "Decimal": "bytes"}
    named = {"name": LOGICAL + kind, "version": 1} if kind in carriers else {}
    return {"type": carriers.get(kind, kind), "optional": optional} | named | more


def struct(**fields):
    members = [(schema(s) if type(s) is str else s) | {"field": f} for f, s in fields.items()]
    return {"type": "struct", "fields": members, "optional": False}


def envelope(of, payload):
    return json.dumps({"schema": schema(of) if type(of) is str else of, "payload": payload})


def decimal_bytes(text, scale):
    """As JsonConverter writes a decimal."""
    numerator, denominator = Decimal(text).as_integer_ratio()
    unscaled = numerator * 10**scale // denominator
    size = (unscaled + (unscaled < 0)).bit_length() // 8 + 1
    return base64.b64encode(unscaled.to_bytes(size, "big", signed=True)).decode()


def validation_errors(worker, config):
    """The messages for each setting that has any."""
    path = f"/connector-plugins/{config['connector.class']}/config/validate"
    values = [
        entry["value"] for entry in worker.call("PUT", path, {"name": "x"} | config)["configs"]
    ]
    return {value["name"]: " ".join(value["errors"]) for value in values if value["errors"]}
