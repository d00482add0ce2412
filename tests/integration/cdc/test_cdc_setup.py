"""Settings, logins, the manual's steps, whole pipelines, and where events are not Debezium's."""

import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from cdc import PLAIN_JSON, Capture, Database, events, transform, wait_snapshot
from harness import JSON_CONVERTER, ROOT, unique, wait_equal, wait_until
from harness.postgres import Postgres
from jdbc import SINK, validation_errors
from registry.avro import AVRO

pytest_plugins = ["registry"]


def test_the_manual_and_the_sample_lead_to_changes(postgres, broker, new_worker):
    page = (ROOT / "docs/connectors/postgres-cdc.md").read_text()
    set_up, change = re.findall(r"```sql\n(.*?)```", page, re.S)[:2]
    postgres.sql("CREATE DATABASE shop")
    postgres.sql(set_up, database="shop")
    prefix, worker = unique("shop"), new_worker(PLAIN_JSON)
    topic = broker.create_topic(f"{prefix}.public.orders")
    sample = (ROOT / "config/postgres-cdc.properties").read_text()
    sample = sample.replace("5432", str(postgres.port)).replace("prefix=shop", f"prefix={prefix}")
    wait_snapshot(worker.start(worker.write("cdc.properties", sample)), "postgres-cdc")
    postgres.sql(change, database="shop")
    assert [(e["op"], e["after"]) for e in events(broker.consume(topic, 2))] == [
        ("r", {"id": 1, "item": "tea"}),
        ("u", {"id": 1, "item": "coffee"}),
    ]
    assert "WARN" not in worker.log


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("plugin.name", "decoderbufs", "Use pgoutput"),
        ("converters", "isbn", "Java classes"),
        ("post.processors", "reselect", "REPLICA IDENTITY FULL"),
        ("column.propagate.source.type", ".*", "do not name SQL types"),
        ("datatype.propagate.source.type", ".*", "do not name SQL types"),
        ("include.schema.comments", "true", "no comments"),
        ("signal.enabled.channels", "source,kafka", "signal.data.collection"),
        ("topic.naming.strategy", "com.example.Mine", "ByLogicalTableRouter"),
        ("replica.identity.autoset.values", ".*:FULL", "ALTER TABLE"),
        ("snapshot.mode", "custom", "when_needed"),
        ("slot.name", 'a" b', "lower-case letters"),
        ("topic.prefix", "a b", "only letters"),
        ("table.include.list", "a,(", "closing parenthesis"),
        ("message.key.columns", "public.t", "colon"),
        ("unavailable.value.placeholder", "hex:f", "pairs of digits"),
        ("snapshot.select.statement.overrides", "public.t", "overrides.public.t is not set"),
    ],
)
def test_settings_are_refused_by_name(worker, idle, key, value, words):
    errors = validation_errors(worker, idle.config({key: value}))
    assert list(errors) == [key] and words in errors[key]


@pytest.fixture(scope="module")
def idle(postgres):
    return Database(postgres)


def test_a_refused_login_shows_in_validation(worker, idle):
    config = idle.config({"database.user": "stranger", "database.password": "hunter2"})
    [message] = validation_errors(worker, config).values()
    assert "password authentication failed" in message and "hunter2" not in message


@pytest.fixture(scope="module")
def second():
    """Another server, which has no logical decoding."""
    with closing(Postgres({"wal_level": "replica"})) as server:
        yield Database(server.start())


def test_a_server_without_logical_decoding_is_explained(worker, run, second):
    assert "Set wal_level=logical" in worker.wait_failed(run(second.config()))


def test_tls_checks_both_sides(broker, new_worker, tmp_path):
    for name in ("app", "stranger"):
        command = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
            f" -subj /CN={name} -addext subjectAltName=IP:127.0.0.1"
            f" -keyout {name}.key -out {name}.pem"
        )
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    files = {"ssl_cert_file": "app.pem", "ssl_key_file": "app.key", "ssl_ca_file": "app.pem"}
    with closing(Postgres({"ssl": "on"} | files)) as server:
        for name in set(files.values()):
            shutil.chown(shutil.copy(tmp_path / name, server.data), server.data.owner())
        rules = server.data / "pg_hba.conf"
        rules.write_text(
            "hostssl all reader all trust clientcert=verify-ca\nhost all app all trust\n"
        )
        db = Database(server.start())
        db.sql("CREATE ROLE reader SUPERUSER LOGIN")
        tls = {
            "database.user": "reader",
            "database.sslmode": "verify-full",
            "database.sslrootcert": str(tmp_path / "app.pem"),
            "database.sslcert": str(tmp_path / "app.pem"),
            "database.sslkey": str(tmp_path / "app.key"),
        }
        capture = Capture(db, broker, tls, rows=1)
        worker = new_worker({"file.allowed.paths": tmp_path}).start()
        wait_snapshot(worker, worker.create(capture.config))
        capture.insert(2, 3000)
        assert capture.changes(3000) == ["r1", *(f"c{n}" for n in range(2, 3001))]
        for wrong, words in [
            ({"database.sslrootcert": str(tmp_path / "stranger.pem")}, "verify failed"),
            ({"database.hostname": "localhost"}, "does not match host name"),
            ({"database.sslcert": None, "database.sslkey": None}, "client certificate"),
            ({"database.sslmode": "disable"}, "no encryption"),
            ({"database.sslrootcert": str(rules)}, "file.allowed.paths"),
        ]:
            assert words in str(validation_errors(worker, db.config(tls | wrong)))


def test_through_avro_and_the_jdbc_sink_tables_are_equal(db, broker, registry, run, second):
    table = """CREATE TABLE goods (
        id int PRIMARY KEY, name text DEFAULT 'none', price numeric(12,2), weight float8,
        sold bool NOT NULL, day date, at timestamp(3), code uuid, notes jsonb, photo bytea,
        tags text[])"""
    fill = """INSERT INTO goods SELECT n, nullif('é ' || n, 'é 7'), n / -7.0, n / 3.0, n % 2 = 0,
        date '1969-12-01' + n, timestamp '2024-02-29' + n * interval '1.001 s', md5(n::text)::uuid,
        jsonb_build_object('n', n), decode(md5(n::text), 'hex'), ARRAY['a,b', NULL]
        FROM generate_series({}, {}) n"""
    db.sql(f"{table}; {fill.format(1, 200)}")
    second.sql(table)
    avro = {
        f"{part}.converter{option}": value
        for part in ("key", "value")
        for option, value in (("", AVRO), (".schema.registry.url", registry.url))
    }
    unwrap = transform("ExtractNewRecordState", {})
    source = db.config(avro | unwrap | {"time.precision.mode": "connect"})
    topic = broker.create_topic(f"{source['name']}.public.goods", partitions=3)
    run(source)
    sink = {
        "connector.class": SINK,
        "topics": topic,
        "connection.url": second.server.jdbc_url(second.name),
        "connection.user": second.server.user,
        "table.name.format": "goods",
        "insert.mode": "upsert",
        "pk.mode": "record_key",
        "delete.enabled": True,
        "auto.evolve": True,
    }
    run(avro | sink)
    everything = "SELECT * FROM goods ORDER BY id"
    wait_equal(lambda: second.sql(everything), db.sql(everything))
    db.sql(
        f"""{fill.format(201, 300)}; UPDATE goods SET name = NULL WHERE id % 5 = 0;
        DELETE FROM goods WHERE id % 7 = 1; UPDATE goods SET id = -id WHERE id % 11 = 0;
        ALTER TABLE goods ADD stock bigint; UPDATE goods SET stock = id WHERE id % 3 = 0"""
    )
    wait_equal(lambda: second.sql(everything), db.sql(everything))


def test_a_partitioned_table_is_read_once_to_the_streams_topics(db, broker, worker, start):
    db.sql(
        """CREATE TABLE whole (id int PRIMARY KEY) PARTITION BY RANGE (id);
        CREATE TABLE part PARTITION OF whole DEFAULT; INSERT INTO whole VALUES (1)"""
    )
    name = start().name
    db.sql("INSERT INTO whole VALUES (2)")
    assert [e["op"] for e in events(broker.consume(f"{name}.public.part", 2))] == ["r", "c"]
    assert broker.partitions(f"{name}.public.whole") == []


@pytest.mark.parametrize(("skipped", "expected"), [("c", "d1 u2"), ("d", "c2 u2"), ("u", "d1 c2")])
def test_a_change_of_key_is_skipped_as_a_delete_and_an_insert(db, worker, start, skipped, expected):
    db.sql("CREATE PUBLICATION dbz_publication FOR ALL TABLES")
    capture = start({"skipped.operations": skipped}, rows=1)
    db.sql("ALTER TABLE t REPLICA IDENTITY FULL; UPDATE t SET id = 2; UPDATE t SET n = 1")
    capture.catch_up(worker)
    assert capture.changes() == ["r1", *expected.split()]


def test_what_a_schema_cannot_hold_is_named_once(db, broker, worker, start):
    fill = "INSERT INTO odd VALUES ({}, '{{{{1}}}}', '{{ok,NULL}}', 'NaN', 'me', NULL)"
    db.sql(
        """CREATE TYPE mood AS ENUM ('ok');
        CREATE TABLE odd (id int PRIMARY KEY, grid int[], moods mood[], nan numeric, who name,
            blank int DEFAULT 5, twice int GENERATED ALWAYS AS (2 * id) STORED);"""
        + fill.format(1)
    )
    name = start({"event.converting.failure.handling.mode": "warn"}).name
    db.sql(f"{fill.format(2)}; {fill.format(3)}")
    rest = {"grid": None, "moods": None, "nan": None, "who": "me", "blank": None}
    assert [e["after"] for e in events(broker.consume(f"{name}.public.odd", 3))] == [
        {"id": 1, **rest, "twice": 2},
        {"id": 2, **rest},
        {"id": 3, **rest},
    ]
    for words in ("odd.grid does not", "odd.moods does not", "odd.nan does not", "twice of public"):
        assert worker.log.count(words) == 1


def test_such_a_value_fails_the_task_by_default(db, worker, start):
    capture = start({"errors.tolerance": "all"})
    db.sql("ALTER TABLE t ADD x numeric; INSERT INTO t VALUES (1, 1, 'NaN')")
    trace = worker.wait_failed(capture.name)
    assert "public.t.x" in trace and "decimal.handling.mode" in trace
    assert "event.converting.failure.handling.mode=warn" in trace


def test_a_change_that_comes_before_its_commit_shows_has_its_new_schema(broker, worker):
    """A commit that waits for a standby is streamed, but is not yet in the catalog."""
    absent_standby = {"synchronous_standby_names": "absent", "synchronous_commit": "local"}
    with ThreadPoolExecutor(1) as pool, closing(Postgres(absent_standby)) as server:
        db = Database(server.start())
        capture = Capture(db, broker, {"value.converter.schemas.enable": True})
        wait_snapshot(worker, worker.create(capture.config))
        pool.submit(
            db.sql,
            """SET synchronous_commit = on; ALTER TABLE t ADD x int NOT NULL;
            INSERT INTO t VALUES (1, 0, 5)""",
        )
        release = """SELECT pg_cancel_backend(pid) FROM pg_stat_activity
            WHERE wait_event = 'SyncRep' AND EXISTS (SELECT FROM pg_stat_activity
                WHERE starts_with(query, 'SELECT pg_current_snapshot()'))"""
        wait_until(lambda: db.sql(release), "the connector to wait for the commit")
        [event] = capture.events(1)
        worker.remove(capture.name)
    added = event["schema"]["fields"][1]["fields"][2]
    assert (added["field"], added["optional"]) == ("x", False)


def test_a_backlog_outlives_the_columns_and_tables_that_it_has(db, broker, worker, start):
    capture = start({"value.converter": JSON_CONVERTER, "value.converter.schemas.enable": True})
    capture.stop(worker)
    db.sql(
        """INSERT INTO t VALUES (1, NULL); UPDATE t SET n = 5; ALTER TABLE t ALTER n SET NOT NULL;
        ALTER TABLE t RENAME id TO key; INSERT INTO t VALUES (2, 6)"""
    )
    db.sql("DROP TABLE t")
    capture.resume(worker)
    records = broker.consume(capture.topic, 3)
    assert [(json.loads(r.key), json.loads(r.value)["payload"]["after"]) for r in records] == [
        ({"id": 1}, {"id": 1, "n": None}),
        ({"id": 1}, {"id": 1, "n": 5}),
        ({"key": 2}, {"key": 2, "n": 6}),
    ]


@pytest.mark.parametrize(
    ("settings", "after_delete"),
    [
        ({"drop.tombstones": False}, [None]),
        ({"delete.handling.mode": "none"}, [None]),
        ({"delete.handling.mode": "drop"}, []),
        ({"delete.handling.mode": "rewrite"}, [{"id": 1, "n": None, "__deleted": "true"}]),
    ],
)
def test_unwrapping_takes_debezium_2s_settings(db, broker, start, settings, after_delete):
    capture = start(transform("ExtractNewRecordState", settings), rows=1)
    db.sql("DELETE FROM t; INSERT INTO t VALUES (2)")
    values = [v and json.loads(v) for v in broker.values(capture.topic, 2 + len(after_delete))]
    assert values[1:-1] == after_delete and values[-1]["id"] == 2


def test_an_outbox_without_its_columns_is_explained(db, broker, worker, run):
    capture = Capture(db, broker, transform("outbox.EventRouter", {}), rows=1)
    trace = worker.wait_failed(run(capture.config))
    assert "aggregateid" in trace and "transforms.t.table.field.event.key" in trace
