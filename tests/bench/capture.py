"""Change capture from PostgreSQL beside Debezium, on one database: a snapshot, then a backlog.

For example: make bench-cdc ARGS='-n 100000 -r 1'
"""

import argparse
import json
import time
from contextlib import closing
from statistics import median

from confluent_kafka import TopicPartition

from cdc import PLAIN_JSON, Database, debezium_path
from harness.postgres import Postgres
from meter import Topic, cpu_seconds, memory_mb
from report import markdown_table
from track import PATIENCE_S, open_track, watch

CONTESTANTS = ("Debezium", "Culvert")
# Each figure's title, and how many times better than Debezium's Culvert's should be.
FIGURES = {
    "per_cpu_second": ("rows per CPU-second", 5),
    "per_second": ("rows per second", None),
    "memory": ("peak memory in MB", 10),
}
TRANSACTION_ROWS = 100
SAMPLE_ROWS = 1000
TABLE = """CREATE TABLE orders (
    id bigint PRIMARY KEY, customer text, email text, status varchar(10), total numeric(12,2),
    currency char(3), paid boolean, created_at timestamptz, quantity int, address text)"""
FILL = """DO $$ BEGIN FOR low IN 1..{rows} BY {step} LOOP
    INSERT INTO orders SELECT n, 'Customer Number ' || n, 'customer.' || n || '@shop.example.com',
        (ARRAY['PLACED', 'PACKED', 'SHIPPED'])[1 + n % 3], n % 99991 / 100.0, 'EUR', n % 5 > 0,
        timestamptz '2024-01-01Z' + n * interval '37 ms', 1 + n % 9,
        n % 400 || ' Harbour View Road, Northern District, Exampleton'
    FROM generate_series(low, least(low + {step} - 1, {rows})) n;
    COMMIT;
END LOOP; END $$"""


def last_rows(output):
    """The keys and rows at the end of a topic."""
    count = min(SAMPLE_ROWS, output.count())
    with closing(output.broker.consumer()) as consumer:
        consumer.assign([TopicPartition(output.name, 0, output.count() - count)])
        messages = consumer.consume(count, PATIENCE_S)
    assert len(messages) == count, f"could not read {output.name}"
    return [(message.key(), json.loads(message.value())["after"]) for message in messages]


def phase(track, worker, config, lsn=None):
    """Debezium's CPU time counts from halfway, once it is warm; Culvert's from the start."""
    name, rows = config["name"], track.records
    output = Topic(track.broker, f"{name}.public.orders")
    worker.call("POST", "/connectors", {"name": name, "config": config, "initial_state": "STOPPED"})
    worker.wait_state(name, "STOPPED", tasks=0)
    if lsn:
        entry = {"partition": {"server": name}, "offset": {"lsn": lsn}}
        worker.call("PATCH", f"/connectors/{name}/offsets", {"offsets": [entry]})
    warm_up = rows // 2 if worker.java else 0
    counted_from, first, memory, memory_due = (0, cpu_seconds(worker)), None, 0, 0
    worker.call("PUT", f"/connectors/{name}/resume")
    for arrived in watch(worker, output, rows, 0.02):
        now = time.monotonic()
        if 0 < arrived < rows and (not first or first[0] < warm_up):
            first = (arrived, now)
            counted_from = (arrived, cpu_seconds(worker)) if warm_up else counted_from
        if now >= memory_due:
            memory, memory_due = max(memory, memory_mb(worker)), now + 0.25
    assert first and output.count() == rows, f"{output.count()} rows are too few, or too many"
    result = {
        "per_cpu_second": (rows - counted_from[0]) / (cpu_seconds(worker) - counted_from[1]),
        "per_second": (rows - first[0]) / (now - first[1]),
        "memory": max(memory, memory_mb(worker)),
        "rows": last_rows(output),
    }
    worker.remove(name)
    output.remove()
    return result


def run(track, db, contestant):
    """Both phases in one process. The stream comes from a copy of a slot that saw every insert."""
    worker = track.worker(contestant == "Debezium")
    if worker.java:
        worker.settings["plugin.path"] = debezium_path()
    snapshot, stream = db.config(PLAIN_JSON), db.config(PLAIN_JSON)
    copy = "SELECT lsn - '0/0' FROM pg_copy_logical_replication_slot('backlog', %s)"
    [(lsn,)] = db.sql(copy, [stream["name"]])
    with closing(worker.start()):
        return {
            "Snapshot": phase(track, worker, snapshot),
            "Streaming": phase(track, worker, stream, int(lsn)),
        }


def measure(rows, rounds):
    runs = {contestant: [] for contestant in CONTESTANTS}
    with open_track(rows) as track:
        db = Database(track.enter_context(closing(Postgres())).start())
        db.sql(f"{TABLE}; CREATE PUBLICATION dbz_publication FOR ALL TABLES")
        db.sql("SELECT pg_create_logical_replication_slot('backlog', 'pgoutput')")
        db.sql(FILL.format(rows=rows, step=TRANSACTION_ROWS))
        for number in range(rounds):
            for contestant in sorted(runs, reverse=number % 2):
                runs[contestant].append(run(track, db, contestant))
    endings = [each["rows"] for done in runs.values() for both in done for each in both.values()]
    assert all(ending == endings[0] for ending in endings), "the rows differ"
    return runs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-n", "--records", type=int, default=400_000, help="default: %(default)s")
    parser.add_argument("-r", "--rounds", type=int, default=3, help="default: %(default)s")
    options = parser.parse_args()
    runs, rows = measure(options.records, options.rounds), []
    for stage in ("Snapshot", "Streaming"):
        for figure, (title, target) in FIGURES.items():
            theirs, ours = (median(run[stage][figure] for run in runs[c]) for c in CONTESTANTS)
            ratio = theirs / ours if figure == "memory" else ours / theirs
            verdict = target and f"{target}×: {'met' if ratio >= target else '**missed**'}"
            cells = [f"{theirs:,.0f}", f"{ours:,.0f}", f"{ratio:.1f}×", verdict or "-"]
            rows.append([f"{stage}, {title}", *cells])
    print(
        f"Medians of {options.rounds} rounds of {options.records:,} rows of ten columns, as JSON"
        f" without schemas. A transaction has {TRANSACTION_ROWS} inserts.\n"
    )
    print(markdown_table(["PostgreSQL to Kafka", *CONTESTANTS, "Better by", "Target"], rows))


if __name__ == "__main__":
    main()
