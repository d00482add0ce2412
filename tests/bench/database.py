"""Kafka to PostgreSQL with the JDBC sink, beside psql's COPY of the same rows from a file.

For example: make bench-database ARGS='-n 300000 -r 1'
"""

import argparse
import json
import subprocess
import time
from contextlib import closing
from statistics import median

import orders
from harness import unique
from harness.postgres import Postgres, program
from meter import cpu_seconds, memory_mb
from report import markdown_table
from track import open_track, watch

TARGET = 0.5  # Of COPY's rows per second, for inserts.
# The server's own defaults, where the tests use quicker ones.
SERVER = {"fsync": "on", "wal_level": "replica"}
# An order, less its array of structs, which no column can hold.
COLUMNS = {
    "id": "bigint PRIMARY KEY",
    "customer": "text",
    "email": "text",
    "status": "text",
    "total": "double precision",
    "currency": "text",
    "paid": "boolean",
    "created_at": "bigint",
    "address": "text",
}
COPY = "psql, COPY from a file"
SINKS = {
    "Culvert, inserts from Avro": ("avro", "insert"),
    "Culvert, inserts from JSON envelopes": ("envelope", "insert"),
    "Culvert, upserts from Avro": ("avro", "upsert"),
}


class Table:
    def __init__(self, connection):
        self.connection = connection
        columns = ", ".join(f"{name} {kind}" for name, kind in COLUMNS.items())
        connection.execute(f"DROP TABLE IF EXISTS orders; CREATE TABLE orders ({columns})")
        connection.execute("CHECKPOINT")

    def count(self):
        """Rows come in the order of their ids, and the index has the last one at once."""
        last = "SELECT coalesce(max(id) - min(id) + 1, 0) FROM orders"
        return self.connection.execute(last).fetchone()[0]

    def digest(self):
        total = "SELECT count(*), sum(hashtextextended(orders::text, 0)) FROM orders"
        return self.connection.execute(total).fetchone()


def write_rows(path, count):
    with path.open("w") as out:
        for order in map(json.loads, orders.plain(count)):
            out.write("\t".join(str(order[name]) for name in COLUMNS) + "\n")


def copy(server, path, count):
    address = ["-h", "127.0.0.1", "-p", str(server.port), "-U", server.user, "postgres"]
    with path.open() as rows:
        start = time.monotonic()
        command = [program("psql"), "-Xqc", "COPY orders FROM STDIN", *address]
        subprocess.run(command, stdin=rows, check=True)
    return {"per_second": count / (time.monotonic() - start)}


def sink(track, server, table, form, mode):
    """The clock starts with the first rows, so that joining the consumer group does not count."""
    connector = track.converter("value.converter", form) | {
        "name": unique("sink"),
        "connector.class": "io.confluent.connect.jdbc.JdbcSinkConnector",
        "topics": track.input(form).name,
        "connection.url": server.jdbc_url(),
        "connection.user": server.user,
        "table.name.format": "orders",
        "fields.whitelist": ",".join(COLUMNS),
        "insert.mode": mode,
        "pk.mode": "record_value",
        "pk.fields": "id",
    }
    with closing(track.worker(java=False).start(connector, wait=False)) as worker:
        samples = [(n, time.monotonic()) for n in watch(worker, table, track.records, 0.02) if n]
        assert len(samples) > 1, "there are too few records to time"
        (first, start), (last, end) = samples[0], samples[-1]
        return {
            "per_second": (last - first) / (end - start),
            "per_cpu_second": last / cpu_seconds(worker),
            "memory": memory_mb(worker),
        }


def measure(records, rounds):
    runs = {title: [] for title in (COPY, *SINKS)}
    with open_track(records) as track:
        server = track.enter_context(closing(Postgres(SERVER))).start()
        connection = track.enter_context(server.connect())
        write_rows(track.folder / "orders.tsv", records)
        for _ in range(rounds):
            table = Table(connection)
            runs[COPY].append(copy(server, track.folder / "orders.tsv", records))
            expected = table.digest()
            for title, (form, mode) in SINKS.items():
                table = Table(connection)
                runs[title].append(sink(track, server, table, form, mode))
                assert table.digest() == expected, f"{title}: the rows differ from those of COPY"
    return runs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-n", "--records", type=int, default=600_000, help="default: %(default)s")
    parser.add_argument("-r", "--rounds", type=int, default=3, help="default: %(default)s")
    options = parser.parse_args()
    medians = {
        title: {figure: median(run[figure] for run in runs) for figure in runs[0]}
        for title, runs in measure(options.records, options.rounds).items()
    }
    baseline = medians.pop(COPY)["per_second"]
    rows = [[COPY, f"{baseline:,.0f}", "1.00", "-", "-", "-"]]
    for title, run in medians.items():
        share = run["per_second"] / baseline
        verdict = f"{TARGET}: {'met' if share >= TARGET else '**missed**'}"
        rows.append(
            [
                title,
                f"{run['per_second']:,.0f}",
                f"{share:.2f}",
                verdict if SINKS[title][1] == "insert" else "-",
                f"{run['per_cpu_second']:,.0f}",
                f"{run['memory']:,.0f} MB",
            ]
        )
    head = ["Kafka to PostgreSQL", "Rows per second", "Of COPY", "Target"]
    print(f"Medians of {options.rounds} rounds of {options.records:,} rows.\n")
    print(markdown_table([*head, "Rows per CPU-second", "Memory"], rows))


if __name__ == "__main__":
    main()
