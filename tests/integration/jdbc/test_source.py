"""JdbcSourceConnector, against a real PostgreSQL and real SQLite files."""

import json
import shutil
import signal
import subprocess
from contextlib import closing
from itertools import groupby

import pytest

from harness import JSON_CONVERTER, ROOT, unique, wait_equal, wait_until
from harness.postgres import ACCOUNT, Postgres, program
from jdbc import (
    SOURCE,
    WORKER,
    PostgresSchema,
    SqliteFile,
    decimal_bytes,
    quoted,
    rows,
    schema,
    validation_errors,
)

BY_ID = {"mode": "incrementing", "incrementing.column.name": "id"}
BY_TIME = {"mode": "timestamp", "timestamp.column.name": "at"}
BY_BOTH = BY_ID | BY_TIME | {"mode": "timestamp+incrementing"}
ONE_PASS = {"mode": "bulk", "poll.interval.ms": "3600000"}
NOON = 1_709_294_400_000  # 2024-03-01 12:00 in UTC.


class Source:
    """A connector with topics of its own, which is removed when the test ends."""

    def __init__(self, worker, broker):
        self.worker, self.broker, self.name = worker, broker, None
        self.prefix = unique("rows") + "."

    def config(self, db, settings):
        common = {"name": unique("source"), "connector.class": SOURCE, "topic.prefix": self.prefix}
        common |= {"poll.interval.ms": "50", "schema.pattern": getattr(db, "name", "%")}
        return common | db.settings | settings

    def start(self, db, settings, offsets=None):
        config = self.config(db, settings)
        self.name = config["name"]
        state = "STOPPED" if offsets else "RUNNING"
        body = {"name": self.name, "config": config, "initial_state": state}
        self.worker.call("POST", "/connectors", body)
        if offsets:
            self.worker.wait_state(self.name, "STOPPED", 0)
            self.worker.call("PATCH", f"/connectors/{self.name}/offsets", {"offsets": offsets})
            self.worker.call("PUT", f"/connectors/{self.name}/resume")
        return self

    def envelopes(self, count=0, table="t"):
        return [json.loads(value) for value in self.broker.values(self.prefix + table, count)]

    def payloads(self, count=0, table="t"):
        return [each["payload"] for each in self.envelopes(count, table)]

    def ids(self, count=0, table="t"):
        return [payload["id"] for payload in self.payloads(count, table)]

    def wait_offset(self, want):
        wait_equal(lambda: [each["offset"] for each in self.worker.offsets(self.name)], [want])

    def waiting(self):
        return " ".join(task.get("waiting_for") or "" for task in self.worker.progress(self.name))

    def trace(self):
        return self.worker.wait_failed(self.name)


@pytest.fixture
def source(worker, broker):
    made = Source(worker, broker)
    yield made
    if made.name:
        worker.remove(made.name)


def decimal(precision, scale, kind="Decimal?"):
    return schema(
        kind, parameters={"scale": str(scale), "connect.decimal.precision": str(precision)}
    )


def array(of):
    return schema("array?", items=schema(of) if type(of) is str else of)


def check_types(source, db, cases, settings=None):
    """Each case is a column's type, a value in SQL, the field's schema and its value in JSON."""
    columns = ", ".join(f"c{i} {case[0]}" for i, case in enumerate(cases))
    values = ", ".join(case[1] for case in cases)
    db.sql(f"CREATE TABLE t ({columns}); INSERT INTO t VALUES ({values})")
    (got,) = source.start(db, ONE_PASS | (settings or {})).envelopes(1)
    assert got["schema"]["name"] == "t"
    for i, (kind, _, want, value) in enumerate(cases):
        want = (schema(want) if type(want) is str else want) | {"field": f"c{i}"}
        assert (kind, got["schema"]["fields"][i], got["payload"][f"c{i}"]) == (kind, want, value)


def test_postgres_types(source, pg, broker):
    pg.sql("CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN price AS numeric(4, 1) NOT NULL")
    cases = [
        ("smallint NOT NULL", "-1", "int16", -1),
        ("serial", "2", "int32", 2),
        ("bigint", str(-(2**63)), "int64?", -(2**63)),
        ("boolean", "false", "boolean?", False),
        ("bit", "'1'", "boolean?", True),
        ("real", "1.1", "float?", 1.1),
        ("float8", "0.1::float8 + 0.2", "double?", 0.1 + 0.2),
        ("money", "-1234.5", "double?", -1234.5),
        ("DECIMAL(6,2)", "12.34", decimal(6, 2), "BNI="),
        ("numeric", "1.555", decimal(0, 127), decimal_bytes("1.555", 127)),
        ("numeric(2, -3)", "5000", decimal(2, -3), "BQ=="),
        ("price", "1.5", decimal(4, 1, "Decimal"), "Dw=="),
        ("text", "E'é\\t\\\\'", "string?", "é\t\\"),
        ("varchar", "''", "string?", ""),
        ("char(3)", "NULL", "string?", None),
        ("bytea", "'\\x00ff'", "bytes?", "AP8="),
        ("date", "'0001-01-01'", "Date?", -719162),
        ("time", "'01:02:03.004999'", "Time?", 3723004),
        ("timetz", "'00:30+01'", "Time?", 84_600_000),
        ("timestamp", "'1969-12-31 23:59:59.9995'", "Timestamp?", -1),
        ("timestamptz", "'2024-03-01 13:00+01'", "Timestamp?", NOON),
        ("timestamptz", "'infinity'", "Timestamp?", 9223372036825200000),
        ("uuid", f"'{'0' * 32}'", "string?", "00000000-0000-0000-0000-000000000000"),
        ("jsonb", "'{\"a\":1}'", "string?", '{"a": 1}'),
        ("mood", "'ok'", "string?", "ok"),
        ("interval", "'1 day 2 hours'", "string?", "1 day 02:00:00"),
        ("int4range", "'[1,3]'", "string?", "[1,4)"),
        ("inet", "'::1'", "string?", "::1"),
        ("varbit", "'101'", "string?", "101"),
        ("int[]", "'{1,NULL}'", array("int32?"), [1, None]),
        ("text[]", "ARRAY['a,\"b', 'NULL', '']", array("string?"), ['a,"b', "NULL", ""]),
        ("mood[]", "'{}'", array("string?"), []),
        ("bytea[]", "ARRAY['\\x01'::bytea]", array("bytes?"), ["AQ=="]),
        ("numeric(6,2)[]", "'{12.34}'", array(decimal(6, 2)), ["BNI="]),
        ("timestamp[]", "'{2024-03-01 12:00}'", array("Timestamp?"), [NOON]),
        ("box[]", "'{(1,1),(0,0);NULL}'", array("string?"), ["(1,1),(0,0)", None]),
        ("int[][]", "'{{1},{2}}'", "string?", "{{1},{2}}"),
    ]
    check_types(source, pg, cases)
    assert broker.consume(source.prefix + "t")[0].key is None


def test_sqlite_types(source, lite):
    cases = [
        ("INTEGER NOT NULL", str(2**40), "int64", 2**40),
        ("BOOLEAN", "1", "boolean?", True),
        ("REAL", "0.1", "double?", 0.1),
        ("DECIMAL(6,2)", "12.34", decimal(6, 2), "BNI="),
        ("DECIMAL(6, 2)", "0.1 + 0.2", decimal(6, 2), decimal_bytes("0.3", 2)),
        ("NUMERIC(6,2)", "12", decimal(6, 2), decimal_bytes(12, 2)),
        ("VARCHAR(3)", "'é'", "string?", "é"),
        ("BLOB", "x''", "bytes?", ""),
        ("DATE", "'1970-01-03'", "Date?", 2),
        ("DATE", "86400000", "Date?", 1),
        ("TIME", "'01:02'", "Time?", 3_720_000),
        ("TIMESTAMP", str(NOON), "Timestamp?", NOON),
        ("DATETIME", "'2024-03-01 12:00:00'", "Timestamp?", NOON),
        ("DATETIME", "'2024-03-01T13:00+01:00'", "Timestamp?", NOON),
        ("DATETIME", "julianday('2024-03-01 12:00')", "Timestamp?", NOON),
        ("", "1.5", "double?", 1.5),
        ("JSON", "'{}'", "string?", "{}"),
    ]
    check_types(source, lite, cases)


def test_numbers_and_times_follow_their_settings(source, pg):
    cases = [
        ("numeric", "1.555", "double?", 1.555),
        ("numeric(2)", "99", "int8?", 99),
        ("numeric(4)", "9999", "int16?", 9999),
        ("numeric(9)", "1", "int32?", 1),
        ("numeric(18)", "9" * 18, "int64?", 10**18 - 1),
        ("numeric(6,2)", "12.34", "double?", 12.34),
        ("numeric(19,2)", "12.34", decimal(19, 2), 12.34),
        ("timestamp", "'2024-03-01 07:00:00.000001'", "string?", f"{NOON}001000"),
        ("timestamptz", "'9999-12-31 00:00+00'", "string?", "253402214400000000000"),
        ("time", "'22:00'", "Time?", 3 * 3_600_000),
        ("date", "'0001-01-01'", "Date?", -719164),
    ]
    settings = {
        "numeric.mapping": "best_fit",
        "timestamp.granularity": "nanos_string",
        "db.timezone": "America/New_York",
        "date.calendar.system": "LEGACY",
        "value.converter": JSON_CONVERTER,
        "value.converter.decimal.format": "NUMERIC",
    }
    check_types(source, pg, cases, settings)


def test_a_value_that_does_not_fit_is_named_and_never_altered(source, pg, worker):
    pg.sql(
        "CREATE TABLE t (id serial, n numeric, a int[]); INSERT INTO t (n, a) VALUES"
        " (1, NULL), ('NaN', NULL), (1, '{{1},{2}}'), (1, NULL)"
    )
    trace = source.start(pg, BY_ID).trace()
    assert 'column "n" does not fit' in trace and '{"incrementing":2}' in trace
    source.wait_offset({"incrementing": 1})
    worker.call("PATCH", f"/connectors/{source.name}/config", {"errors.tolerance": "all"})
    assert source.ids(2) == [1, 4]
    worker.wait_log('column "a" does not fit an array, with one dimension')


def test_bulk_sends_everything_again_and_follows_the_table(source, db):
    db.sql("CREATE TABLE t (id int); INSERT INTO t VALUES (1), (2)")
    settings = {
        "query.suffix": "ORDER BY id DESC",
        "batch.max.rows": "1",
        "poll.interval.ms": "400",
    }
    source.start(db, {"mode": "bulk"} | settings)
    assert source.ids(4)[:4] == [2, 1, 2, 1]
    db.sql("ALTER TABLE t ADD n int DEFAULT 7")
    wait_until(lambda: source.payloads()[-1].get("n") == 7, "the new column")
    assert source.worker.offsets(source.name) == []


def test_incrementing_finds_its_column_and_resumes(source, db, worker):
    on_postgres = type(db) is PostgresSchema
    counter = "serial" if on_postgres else "INTEGER PRIMARY KEY AUTOINCREMENT"
    name = 'i"d; --'
    db.sql(
        f"CREATE TABLE t (n int, {quoted(name)} {counter}); INSERT INTO t VALUES (0, 5), (0, -3)"
    )
    source.start(db, {"mode": "incrementing"}).wait_offset({"incrementing": 5})
    table = f"{db.name}.t" if on_postgres else "t"
    assert worker.offsets(source.name)[0]["partition"] == {"protocol": "1", "table": table}
    worker.call("POST", f"/connectors/{source.name}/tasks/0/restart")
    db.sql("INSERT INTO t VALUES (0, 6)")
    assert [payload[name] for payload in source.payloads(3)] == [-3, 5, 6]


def test_time_and_number_see_updates_and_store_javas_offset(source, pg):
    pg.sql(
        "CREATE TABLE t (id int NOT NULL, changed timestamp, at timestamp NOT NULL);"
        "INSERT INTO t VALUES (2, NULL, '2024-03-01 13:00:00.000123'),"
        " (1, NULL, '2024-03-01 13:00:00.000123'), (3, NULL, '-infinity'), (4, NULL, '2999-01-01')"
    )
    settings = {"timestamp.column.name": "changed,AT", "db.timezone": "Europe/Paris"}
    source.start(pg, BY_BOTH | settings)
    source.wait_offset({"incrementing": 2, "timestamp": NOON, "timestamp_nanos": 123_000})
    pg.sql("UPDATE t SET changed = now() AT TIME ZONE 'Europe/Paris' WHERE id = 1")
    assert source.ids(4) == [3, 1, 2, 1]


@pytest.mark.parametrize("partition", ["table", "protocol", "query"])
def test_javas_offsets_are_taken_over(source, pg, partition):
    pg.sql(
        "CREATE TABLE t (id int NOT NULL, at timestamptz NOT NULL); INSERT INTO t SELECT id,"
        " '2024-03-01 12:00:00.25+00'::timestamptz + us * interval '1 us'"
        " FROM (VALUES (9, 0), (1, 1), (2, 1), (3, 1), (0, 2)) v (id, us)"
    )
    stored = {
        "table": {"table": "t"},
        "protocol": {"protocol": "1", "table": f"{pg.name}.t"},
        "query": {"query": "query"},
    }[partition]
    offset = {"timestamp_nanos": 250_001_000, "incrementing": 2, "timestamp": NOON + 250}
    query = {"query": "SELECT * FROM t", "topic.prefix": source.prefix + "t"}
    settings = BY_BOTH | (query if partition == "query" else {})
    assert source.start(pg, settings, [{"partition": stored, "offset": offset}]).ids(2) == [3, 0]


def test_a_time_is_stored_only_when_all_its_rows_are_sent(source, lite, worker):
    """The last row of noon fails the task. Its times are spelt in three ways."""
    lite.sql(
        f"CREATE TABLE t (id int, at DATETIME NOT NULL, n int); INSERT INTO t VALUES"
        f" (0, '2024-03-01T11:00Z', 0), (1, {NOON}, 0), (2, '2024-03-01 12:00:00', 0),"
        " (3, julianday('2024-03-01 12:00'), 'bad'), (4, '2024-03-01T12:00:00.001', 0)"
    )
    assert 'column "n"' in source.start(lite, BY_TIME | {"batch.max.rows": "2"}).trace()
    source.wait_offset({"timestamp": NOON - 3_600_000, "timestamp_nanos": 0})
    lite.sql("UPDATE t SET n = 0")
    worker.call("POST", f"/connectors/{source.name}/tasks/0/restart")
    source.wait_offset({"timestamp": NOON + 1, "timestamp_nanos": 1_000_000})
    assert source.ids() == [0, 1, 2, 1, 2, 3, 4]


@pytest.mark.parametrize("kind", ["pg", "lite"])
def test_rows_of_the_current_second_are_not_lost(request, source, kind):
    db = request.getfixturevalue(kind)
    db.sql("CREATE TABLE t (id int, at timestamp(0) NOT NULL DEFAULT CURRENT_TIMESTAMP)")
    source.start(db, BY_TIME | {"poll.interval.ms": "5"})
    source.worker.wait_running(source.name)
    numbers = iter(range(10**6))

    def insert_until_read():
        db.sql(f"INSERT INTO t (id) VALUES ({next(numbers)})")
        return source.worker.progress(source.name)[0]["records"]

    wait_until(insert_until_read, "a first row")
    insert_until_read()
    count = next(numbers)
    assert sorted(source.ids(count)) == list(range(count))


def test_the_start_and_the_delay_bound_the_times(source, pg):
    pg.sql(
        "CREATE TABLE t (id int, at timestamptz NOT NULL); INSERT INTO t VALUES"
        " (1, '2024-03-01 12:00Z'), (2, '2024-03-01 12:01Z'), (3, now() - interval '1 minute')"
    )
    settings = {"timestamp.initial": str(NOON), "timestamp.delay.interval.ms": "3600000"}
    source.start(pg, BY_TIME | settings).wait_offset(
        {"timestamp": NOON + 60_000, "timestamp_nanos": 0}
    )
    assert source.ids() == [2]


def test_starting_now_is_stored_before_any_row_comes(source, pg, worker):
    pg.sql(
        "CREATE TABLE t (id int, at timestamptz NOT NULL DEFAULT now()); INSERT INTO t VALUES (1)"
    )
    source.start(pg, BY_TIME | {"timestamp.initial": "-1"})
    wait_until(lambda: worker.offsets(source.name), "an offset")
    worker.call("PUT", f"/connectors/{source.name}/stop")
    worker.wait_state(source.name, "STOPPED", 0)
    pg.sql("INSERT INTO t VALUES (2)")
    worker.call("PUT", f"/connectors/{source.name}/resume")
    assert source.ids(1) == [2]


@pytest.mark.parametrize(
    ("mode", "first", "then"),
    [
        (BY_ID, "INSERT INTO t DEFAULT VALUES", "SELECT 1"),
        (BY_ID, "SELECT nextval('t_id_seq')", "INSERT INTO t VALUES (1)"),
        (BY_BOTH, "SELECT 1", "INSERT INTO t VALUES (1)"),
    ],
    ids=["written", "numbered", "begun"],
)
def test_a_row_that_commits_late_still_arrives(source, pg, mode, first, then):
    role = unique("r").replace("-", "_")
    pg.sql(
        "CREATE TABLE t (id serial, at timestamptz NOT NULL DEFAULT now());"
        f"CREATE ROLE {role} LOGIN PASSWORD 'p'; GRANT USAGE ON SCHEMA {pg.name} TO {role};"
        f"GRANT SELECT ON t TO {role}"
    )
    with pg.connect(autocommit=False) as late:
        late.execute(first)
        pg.sql("INSERT INTO t VALUES (2)")
        source.start(pg, mode | {"connection.user": role, "connection.password": "p"})
        wait_until(lambda: f"process {late.info.backend_pid})" in source.waiting(), "the wait")
        assert f"table {pg.name}.t" in source.waiting() and source.worker.offsets(source.name) == []
        with pg.connect(autocommit=False) as newer:  # It must not be waited for.
            newer.execute("INSERT INTO t VALUES (3)")
            late.execute(then)
            late.commit()
            assert source.ids(2) == [1, 2]
    assert source.ids(3) == [1, 2, 3]
    wait_equal(source.waiting, "")


def test_readers_hold_no_numbers_back_and_the_wait_can_be_limited(source, pg, worker):
    pg.sql("CREATE TABLE t (id serial); INSERT INTO t VALUES (1)")
    with pg.connect(autocommit=False) as other:
        other.execute("SELECT * FROM t")
        assert source.start(pg, BY_ID | {"open.transactions.wait.ms": "3600000"}).ids(1) == [1]
        other.execute("INSERT INTO t VALUES (2)")
        pg.sql("INSERT INTO t VALUES (3)")
        wait_until(source.waiting, "the wait")
        limit = {"open.transactions.wait.ms": "100"}
        worker.call("PATCH", f"/connectors/{source.name}/config", limit)
        assert source.ids(2) == [1, 3]
        worker.wait_log("without waiting any longer")


@pytest.fixture
def primary(postgres):
    with (postgres.data / "pg_hba.conf").open("a") as rules:
        rules.write("host replication all all trust\n")
    postgres.settings["max_prepared_transactions"] = 1
    return postgres.restart()


def test_a_transaction_is_still_waited_for_once_it_is_prepared(source, pg, primary):
    pg.sql("CREATE TABLE t (id serial)")
    with pg.connect() as late:
        late.execute("BEGIN; INSERT INTO t DEFAULT VALUES")
        pg.sql("INSERT INTO t DEFAULT VALUES")
        source.start(pg, BY_ID)
        wait_until(source.waiting, "the wait")
        late.execute("PREPARE TRANSACTION 'late'")
    wait_until(lambda: "pg_prepared_xacts" in source.waiting(), "the wait to go on")
    pg.sql("COMMIT PREPARED 'late'")
    assert source.ids(2) == [1, 2]


def test_a_standby_waits_for_its_primary(source, pg, primary):
    pg.sql("CREATE TABLE t (id serial)")
    with closing(Postgres({"max_prepared_transactions": 1})) as standby:
        shutil.rmtree(standby.data)
        options = ["-h", "127.0.0.1", "-p", str(primary.port), "-U", primary.user, "-c", "fast"]
        command = [program("pg_basebackup"), "-RND", standby.data, *options]
        subprocess.run(command, cwd=standby.folder, check=True, **ACCOUNT)
        standby.start()
        hosts = f"127.0.0.1:{primary.port},127.0.0.1:{standby.port}"
        url = f"jdbc:postgresql://{hosts}/postgres?targetServerType=secondary"
        with pg.connect(autocommit=False) as late:
            late.execute("INSERT INTO t DEFAULT VALUES")
            pg.sql("INSERT INTO t DEFAULT VALUES")
            source.start(pg, BY_ID | {"connection.url": url})
            wait_until(lambda: "on the primary" in source.waiting(), "the wait")
        assert source.ids(2) == [1, 2]


def test_a_query_keeps_its_own_where_and_its_outer_join(source, db):
    db.sql(
        "CREATE TABLE t (id int NOT NULL); CREATE TABLE u (id int, n int NOT NULL);"
        "INSERT INTO t VALUES (1), (2), (3), (4); INSERT INTO u VALUES (1, 10), (4, 40)"
    )
    query = "SELECT t.id, n, n * 2 AS twice FROM t LEFT JOIN u USING (id) WHERE t.id <> 3 -- why\n;"
    settings = {"query": query, "query.suffix": "LIMIT 1", "topic.prefix": source.prefix + "t"}
    source.start(db, BY_ID | settings).wait_offset({"incrementing": 4})
    envelopes = source.envelopes()
    assert [list(e["payload"].values()) for e in envelopes] == [
        [1, 10, 20],
        [2, None, None],
        [4, 40, 80],
    ]
    assert [e["schema"]["fields"][1]["optional"] for e in envelopes] == [False, True, True]
    assert envelopes[1]["schema"] == envelopes[2]["schema"] and "name" not in envelopes[0]["schema"]
    assert source.worker.offsets(source.name)[0]["partition"] == {"query": "query"}


@pytest.mark.parametrize(
    ("kind", "settings", "words"),
    [
        ("pg", {"query": "SELECT nothing FROM t"}, 'column "nothing" does not exist'),
        ("pg", {"query": "SELECT 1 / (id - 1) AS id FROM t"}, "division by zero"),
        ("pg", {"query": "SELECT id, id FROM t"}, "a name of its own"),
        (
            "pg",
            {"query": "SELECT 1) q; DROP TABLE t; SELECT * FROM (SELECT 1"},
            "multiple commands",
        ),
        ("pg", {"query.masked": "SELECT secret FROM t"}, "hides the message (SQLSTATE 42703)"),
        ("lite", {"query": "SELECT 1); DROP TABLE t; SELECT (1"}, "more than one statement"),
        ("lite", {"query": "SELECT * FROM t WHERE id > ?"}, "has parameters"),
        ("lite", {"query": "SELECT load_extension('none')"}, "not authorized"),
        ("lite", {"table.whitelist": "T"}, "no table to read"),
        ("lite", BY_ID, "validate.non.null=false"),
        ("lite", BY_ID | {"incrementing.column.name": "at"}, "is not an integer"),
        ("lite", BY_TIME, "a timestamp is neither"),
        ("pg", BY_TIME, "is not a timestamp"),
        ("pg", {"mode": "incrementing"}, "no incrementing column"),
    ],
)
def test_what_is_no_outage_fails_the_task(request, source, kind, settings, words):
    db = request.getfixturevalue(kind)
    db.sql("CREATE TABLE t (id int, at text NOT NULL); INSERT INTO t VALUES (1, 'secret')")
    trace = source.start(db, ONE_PASS | settings).trace()
    assert words in trace and "secret" not in trace and len(rows(db)) == 1


def test_tables_are_chosen_shared_out_and_watched(source, pg, worker):
    def create(name, column):
        pg.sql(
            f"CREATE TABLE {name} (id int, {column} int NOT NULL); INSERT INTO {name} VALUES (1, 7)"
        )

    def planned():
        tasks = worker.call("GET", f"/connectors/{source.name}/tasks")
        return [task["config"]["tables"].replace(f'"{pg.name}".', "") for task in tasks]

    for name in ("a1", "a2", "a_old", "other"):
        create(name, "x")
    pg.sql("CREATE VIEW a_view AS SELECT * FROM a1")
    create("b", "y")
    settings = {
        "mode": "incrementing",
        "table.include.list": r".*\.a.*, .*\.b",
        "table.exclude.list": ".*_old",
        "incrementing.column.mapping": r".*\.a.*:x, .*\.b:y",
        "table.poll.interval.ms": "100",
        "tasks.max": "2",
    }
    source.start(pg, settings)
    assert [source.ids(1, table) for table in ("a1", "a2", "b")] == [[1]] * 3
    assert planned() == ['"a1","a2"', '"b"']
    pg.sql("DROP TABLE a2")
    create("a3", "x")
    assert source.ids(1, "a3") == [1]
    wait_equal(planned, ['"a1","a3"', '"b"'])
    assert source.ids(1, "a1") == [1]


def test_a_dropped_table_holds_up_no_other(source, db):
    table = "CREATE TABLE {0} (id int NOT NULL); INSERT INTO {0} VALUES ({1});"
    db.sql(table.format("t", 1) + table.format("u", 1) + table.format("v", 1))
    source.start(db, BY_ID | {"table.blacklist": "v"})
    assert source.ids(1) == source.ids(1, "u") == [1]
    db.sql("DROP TABLE u")
    wait_until(lambda: source.worker.progress(source.name)[0]["last_error"], "the error")
    db.sql("INSERT INTO t VALUES (2)")
    assert source.ids(2) == [1, 2]
    db.sql(table.format("u", 2))
    assert source.ids(2, "u") == [1, 2] and source.broker.partitions(source.prefix + "v") == []


def test_a_sqlite_file_can_be_swapped_for_a_newer_one(source, lite, tmp_path):
    newer = SqliteFile(tmp_path / "newer.db")
    lite.sql("CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1)")
    newer.sql("CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
    assert source.start(lite, BY_ID).ids(1) == [1]
    newer.path.rename(lite.path)
    assert source.ids(2) == [1, 2]


def test_two_tables_cannot_share_a_topic(source, pg):
    pg.sql(f"CREATE TABLE t (id int); CREATE SCHEMA {pg.name}2; CREATE TABLE {pg.name}2.t (id int)")
    assert "same topic" in source.start(pg, ONE_PASS | {"schema.pattern": pg.name + "%"}).trace()


def blocked_scan(source, pg):
    """Settings for 3,000 rows, three to a time, whose scan stops at row 2,000 for a lock."""
    pg.sql(
        "CREATE TABLE t (id int, at timestamp); CREATE INDEX ON t (at); INSERT INTO t SELECT id,"
        " '2024-03-01'::timestamp + id / 3 * interval '1 s' FROM generate_series(0, 2999) id;"
        "CREATE FUNCTION pass(id int) RETURNS int STABLE LANGUAGE plpgsql AS $$ BEGIN"
        " IF id = 2000 THEN PERFORM pg_advisory_xact_lock_shared(1); END IF; RETURN id; END $$"
    )
    settings = {"query": "SELECT pass(id) AS id, at FROM t", "topic.prefix": source.prefix + "t"}
    return (
        BY_TIME | settings | {"batch.max.rows": "100", "connection.options": "-c enable_sort=off"}
    )


def check_at_least_once(source):
    """Every row arrives, and only some arrive twice."""
    wait_until(lambda: 2999 in source.ids(), "the last row")
    ids = source.ids()
    assert [id for id, _ in groupby(sorted(ids))] == list(range(3000)) and len(ids) < 5000


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGQUIT], ids=["shutdown", "crash"])
def test_nothing_is_lost_when_the_server_restarts(source, pg, postgres, how):
    holder = pg.connect()
    holder.execute("SELECT pg_advisory_lock(1)")
    source.start(pg, blocked_scan(source, pg))
    wait_until(lambda: pg.sql("SELECT 1 FROM pg_locks WHERE NOT granted"), "a blocked scan")
    assert len(source.ids(1000)) <= 2000
    postgres.restart(how)
    holder.close()
    check_at_least_once(source)


def test_nothing_is_lost_to_kill_9(new_worker, source, pg):
    connector = source.config(pg, blocked_scan(source, pg))
    with pg.connect() as holder:
        holder.execute("SELECT pg_advisory_lock(1)")
        worker = new_worker(WORKER).start(connector)
        assert len(source.ids(1000)) <= 2000
        wait_until(lambda: worker.offsets(connector["name"]), "an offset")
        worker.crash()
    worker.start(connector)
    check_at_least_once(source)


def test_once_moves_all_that_is_there_and_ends(new_worker, source, lite):
    table = "CREATE TABLE {0} (id INTEGER PRIMARY KEY, at NOT NULL DEFAULT CURRENT_TIMESTAMP);"
    lite.sql(table.format("t") + table.format("u") + "INSERT INTO t (id) VALUES (1), (2), (3)")
    settings = {"query.suffix": "LIMIT 2", "poll.interval.ms": "3600000"}
    worker, connector = new_worker(WORKER), source.config(lite, BY_BOTH | settings)
    assert worker.once(connector) == 0 and source.ids() == [1, 2, 3]
    lite.sql("INSERT INTO u (id) VALUES (4)")
    assert worker.once(connector) == 0
    assert source.ids() == [1, 2, 3] and source.ids(table="u") == [4]
    assert worker.once(connector | {"table.whitelist": "none"}) != 0


def test_the_samples_copy_a_table(new_worker, broker):
    worker, table = new_worker(WORKER), unique("orders").replace("-", "_")
    shop, copy = SqliteFile(worker.folder / "shop.db"), SqliteFile(worker.folder / "copy.db")
    shop.sql(
        f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, item TEXT, price DECIMAL(6,2));"
        f"INSERT INTO {table} VALUES (1, 'café', 12.34), (2, NULL, 3)"
    )
    broker.create_topic(table)
    samples = [ROOT / f"config/jdbc-{kind}.properties" for kind in ("source", "sink")]
    texts = {path.name: path.read_text().replace("orders", table) for path in samples}
    worker.start(
        *(worker.write(n, t.replace("name=jdbc", f"name={table}")) for n, t in texts.items())
    )
    wait_equal(lambda: rows(copy, table), rows(shop, table))


@pytest.mark.parametrize(
    ("settings", "key", "words"),
    [
        ({"connection.url": "jdbc:oracle:thin:a/secret@h"}, "connection.url", "jdbc:oracle is not"),
        ({"query": "SELECT 1", "table.whitelist": "t"}, "query", "only one of"),
        ({"query": "SELECT 1", "topic.prefix": ""}, "topic.prefix", "valid topic"),
        ({"query": "SELECT 1", "mode": "incrementing"}, "incrementing.column.name", "needs it"),
        ({"mode": "timestamp"}, "timestamp.column.name", "needs it"),
        ({"table.include.list": "a,("}, "table.include.list", "closing parenthesis"),
        ({"timestamp.columns.mapping": "t:at"}, "timestamp.columns.mapping", "[COLUMN|COLUMN]"),
        ({"timestamp.initial": "today"}, "timestamp.initial", "milliseconds"),
        (BY_TIME | {"query.suffix": "limit 5"}, "query.suffix", "WITH TIES"),
    ],
)
def test_wrong_settings_are_refused_by_name(worker, postgres, settings, key, words):
    base = {"connector.class": SOURCE, "connection.url": postgres.jdbc_url(), "mode": "bulk"}
    errors = validation_errors(worker, base | {"topic.prefix": "p"} | settings)
    assert list(errors) == [key] and words in errors[key] and "secret" not in errors[key]


def test_an_outage_in_the_middle_of_a_scan_repeats_no_row(source, pg):
    pg.sql(
        f"""CREATE TABLE t AS SELECT generate_series(1, 40) AS id;
        ALTER TABLE t ADD PRIMARY KEY (id);
        CREATE SEQUENCE visits;
        CREATE FUNCTION trip(id int) RETURNS int STABLE LANGUAGE plpgsql AS $$ BEGIN
            IF id = 30 AND nextval('{pg.name}.visits') = 1 THEN RAISE admin_shutdown; END IF;
            RETURN id;
        END $$"""
    )
    source.start(pg, BY_ID | {"query": f"SELECT id, {pg.name}.trip(id) FROM {pg.name}.t"})
    source.wait_offset({"incrementing": 40})
    source.worker.wait_log("57P01")
    assert source.ids(table="") == list(range(1, 41))


def test_a_refusal_in_the_middle_of_a_scan_repeats_no_row_when_it_is_retried(source, pg):
    pg.sql(
        f"""CREATE TABLE rows (id int PRIMARY KEY);
        INSERT INTO rows VALUES (1);
        CREATE SEQUENCE visits;
        CREATE FUNCTION trip(id int) RETURNS int STABLE LANGUAGE plpgsql AS $$ BEGIN
            IF id = 30 AND nextval('{pg.name}.visits') = 1 THEN RAISE SQLSTATE '42501'; END IF;
            RETURN id;
        END $$;
        CREATE VIEW t AS SELECT id, trip(id) FROM rows"""
    )
    source.start(pg, BY_ID | {"table.types": "VIEW", "validate.non.null": "false"})
    source.wait_offset({"incrementing": 1})
    pg.sql("INSERT INTO rows SELECT generate_series(2, 40)")
    source.wait_offset({"incrementing": 40})
    source.worker.wait_log("42501")
    assert source.ids() == list(range(1, 41))
