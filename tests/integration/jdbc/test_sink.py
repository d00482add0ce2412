"""JdbcSinkConnector, against a real PostgreSQL and real SQLite files."""

import datetime as dt
import json
import signal
from decimal import Decimal
from urllib.parse import quote

import pytest

from harness import STRING_CONVERTER, Record, unique, wait_equal, wait_until
from jdbc import (
    SINK,
    WORKER,
    PostgresSchema,
    decimal_bytes,
    envelope,
    quoted,
    rows,
    schema,
    struct,
    validation_errors,
)

ROW = struct(id="int32", n="int32?")
UPSERT = {"insert.mode": "upsert", "pk.mode": "record_value", "pk.fields": "id"}
BY_KEY = UPSERT | {"pk.mode": "record_key", "delete.enabled": "true"}
CREATE = {"auto.create": "true"}
AWKWARD = "a\tb\nc\rd\\e \\N \\. 'f' \"g\" {h,} $1 ?1 é☕'); DROP TABLE t; --"
COPIES = 20  # Enough for COPY.


def config(db, topic, settings=None):
    common = {"name": unique("sink"), "connector.class": SINK, "topics": topic}
    common |= {"table.name.format": "t", "retry.backoff.ms": "50"}
    return common | db.settings | (settings or {})


class Sink:
    """A connector that reads a topic of its own, and is removed when the test ends."""

    def __init__(self, worker, broker):
        self.worker, self.broker, self.name = worker, broker, None
        self.topic, self.queue, self.sent = unique("topic"), unique("queue"), 0

    def start(self, db, records, settings=None, tolerant=False):
        self.broker.create_topic(self.topic)
        self.send(records)
        queue = {
            "errors.tolerance": "all",
            "errors.deadletterqueue.topic.name": self.queue,
            "errors.deadletterqueue.topic.replication.factor": "1",
            "errors.deadletterqueue.context.headers.enable": "true",
        }
        settings = (queue if tolerant else {}) | (settings or {})
        self.name = self.worker.create(config(db, self.topic, settings))
        return self

    def send(self, records):
        self.broker.produce(self.topic, records)
        self.sent += len(records)
        return self

    def committed(self):
        return sum(self.broker.committed(f"connect-{self.name}").values())

    def settle(self):
        def done():
            failed = [t for t in self.worker.status(self.name)["tasks"] if t["state"] == "FAILED"]
            assert not failed, failed[0]["trace"]
            return self.committed() == self.sent

        wait_until(lambda: self.worker.status(self.name) and done(), "the last offset")
        return self

    def refusals(self):
        """Why each record in the dead letter queue is there, by its offset."""
        headers = [dict(record.headers) for record in self.broker.consume(self.queue)]
        return {
            int(h["__connect.errors.offset"]): h["__connect.errors.exception.message"].decode()
            for h in headers
        }

    def trace(self):
        return self.worker.wait_failed(self.name)


@pytest.fixture
def sink(worker, broker):
    made = Sink(worker, broker)
    yield made
    if made.name:
        worker.remove(made.name)


def row(number, n=0):
    return envelope(ROW, {"id": number, "n": n})


def keyed(number, n):
    return Record(None if n is None else row(number, n), envelope("int32", number))


def array(kind):
    return schema("array?", items=schema(kind) if type(kind) is str else kind)


MONEY = schema("Decimal?", parameters={"scale": "2"})
# A field, its value, and then its column's type and value in PostgreSQL and in SQLite.
TYPES = [
    ("int8", -128, "smallint", -128, "INTEGER", -128),
    ("int16?", 32767, "smallint", 32767, "INTEGER", 32767),
    ("int32?", -(2**31), "integer", -(2**31), "INTEGER", -(2**31)),
    ("int64?", 2**63 - 1, "bigint", 2**63 - 1, "INTEGER", 2**63 - 1),
    ("boolean?", True, "boolean", True, "INTEGER", 1),
    ("float?", 1.5, "real", 1.5, "REAL", 1.5),
    ("double?", 1e-300, "double precision", 1e-300, "REAL", 1e-300),
    ("string?", AWKWARD, "text", AWKWARD, "TEXT", AWKWARD),
    ("string?", "", "text", "", "TEXT", ""),
    ("string?", None, "text", None, "TEXT", None),
    ("bytes?", "AFwK/w==", "bytea", b"\0\\\n\xff", "BLOB", b"\0\\\n\xff"),
    ("bytes?", "", "bytea", b"", "BLOB", b""),
    (MONEY, decimal_bytes("-12.34", 2), "numeric", Decimal("-12.34"), "NUMERIC", -12.34),
    (MONEY, decimal_bytes(2**62, 2), "numeric", 2**62, "NUMERIC", 2**62),
    ("Date?", -719162, "date", dt.date(1, 1, 1), "NUMERIC", -719162 * 86_400_000),
    ("Time?", 3723004, "time without time zone", dt.time(1, 2, 3, 4000), "NUMERIC", 3723004),
    (
        *("Timestamp?", -1),
        *("timestamp without time zone", dt.datetime(1969, 12, 31, 23, 59, 59, 999000)),
        *("NUMERIC", -1),
    ),
]
ARRAYS = [
    (array("string?"), [AWKWARD, None, "NULL", ""], "text[]", [AWKWARD, None, "NULL", ""]),
    (array("bytes"), ["AFw="], "bytea[]", [b"\0\\"]),
    (array("Date"), [1], "date[]", [dt.date(1970, 1, 2)]),
    (array(array("int32")), [[1, 2], [3, 4]], "integer[]", [[1, 2], [3, 4]]),
    (array("double"), [], "double precision[]", []),
]


@pytest.mark.parametrize(("kind", "mode"), [("pg", "insert"), ("pg", "upsert"), ("lite", "insert")])
def test_every_type_gets_its_column_and_keeps_its_value(request, sink, kind, mode):
    db = request.getfixturevalue(kind)
    cases = [case[:4] for case in TYPES] + ARRAYS
    cases = cases if kind == "pg" else [case[:2] + case[4:] for case in TYPES]
    fields = struct(**{f"c{i}": case[0] for i, case in enumerate(cases)})
    record = envelope(fields, {f"c{i}": case[1] for i, case in enumerate(cases)})
    sink.start(db, [record] * COPIES, CREATE | {"insert.mode": mode, "pk.mode": "kafka"}).settle()

    names, types, required = zip(*db.columns("t"), strict=True)
    assert names[:4] == ("__connect_topic", "__connect_partition", "__connect_offset", "c0")
    assert list(types[3:]) == [case[2] for case in cases]
    assert required == (True,) * 4 + (False,) * (len(cases) - 1)
    want = [(sink.topic, 0, offset, *(case[3] for case in cases)) for offset in range(COPIES)]
    assert db.sql("SELECT * FROM t ORDER BY 3") == want


def test_names_and_defaults_stay_data(sink, db):
    table, name, long = AWKWARD.replace("\\", "/"), AWKWARD[:50], "é" * 40
    defaults = {
        name: schema("string?", default=AWKWARD),
        long: schema("bytes?", default="JyI="),
        "at": schema("Date?", default=1),
    }
    first = envelope(struct(id="int32", **defaults), {"id": 1} | dict.fromkeys(defaults))
    settings = CREATE | UPSERT | {"table.name.format": quoted(table)}
    sink.start(db, [first, envelope(struct(id="int32"), {"id": 2})], settings).settle()
    day = dt.date(1970, 1, 2) if type(db) is PostgresSchema else 86_400_000
    assert rows(db, table) == [(1, None, None, None), (2, AWKWARD, b"'\"", day)]
    assert db.columns(table)[1][0] == name


def test_values_are_cast_as_in_java_and_take_the_zone(sink, pg):
    pg.sql(
        "CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE t (id uuid PRIMARY KEY, doc jsonb,"
        " mood mood, whole int, local timestamp, zoned timestamptz, clock time, day date,"
        " fine timestamp, userid text, filled text, other int DEFAULT 9)"
    )
    fields = {
        "id": ("string", "00000000-0000-0000-0000-000000000001"),
        "doc": ("string", '{"a": 1}'),
        "mood": ("string", "ok"),
        "whole": ("double", 7.0),
        "local": ("Timestamp", 1_720_000_000_000),
        "zoned": ("Timestamp", 1_720_000_000_000),
        "clock": ("Time", 0),
        "day": ("Date", 19_000),
        "fine": ("string", "253402300799999999000"),
        "userId": ("int64", 5),
        "filled": (schema("string?", default="basic"), None),
        "ignored": (struct(a="int8"), {"a": 1}),
    }
    record = envelope(
        struct(**{name: kind for name, (kind, _) in fields.items()}),
        {name: value for name, (_, value) in fields.items()},
    )
    settings = {
        "db.timezone": "America/New_York",
        "timestamp.fields.list": "fine",
        "timestamp.precision.mode": "nanoseconds",
        "replace.null.with.default": "true",
        "fields.whitelist": ",".join(list(fields)[1:-1]),
    }
    sink.start(pg, [record], UPSERT | settings).settle()
    assert pg.sql("SELECT t::text FROM t")[0][0] == (
        '(00000000-0000-0000-0000-000000000001,"{""a"": 1}",ok,7,"2024-07-03 05:46:40",'
        '"2024-07-03 09:46:40+00",19:00:00,2022-01-08,"9999-12-31 18:59:59.999999",5,basic,9)'
    )


def test_a_number_is_never_read_as_a_date(sink, pg):
    pg.sql("CREATE TABLE t (id int, n date)")
    trace = sink.start(pg, [row(1, 200101)] * COPIES, tolerant=True).trace()
    assert 'column "n" is of type date but expression is of type integer' in trace
    assert rows(pg) == [] and sink.committed() == 0


def test_writes_and_deletes_keep_their_order(sink, db):
    changes = [(9, None), (1, 1), (1, 2), (2, 1), (2, None), (3, 1), (3, None), (3, 3), (7, 7)]
    renamed = {
        "transforms": "rename",
        "transforms.rename.type": "org.apache.kafka.connect.transforms.ReplaceField$Value",
        "transforms.rename.renames": "n:total",
    }
    sink.start(db, [keyed(*change) for change in changes], CREATE | BY_KEY | renamed).settle()
    assert rows(db, columns="id, total") == [(1, 2), (3, 3), (7, 7)]
    sink.send([keyed(7, None)]).settle()
    assert rows(db) == [(1, 2), (3, 3)]


def test_update_touches_only_rows_that_exist(sink, db):
    db.sql("CREATE TABLE t (a int, b text, n int, kept int); INSERT INTO t VALUES (1, 'x', 0, 5)")
    key, value = struct(a="int32", b="string"), envelope(struct(n="int32"), {"n": 8})
    records = [Record(value, envelope(key, {"a": 1, "b": b})) for b in "xy"]
    settings = {"insert.mode": "update", "pk.mode": "record_key"}
    sink.start(db, records, settings).settle()
    assert rows(db) == [(1, "x", 8, 5)]


def test_a_string_is_one_column_and_unquoted_names_fold(sink, pg):
    settings = {
        "key.converter": STRING_CONVERTER,
        "value.converter": STRING_CONVERTER,
        "pk.fields": "Select",
        "table.name.format": "Order",
        "quote.sql.identifiers": "never",
    }
    sink.start(pg, [Record("text", "k")], CREATE | BY_KEY | settings).settle()
    assert pg.columns("order") == [("record_value", "text", False), ("select", "text", True)]
    assert rows(pg, "order") == [("text", "k")]


def test_evolving_adds_only_what_old_rows_can_do_without(sink, db):
    more = struct(id="int32", note="string?", tier=schema("string", default="basic"))
    strict = envelope(struct(id="int32", must="int32"), {"id": 3, "must": 3})
    records = [row(1), envelope(more, {"id": 2, "note": "x", "tier": "gold"}), strict, row(4)]
    sink.start(db, records, CREATE | {"auto.evolve": "true"}, tolerant=True).settle()
    assert rows(db) == [(1, 0, None, "basic"), (2, None, "x", "gold"), (4, 0, None, "basic")]
    ((offset, why),) = sink.refusals().items()
    assert offset == 2 and 'no column "must"' in why and "optional or have a default" in why

    db.sql("ALTER TABLE t ADD must int")
    assert rows(db, columns="id, must")[2:] == [(4, None)]
    sink.send([strict]).settle()
    assert rows(db, columns="id, must")[2:] == [(3, 3), (4, None)]
    db.sql("DROP TABLE t")
    sink.send([row(5)]).settle()
    assert rows(db) == [(5, 0)]


def test_only_the_bad_row_is_queued_with_its_bytes(sink, db, broker):
    db.sql("CREATE TABLE t (id int, n int CHECK (n > 0))")
    records = [row(0, 1), row(1, -1), row(2, 2)]
    sink.start(db, records, tolerant=True).settle()
    assert rows(db) == [(0, 1), (2, 2)]
    assert broker.values(sink.queue) == [records[1].encode()] and list(sink.refusals()) == [1]

    bad = {3, 4, 50, 51, 52, 199, 302}
    sink.send([row(i, -1 if i in bad else 1) for i in range(3, 303)]).settle()
    assert [id for id, _ in rows(db)] == sorted(set(range(303)) - bad - {1})
    assert list(sink.refusals()) == [1, *sorted(bad)]


def test_each_kind_of_bad_record_says_what_is_wrong_and_quotes_nothing(sink, pg, worker):
    pg.sql(
        "CREATE TABLE t (id int UNIQUE DEFERRABLE INITIALLY DEFERRED, n int, s text, u uuid);"
        "INSERT INTO t VALUES (-1)"
    )

    def one(name, kind, value):
        return envelope(struct(id="int32", **{name: kind}), {"id": -2, name: value})

    cases = [
        (row(-1), "violates unique constraint"),
        (one("u", "string", "top secret"), 'column "u": invalid input syntax for type uuid'),
        (one("s", "string", "top\0secret"), 'field "s" has a NUL character'),
        (one("n", "int64", 2**40), "(SQLSTATE 22003)"),
        (one("extra", "string?", "top secret"), 'no column "extra", and auto.evolve is false'),
        (one("s", struct(a="int8"), {"a": 1}), 'field "s" is of type struct'),
        (one("a\0b", "int8", 1), "a field's name has a NUL"),
        (envelope("int32", 1), "not a struct or a string"),
        (None, "delete.enabled is false"),
    ]
    good = [envelope(struct(id="int32", s="string"), {"id": i, "s": ""}) for i in range(2 * COPIES)]
    records = [*good[:COPIES], cases[2][0], *good[COPIES:], *(record for record, _ in cases)]
    refusals = sink.start(pg, records, tolerant=True).settle().refusals()
    assert [id for (id,) in rows(pg, columns="id")] == list(range(-1, 2 * COPIES))
    for why, (_, words) in zip(refusals.values(), [cases[2], *cases], strict=True):
        assert words in why
    assert "secret" not in str(refusals) + worker.log


def test_sqlite_refuses_what_it_would_change(sink, lite):
    lite.sql("CREATE TABLE t (id INTEGER PRIMARY KEY, rounded NUMERIC, exact TEXT)")
    long = "12345678901234567.89"

    def one(number, name):
        return envelope(
            struct(id="int32?", **{name: MONEY}), {"id": number, name: decimal_bytes(long, 2)}
        )

    records = [one(1, "rounded"), one(2, "exact"), one(None, "exact")]
    refusals = sink.start(lite, records, UPSERT, tolerant=True).settle().refusals()
    assert rows(lite) == [(2, None, long)]
    assert "more digits than SQLite keeps" in refusals[0] and "is null" in refusals[2]


@pytest.mark.parametrize(
    ("settings", "most"),
    [({"batch.size": "700"}, 700), ({"consumer.override.max.poll.records": "50"}, 50)],
)
def test_a_transaction_has_up_to_batch_size_rows(sink, pg, settings, most):
    sink.start(pg, [row(i) for i in range(2000)], CREATE | settings).settle()
    sizes = pg.sql("SELECT count(*) FROM t GROUP BY xmin::text")
    assert max(sizes) == (most,) and len(rows(pg)) == 2000


def test_without_tolerance_the_task_stops_at_the_bad_row(sink, pg):
    pg.sql("CREATE TABLE t (id int, n int CHECK (n > 0))")
    trace = sink.start(pg, [row(i, -1 if i == 30 else 1) for i in range(60)]).trace()
    assert "offset 30" in trace and "t_n_check" in trace
    assert rows(pg) == [(i, 1) for i in range(30)] and sink.committed() == 30


def test_schemaless_json_is_told_where_to_get_a_schema(sink, lite, worker):
    plain = {
        "value.converter": WORKER["value.converter"],
        "value.converter.schemas.enable": "false",
    }
    trace = sink.start(lite, ['{"id":1}'], CREATE | plain).trace()
    assert "value.converter.schema.content" in trace and "ApplySchema" in trace
    cure = {
        "value.converter.schemas.enable": "true",
        "value.converter.schema.content": json.dumps(ROW),
    }
    worker.call("PATCH", f"/connectors/{sink.name}/config", cure)
    wait_equal(lambda: rows(lite), [(1, None)])


@pytest.mark.parametrize("dots", ["shop.", "server.shop."])
def test_dots_in_a_topic_name_the_cure(sink, db, worker, dots):
    sink.topic = dots + sink.topic
    sink.start(db, [row(1)], CREATE | {"table.name.format": "${topic}"}, tolerant=True)
    trace = sink.trace()
    assert 'table.name.format="${topic}"' in trace and "RegexRouter" in trace
    worker.call("PATCH", f"/connectors/{sink.name}/config", {"table.name.format": '"${topic}"'})
    wait_equal(lambda: rows(db, sink.topic), [(1, 0)])


def test_a_topic_never_leads_to_a_temporary_table(sink, db):
    sink.topic = ("pg_temp." if isinstance(db, PostgresSchema) else "Temp.") + sink.topic
    sink.start(db, [row(1)], CREATE | {"table.name.format": "${topic}"}, tolerant=True)
    assert "temporary table" in sink.trace() and sink.committed() == 0


def test_a_field_that_names_the_table_stays_data(sink, db):
    names = ['main"."t', "a\0b", "", AWKWARD[:30]]
    routed = {
        "table.name.format": '"${topic}"',
        "fields.whitelist": "id",
        "transforms": "route",
        "transforms.route.type": "io.confluent.connect.transforms.ExtractTopic$Value",
        "transforms.route.field": "to",
    }
    of = struct(id="int32", to="string")
    records = [envelope(of, {"id": n, "to": name}) for n, name in enumerate(names)]
    sink.start(db, records, CREATE | routed, tolerant=True).settle()
    assert (rows(db, names[0]), rows(db, names[3])) == ([(0,)], [(3,)])
    assert list(sink.refusals()) == [1, 2]


def test_a_generated_column_is_refused_in_large_batches_too(sink, pg):
    pg.sql("CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, n int)")
    assert '"id"' in sink.start(pg, [row(n) for n in range(COPIES)]).trace()
    assert rows(pg) == []


def test_rows_go_to_the_sqlite_file_that_is_there_now(sink, lite):
    sink.start(lite, [row(1)], CREATE | {"connection.journal_mode": "wal"}).settle()
    for path in lite.path.parent.glob("test.db*"):
        path.unlink()
    sink.send([row(2)]).settle()
    assert rows(lite) == [(2, 0)]


def test_a_missing_table_is_no_fault_of_the_records(sink, lite):
    assert "auto.create" in sink.start(lite, [row(1)], tolerant=True).trace()
    assert sink.committed() == 0 and sink.refusals() == {}


def test_views_and_rules_work_and_tables_keep_their_order(sink, pg):
    pg.sql(
        "CREATE TABLE parent (id int PRIMARY KEY, n int); CREATE VIEW t0 AS SELECT * FROM parent;"
        "CREATE TABLE child (id int REFERENCES parent, n int); CREATE TABLE t1 (id int, n int);"
        "CREATE RULE pass AS ON INSERT TO t1 DO INSTEAD INSERT INTO child VALUES (new.id, new.n);"
        "CREATE TABLE t2 (id int REFERENCES parent, n int)"
    )
    routed = {
        "table.name.format": "t${topic}",
        "transforms": "route",
        "transforms.route.type": "org.apache.kafka.connect.transforms.TimestampRouter",
        "transforms.route.topic.format": "${timestamp}",
        "transforms.route.timestamp.format": "s",
    }
    order = [(i, table) for table in (0, 2, 1) for i in range(COPIES)]
    order += [(i, table) for i in range(COPIES, 2 * COPIES) for table in (0, 1, 2)]
    records = [Record(row(i), timestamp=60_000 + 1000 * table) for i, table in order]
    sink.start(pg, records, routed).settle()
    want = [(i, 0) for i in range(2 * COPIES)]
    assert rows(pg, "parent") == rows(pg, "child") == rows(pg, "t2") == want


def test_tasks_can_race_to_create_a_wide_table(sink, pg, broker, worker):
    """Its batches have far more parameters than one statement may."""
    names = [f"c{i}" for i in range(700)]
    wide = json.dumps(struct(id="int32", **dict.fromkeys(names, "int8?")))
    broker.create_topic(sink.topic, 3)
    sink.send([Record(json.dumps({"id": i, "c699": 1}), partition=i % 3) for i in range(300)])
    settings = {
        "value.converter": WORKER["value.converter"],
        "value.converter.schema.content": wide,
    }
    sink.name = worker.create(
        config(pg, sink.topic, CREATE | UPSERT | settings | {"tasks.max": "3"})
    )
    sink.settle()
    assert rows(pg, columns="id, c699") == [(i, 1) for i in range(300)]


def test_a_read_only_database_is_an_outage(sink, postgres, worker):
    name = postgres.create_database()
    postgres.sql("CREATE TABLE t (id int, n int)", database=name)
    postgres.sql(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    settings = {"connection.url": postgres.jdbc_url(name), "max.retries": "2"}
    sink.start(PostgresSchema(postgres), [row(1), row(2), row(3)], settings, tolerant=True)
    wait_until(lambda: any(task["restarts"] for task in worker.progress(sink.name)), "a restart")
    assert "read-only transaction" in worker.progress(sink.name)[0]["last_error"]["message"]
    assert sink.committed() == 0 and sink.refusals() == {}

    postgres.sql(f"ALTER DATABASE {name} RESET default_transaction_read_only")
    assert sink.settle().refusals() == {}
    assert postgres.sql("SELECT id FROM t ORDER BY 1", database=name) == [(1,), (2,), (3,)]


def test_an_outage_in_the_middle_of_a_batch_repeats_nothing(sink, pg):
    pg.sql(
        "CREATE TABLE t (id int, n int CHECK (n >= 0)); CREATE SEQUENCE tries;"
        "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
        " IF nextval('tries') < 6 THEN RAISE disk_full; END IF; RETURN new; END $$;"
        "CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW WHEN (new.id = 25) EXECUTE FUNCTION f()"
    )
    records = [row(i, -1 if i == 3 else 0) for i in range(40)]
    assert list(sink.start(pg, records, {"batch.size": "10"}, True).settle().refusals()) == [3]
    assert rows(pg) == [(i, 0) for i in range(40) if i != 3]
    assert pg.sql("SELECT last_value FROM tries") == [(6,)]


def test_a_locked_sqlite_file_is_an_outage(sink, lite, worker):
    lite.sql("CREATE TABLE t (id int, n int)")
    with lite.connect() as holder:
        holder.execute("BEGIN IMMEDIATE")
        sink.start(lite, [row(1)], {"connection.busy_timeout": "10"}, tolerant=True)
        wait_until(lambda: "database is locked" in str(worker.progress(sink.name)), "the error")
    assert sink.settle().refusals() == {} and rows(lite) == [(1, 0)]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGQUIT], ids=["shutdown", "crash"])
def test_nothing_is_lost_when_the_server_restarts(sink, pg, postgres, how):
    """A lock holds the sink in the middle of the stream until the server goes."""
    pg.sql("CREATE TABLE t (id int PRIMARY KEY, n int)")
    holder = pg.connect(autocommit=False)
    holder.execute("INSERT INTO t VALUES (1250, 1)")
    sink.start(pg, [row(i) for i in range(2000)], {"batch.size": "100"}, tolerant=True)
    wait_until(lambda: pg.sql("SELECT 1 FROM pg_locks WHERE NOT granted"), "a blocked write")
    assert 0 < len(rows(pg)) <= 1250
    postgres.restart(how)
    holder.close()
    assert sink.settle().refusals() == {}
    assert rows(pg) == [(i, 0) for i in range(2000)]


def test_nothing_is_lost_to_kill_9(new_worker, broker, topic, pg):
    pg.sql("CREATE TABLE t (id int PRIMARY KEY, n int)")
    broker.produce(topic, [keyed(i % 1500, i) for i in range(3000)] + [keyed(0, None)])
    settings = {"batch.size": "100", "consumer.override.group.instance.id": "one"}
    connector = config(pg, topic, BY_KEY | settings)
    with pg.connect(autocommit=False) as holder:
        holder.execute("INSERT INTO t VALUES (1250, -1)")
        worker = new_worker(WORKER).start(connector)
        wait_until(lambda: pg.sql("SELECT 1 FROM pg_locks WHERE NOT granted"), "a blocked write")
        worker.crash()
        assert sum(broker.committed(f"connect-{connector['name']}").values()) <= len(rows(pg))
    worker.start(connector)
    wait_equal(lambda: rows(pg), [(i, i + 1500) for i in range(1, 1500)])


def test_a_login_is_checked_at_the_start_and_never_shown(sink, pg, postgres, worker):
    role, password = unique("r").replace("-", "_"), "top secret&'\\ é"
    postgres.sql(f"CREATE ROLE {role} LOGIN SUPERUSER PASSWORD $${password}$$")
    url = f"{pg.settings['connection.url']}&user={role}&password="
    trace = sink.start(pg, [], CREATE | {"connection.url": url + "top+secret"}).trace()
    assert "password authentication failed" in trace and "secret" not in trace + worker.log
    worker.call(
        "PATCH", f"/connectors/{sink.name}/config", {"connection.url": url + quote(password)}
    )
    sink.send([row(1)])
    wait_equal(lambda: rows(pg), [(1, 0)])


@pytest.mark.parametrize(
    ("settings", "key", "words"),
    [
        ({"connection.url": "jdbc:mysql://h/d?password=secret"}, "connection.url", "jdbc:mysql is"),
        ({"connection.url": "jdbc:sqlite:/culvert-none/x.db"}, "connection.url", "allowed.paths"),
        ({"connection.url": "jdbc:sqlite:file:%2Fculvert-none"}, "connection.url", "allowed.paths"),
        ({"connection.sslrootcert": "/culvert-none/ca"}, "connection.url", "allowed.paths"),
        ({"dialect.name": "MySqlDatabaseDialect"}, "dialect.name", "PostgreSqlDatabaseDialect"),
        ({"db.timezone": "Mars/Olympus"}, "db.timezone", "no time zone"),
        ({"delete.enabled": "true"}, "pk.mode", "record_key"),
        ({"insert.mode": "update"}, "pk.mode", "cannot be none"),
        ({"pk.mode": "kafka", "pk.fields": "a"}, "pk.fields", "three columns"),
        ({"jdbc.credentials.provider.class": "a.B"}, "jdbc.credentials.provider.class", "provider"),
    ],
)
def test_wrong_settings_are_refused_by_name(worker, postgres, settings, key, words):
    base = {"connector.class": SINK, "topics": "t", "connection.url": postgres.jdbc_url()}
    errors = validation_errors(worker, base | settings)
    assert list(errors) == [key] and words in errors[key] and "secret" not in errors[key]
